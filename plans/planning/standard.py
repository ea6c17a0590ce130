"""Adds the standard tasks, such as CI and logging, that the design and the repository do not have yet.

They go in a last phase of their own, so that no validation waits for them. Related things share a task.
docs/reference/planning.md lists them.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from importlib.resources import files

from plans.domain.design import Kind
from plans.domain.edits import add_group, add_task
from plans.domain.fingerprint import fingerprint
from plans.domain.plan import Complexity, Origin, Phase, Plan, Task
from plans.domain.test_contract import is_test_file
from plans.planning.conventions import (
    language_of,
    main_language,
    module_file,
    scanner_for,
    suite_file,
    unit_test_file,
)
from plans.planning.grounding import Codebase
from plans.planning.outline.passages import routes_in
from plans.planning.outline.sections import is_about_release
from plans.planning.outline.vocabulary import says
from plans.planning.phrases import phrases_for, phrases_in
from plans.planning.prompts import prompt
from plans.repository import ci_files_in

_CI_FILE = ".github/workflows/ci.yml"
_SCAN = "scripts/security-scan"
_SERVER_START = re.compile(r"(?:^|/)(?:main|app|server|urls|application|program)\.\w+$", re.IGNORECASE)
_COMMAND_START = re.compile(r"(?:^|/)(?:cli|cli/index|main|__main__|root)\.\w+$")

_COMMAND_LINE = re.compile(r"(?<![A-Za-z])CLI(?![A-Za-z])|(?i:command[ -]line)|コマンドライン|命令行")
_HTTP_API = re.compile(r"\b(?:REST(?:ful)?|HTTP|JSON|GraphQL) ?API\b")
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")
_MANIFESTS = r"pyproject\.toml|requirements[\w./-]*|package\.json|go\.mod|Cargo\.toml|pom\.xml|build\.gradle\S*|Gemfile"
_TOOLING = r"\.pre-commit-config\.yaml|Makefile|scripts?/[^/]+"


def with_standard_tasks(plan: Plan, codebase: Codebase | None = None) -> Plan:
    """Adds the standard tasks as a last phase. A challenge that was up to date stays so."""
    if not plan.phases:
        return plan
    writer = _StandardTaskWriter(plan, codebase)
    tasks = list(writer.tasks())
    if not tasks:
        return plan
    say = writer.say
    phase = Phase(number=plan.phases[-1].number + 1, title=say("standard_group"))
    after, group_id = add_group(replace(plan, phases=(*plan.phases, phase)), phase.number, phase.title)
    writers: dict[str, str] = {}
    for task in tasks:
        # Two of them may write the file where the program starts.
        rivals = tuple(dict.fromkeys(writers[path] for path in task.files if path in writers))
        after, task_id = add_task(after, group_id, replace(task, depends_on=rivals))
        writers |= dict.fromkeys(task.files, task_id)
    scope = (*plan.overview.scope, say("standard_scope", group=group_id))
    after = replace(after, overview=replace(plan.overview, scope=scope))
    if plan.challenge and plan.challenge.fingerprint == fingerprint(plan):
        after = replace(after, challenge=replace(plan.challenge, fingerprint=fingerprint(after)))
    return after


def standard_guidance(plan: Plan) -> str:
    """Tells a model about the standard tasks, which a reviewer would otherwise take for unrequested work."""
    title = phrases_for(element.text for element in plan.elements)("standard_group")
    has_them = any(group.title == title for phase in plan.phases for group in phase.groups)
    return prompt("standard", group=title) if has_them else ""


def group_titles() -> list[str]:
    """The title of the standard tasks' group, in each language."""
    return [phrases_in(language)("standard_group") for language in ("en", "ja", "zh")]


