"""How much input Planner takes on."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

from plans.errors import BadInput, TooLarge

MB = 1024 * 1024

DELIVERY_BYTES = 2 * MB
"""Of one request to a project's webhook, which anyone can send."""

WAITING_CLAIMS = 16
"""How many claims may wait at once in one web process. Each has a thread beyond those that serve the rest."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    file_bytes: int = 25 * MB
    design_bytes: int = 5 * MB
    documents: int = 200
    nesting: int = 100
    archive_bytes: int = 200 * MB
    archive_entries: int = 20_000
    tasks: int = 20_000
    findings: int = 50_000
    run_calls: int = 300
    run_tokens: int = 3_000_000

    @staticmethod
    def variable(name: str) -> str:
        """The environment variable that sets a limit, for the message that refuses an input."""
        return f"PLANNER_MAX_{name.upper()}"

    def too_deep(self, name: str) -> TooLarge:
        return TooLarge(
            f"{name} is nested more than {self.nesting} levels deep. "
            f"Flatten it, or raise {self.variable('nesting')}."
        )

    def require_room_for(self, tasks: int) -> None:
        if tasks > self.tasks:
            raise TooLarge(
                f"The plan would have {tasks:,} tasks and steps, and the limit is {self.tasks:,}. "
                f"Split the work, or raise {self.variable('tasks')}."
            )

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        given = {}
        for field in fields(cls):
            variable = cls.variable(field.name)
            if value := environment.get(variable, "").strip():
                if not value.isdecimal() or int(value) < 1:
                    raise BadInput(f"{variable} is {value!r}. Set it to a whole number above zero.")
                given[field.name] = int(value)
        return cls(**given)


DEFAULT_LIMITS = Limits()
