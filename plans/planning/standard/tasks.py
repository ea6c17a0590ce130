"""Writes the standard tasks, as the last group of the last phase. Related things share a task."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plans.domain.edits import add_group, add_task
from plans.domain.fingerprint import fingerprint
from plans.domain.paths import file_key
from plans.domain.plan import Complexity, Origin, Plan, Task
from plans.domain.test_contract import is_test_file
from plans.planning.builtin.vocabulary import says
from plans.planning.conventions import (
    language_of,
    main_language,
    module_file,
    scanner_for,
    suite_file,
    unit_test_file,
)
from plans.planning.grounding import Codebase
from plans.planning.phrases import phrases_for
from plans.planning.prompts import prompt
from plans.planning.standard.needs import Needs

_CI_FILE = ".github/workflows/ci.yml"
_SCAN = "scripts/security-scan"
_SERVER_START = re.compile(r"(?:^|/)(?:main|app|server|urls|application|program)\.\w+$", re.IGNORECASE)
_COMMAND_START = re.compile(r"(?:^|/)(?:cli|cli/index|main|__main__|root)\.\w+$")


def with_standard_tasks(plan: Plan, codebase: Codebase | None = None) -> Plan:
    """Code wrote them, so a review that was fresh stays fresh."""
    if not plan.phases:
        return plan
    writer = _Writer(plan, codebase)
    tasks = list(writer.tasks())
    if not tasks:
        return plan
    say = writer.say
    after, group_id = add_group(plan, plan.phases[-1].number, say("standard_group"))
    feature, writers = _loose_ends(plan), dict[str, str]()
    for task in tasks:
        # Two of them may write the file where the program starts.
        rivals = tuple(dict.fromkeys(writers[path] for path in task.files if path in writers))
        after, task_id = add_task(after, group_id, replace(task, depends_on=rivals or feature))
        writers |= dict.fromkeys(task.files, task_id)
    scope = (*plan.overview.scope, say("standard_scope", group=group_id))
    after = replace(after, overview=replace(plan.overview, scope=scope))
    if plan.challenge and plan.challenge.fingerprint == fingerprint(plan):
        after = replace(after, challenge=replace(plan.challenge, fingerprint=fingerprint(after)))
    return after


def standard_guidance(plan: Plan) -> str:
    """Without it, a reviewer would take them for work that nobody asked for."""
    title = phrases_for(element.text for element in plan.elements)("standard_group")
    has_them = any(group.title == title for phase in plan.phases for group in phase.groups)
    return prompt("standard", group=title) if has_them else ""


def _loose_ends(plan: Plan) -> tuple[str, ...]:
    """The last phase's own work that nothing else in it waits for."""
    last = [task for task in plan.top_level_tasks if task.place.phase == plan.phases[-1].number]
    work = [task for task in last if task.place.group.isdecimal() and not task.manual]
    awaited = {id_ for task in work for id_ in task.depends_on}
    return tuple(task.id for task in work if task.id not in awaited)


class _Writer:
    def __init__(self, plan: Plan, codebase: Codebase | None) -> None:
        self.say = phrases_for(element.text for element in plan.elements)
        self._codebase, self._needs = codebase, Needs(plan, codebase)
        self._command = plan.overview.test_command
        planned = [path for task in plan.tasks for path in task.files if not is_test_file(path)]
        known = list(dict.fromkeys([*planned, *(codebase.sources if codebase else ())]))
        known = [path for path in known if not says("front_end", path)] or known
        self._language = main_language(known, plan.overview.stack)
        self._sources = [path for path in known if language_of(path) == self._language] or [
            path for path in known if path.endswith("/")
        ]
        last = plan.phases[-1].number
        self._taken = {
            file_key(path)
            for task in plan.tasks
            if task.place.phase != last or task.manual or not task.place.group.isdecimal()
            for path in task.files
        }
        """The files of tasks that these cannot simply follow."""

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
        if things := needs.lacking("deploy"):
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
            files=tuple(path for path in dict.fromkeys(files) if file_key(path) not in self._taken),
            acceptance=tuple(
                line for thing in things for line in say(f"standard_{thing}_done", **values).splitlines()
            ),
            gates=(command,) if command else (),
            owner_type=owner,
            complexity=Complexity.LOW,
            origin=Origin.STANDARD,
        )