class _ProjectFacts:
    """What kind of program this is, and which standard things its design or repository already has."""

    def __init__(self, plan: Plan, codebase: Codebase | None) -> None:
        self._plan, self._codebase = plan, codebase
        self._work = [element for element in plan.elements if element.needs_work]
        self._headings = {heading for element in self._work for heading in element.section}
        self.ci_files = ci_files_in(codebase.snapshot) if codebase else []

    @cached_property
    def is_http_api(self) -> bool:
        """Whether it serves HTTP. The design of a command-line tool may name endpoints that it only calls."""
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
        """The design's text, including non-goals: something that the design rules out must not be added."""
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


class _StandardTaskWriter:
    def __init__(self, plan: Plan, codebase: Codebase | None) -> None:
        self.say = phrases_for(element.text for element in plan.elements)
        self._codebase, self._needs = codebase, _ProjectFacts(plan, codebase)
        self._command = plan.overview.test_command
        planned = [path for task in plan.tasks for path in task.files if not is_test_file(path)]
        known = list(dict.fromkeys([*planned, *(codebase.sources if codebase else ())]))
        known = [path for path in known if not says("front_end", path)] or known
        self._language = main_language(known, plan.overview.stack)
        self._sources = [path for path in known if language_of(path) == self._language] or [
            path for path in known if path.endswith("/")
        ]

    def tasks(self) -> Iterator[Task]:
        needs = self._needs
        if needs.is_http_api and (things := needs.lacking("logs", "metrics", "health", "ready", "tracing")):
            yield self._in_code("api", things, "observability", _SERVER_START)
        if needs.is_command_line_tool and (things := needs.lacking("verbose", "debug", "log_file")):
            yield self._in_code("cli", things, "log options", _COMMAND_START)
        if things := needs.lacking("ci", "scan"):
            files = [
                *(needs.ci_files[:1] or [_CI_FILE] * ("ci" in things)),
                *[_SCAN] * ("scan" in things),
            ]
            task = self._task("checks", things, files, "ops")
            yield replace(task, gates=(*task.gates, _SCAN)) if "scan" in things else task
        # A library, a command or a desktop app has nowhere to be deployed.
        if needs.is_http_api and (things := needs.lacking("deploy")):
            yield self._task("release", things, ["scripts/deploy", "docs/deployment.md"], "ops")

    def _in_code(self, kind: str, things: Sequence[str], name: str, start: re.Pattern[str]) -> Task:
        source = module_file(name, self._language, self._sources)
        layout = self._codebase.layout if self._codebase else None
        test = layout.test_of(source) if layout else unit_test_file(source)
        starts = sorted(filter(start.search, self._sources), key=lambda path: path.count("/"))
        task = self._task(
            kind, things, [source, *starts[:1], test or suite_file(name, self._language)], "backend"
        )
        return replace(task, complexity=Complexity.MEDIUM) if kind == "api" and len(things) > 2 else task

    def _task(self, kind: str, things: Sequence[str], files: Sequence[str], owner: str) -> Task:
        say, command = self.say, self._command
        values = {
            "tests": f"`{command}`" if command else say("standard_suite"),
            "scanner": scanner_for(self._language),
        }
        return Task(
            id="",
            title=say(f"standard_{kind}", names=say.series(say(f"standard_{thing}") for thing in things)),
            objective=say("space").join([say(f"standard_{kind}_objective"), say("standard_label")]),
            files=tuple(dict.fromkeys(files)),
            acceptance=tuple(
                line for thing in things for line in say(f"standard_{thing}_done", **values).splitlines()
            ),
            gates=(command,) if command else (),
            owner_type=owner,
            complexity=Complexity.LOW,
            origin=Origin.STANDARD,
        )


@cache
def _signs() -> Mapping[str, Mapping[str, re.Pattern[str]]]:
    table = tomllib.loads((files(__package__) / "standard.toml").read_text("utf-8"))
    return {
        thing: {
            where: re.compile(signs.get(where, "(?!)"), re.IGNORECASE) for where in ("said", "path", "code")
        }
        for thing, signs in table.items()
    }
