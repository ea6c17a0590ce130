"""Which of the standard things a plan calls for, and lacks."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files

from plans.domain.design import Kind
from plans.domain.plan import Plan
from plans.formats.repository import ci_files_in
from plans.planning.builtin.code import routes_in
from plans.planning.builtin.topics import is_about_release
from plans.planning.grounding import Codebase

_COMMAND_LINE = re.compile(r"(?<![A-Za-z])CLI(?![A-Za-z])|(?i:command[ -]line)|コマンドライン|命令行")
_HTTP_API = re.compile(r"\b(?:REST(?:ful)?|HTTP|JSON|GraphQL) ?API\b")
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")
_MANIFESTS = r"pyproject\.toml|requirements[\w./-]*|package\.json|go\.mod|Cargo\.toml|pom\.xml|build\.gradle\S*|Gemfile"
_TOOLING = r"\.pre-commit-config\.yaml|Makefile|scripts?/[^/]+"


@cache
def _signs() -> Mapping[str, Mapping[str, re.Pattern[str]]]:
    table = tomllib.loads((files(__package__) / "signs.toml").read_text("utf-8"))
    return {
        thing: {
            where: re.compile(signs.get(where, "(?!)"), re.IGNORECASE) for where in ("said", "path", "code")
        }
        for thing, signs in table.items()
    }


class Needs:
    def __init__(self, plan: Plan, codebase: Codebase | None) -> None:
        self._plan, self._codebase = plan, codebase
        self._work = [element for element in plan.elements if element.needs_work]
        self._headings = {heading for element in self._work for heading in element.section}
        self.ci_files = ci_files_in(codebase.snapshot) if codebase else []

    @cached_property
    def is_http_api(self) -> bool:
        """A design that is about a command names the endpoints that the command calls."""
        if _COMMAND_LINE.search(self._plan.title):
            return False
        names = (self._plan.title, *self._headings)
        return bool(
            self._plan.contracts.endpoints or routes_in(self._work) or any(map(_HTTP_API.search, names))
        )

    @cached_property
    def is_command_line_tool(self) -> bool:
        if any(map(_COMMAND_LINE.search, (self._plan.title, self._plan.goal, *self._headings))):
            return True
        text = "\n".join(element.text for element in self._work)
        return not self.is_http_api and bool(_COMMAND_LINE.search(text) and _FLAG.search(text))

    def lacking(self, *things: str) -> list[str]:
        return [thing for thing in things if not self._has(thing)]

    def _has(self, thing: str) -> bool:
        signs = _signs()[thing]
        if (thing == "ci" and self.ci_files) or (
            thing == "deploy" and any(map(is_about_release, self._headings))
        ):
            return True
        return bool(
            signs["said"].search(self._said)
            or any(map(signs["path"].search, self._paths))
            or (thing == "scan" and any(map(signs["said"].search, self._tooling)))
            or any(map(signs["code"].search, self._code))
        )

    @cached_property
    def _said(self) -> str:
        """Non-goals count: a design that rules a thing out has settled it."""
        told = (e for e in self._plan.elements if e.kind not in {Kind.RISK, Kind.QUESTION})
        planned = (text for task in self._plan.tasks for text in (task.title, *task.files))
        return "\n".join([*self._headings, *(element.text for element in told), *planned])

    @cached_property
    def _paths(self) -> list[str]:
        real = self._codebase.snapshot.files if self._codebase else ()
        return [*real, *(path for task in self._plan.tasks for path in task.files)]

    @cached_property
    def _tooling(self) -> list[str]:
        if not self._codebase:
            return []
        snapshot = self._codebase.snapshot
        return list(map(snapshot.text, (*self.ci_files, *snapshot.manifests(_TOOLING))))

    @cached_property
    def _code(self) -> list[str]:
        if not self._codebase:
            return []
        snapshot = self._codebase.snapshot
        return list(map(snapshot.text, (*snapshot.manifests(_MANIFESTS), *self._codebase.sources)))
