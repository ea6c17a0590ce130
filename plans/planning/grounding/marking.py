"""What every engine's plan takes from the snapshot."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plans.domain.plan import Plan
from plans.domain.repository import Repository
from plans.planning.grounding.codebase import Codebase


def with_marks(plan: Plan, codebase: Codebase | None) -> Plan:
    """Each planned file as new or existing."""
    if codebase is None:
        return plan
    snapshot = codebase.snapshot
    files = dict.fromkeys(path for task in plan.tasks for path in task.files)
    repository = Repository(
        name=snapshot.name,
        existing=tuple(filter(snapshot.find, files)),
        new=tuple(path for path in files if not snapshot.find(path)),
    )
    return replace(plan, repository=repository)


def with_real_stack(plan: Plan, codebase: Codebase | None) -> Plan:
    """The repository's versions and test command, in place of what was guessed. Finished tasks stay."""
    if codebase is None:
        return plan
    guess = plan.overview.test_command
    real = codebase.test_command or guess

    def mended(lines: Sequence[str]) -> tuple[str, ...]:
        return tuple(real if line == guess else line.replace(f"`{guess}`", f"`{real}`") for line in lines)

    overview = replace(plan.overview, stack=real_stack(plan.overview.stack, codebase), test_command=real)
    if not guess:
        return replace(plan, overview=overview)
    return replace(
        plan,
        overview=overview,
        phases=tuple(replace(phase, exit_criteria=mended(phase.exit_criteria)) for phase in plan.phases),
        tasks=tuple(
            task
            if task.status.settled
            else replace(task, gates=mended(task.gates), acceptance=mended(task.acceptance))
            for task in plan.tasks
        ),
    )


def real_stack(guessed: Sequence[str], codebase: Codebase) -> tuple[str, ...]:
    """The repository's, and then whatever the design adds."""
    known = set(map(_without_version, codebase.stack))
    return (*codebase.stack, *(name for name in guessed if _without_version(name) not in known))


def _without_version(name: str) -> str:
    return re.split(r" [v>=~^(]*\d", name)[0].casefold()
