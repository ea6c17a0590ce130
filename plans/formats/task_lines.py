"""Writes and reads tasks and interfaces as Markdown lists, for the `phases` and `openspec` formats.

A task is a checkbox with labelled lines under it. An interface is its name, with its definition in a fenced
block.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import TypeVar

from plans.domain.design import Element
from plans.domain.paths import paths_in
from plans.domain.plan import Complexity, Interface, Origin, Plan, Status, Task
from plans.formats.checklist import Checkbox, ChecklistLine, text_of
from plans.formats.markdown_values import (
    PLURALS,
    atom,
    atoms,
    folded,
    from_code,
    from_inline,
    from_list,
    from_short_citations,
    has_generated_ids,
    id_list,
    labelled,
    listed,
    passages,
    short_citations,
)
from plans.formats.reading import MANUAL
from plans.text.markdown import blocks, code, fence_for, inline

OWN_MARK = "<!-- Written by Planner. Tick a box when its task is done, and keep the numbers as they are. -->"

_MANUAL_PREFIX = "Manual: "
_ASSUMES = "Assumes"
"""Copied from the plan's questions for the builder, and so not read back."""
_MAKES = "Makes"
"""The list of interfaces names each one's maker, so this is not read back."""
_DESIGN = "Design"
"""What the task covers, in a form for people. It is not read back either."""
_BOOKKEEPING = {"References", "Owner", "Complexity", "By hand", "Origin"}
_LABELS = (
    *("Id", "Status", "Objective", "Files", "Depends on", "Covers", "References", "Edge case", "Test"),
    *("Done when", "Gate", "Owner", "Complexity", "By hand", "Origin", "Source id", "Uses"),
)
_CHOICES: Mapping[str, type[StrEnum]] = {"Status": Status, "Complexity": Complexity, "Origin": Origin}
_LABELLED = re.compile(r"([^:]{1,40}):\s*+(.*)")

Choice = TypeVar("Choice", bound=StrEnum)

LEGEND = (
    "Builders cannot see each other's work, so make and call each of these exactly as it is written. "
    "“Assumed” marks a shape that the design leaves open."
)

_NAME = r"(`[^`]++`|[^\s`]*)"
_HEAD = re.compile(rf"{_NAME}( \(assumed\))?: made by (no task|{_NAME})(?:, used by .*)?")
_DEFINITION = "Definition: "


class Labels:
    """The values of the lines that start with one of these labels or are listed under one, and the rest."""

    def __init__(self, lines: Iterable[ChecklistLine], labels: Sequence[str] = _LABELS) -> None:
        known = {name.lower(): label for label in labels for name in (label, PLURALS.get(label, label))}
        self._values: dict[str, list[str]] = defaultdict(list)
        self.rest: list[ChecklistLine] = []
        heading, margin = "", 0
        for line in lines:
            if heading and line.is_item and line.indent >= margin:
                self._values[heading].append(line.words)
                continue
            heading = ""
            found = None if line.fenced else _LABELLED.fullmatch(line.words)
            label = known.get(" ".join(found[1].lower().split())) if found else None
            if not (found and label) or (label in _CHOICES and found[2].lower() not in list(_CHOICES[label])):
                self.rest.append(line)
            elif found[2]:
                self._values[label].append(found[2])
            else:
                heading, margin = label, line.indent + line.is_item

    def texts(self, label: str) -> tuple[str, ...]:
        return tuple(map(from_inline, self._values[label]))

    def text(self, label: str) -> str:
        return "\n".join(self.texts(label))

    def codes(self, label: str) -> tuple[str, ...]:
        return tuple(map(from_code, self._values[label]))

    def items(self, label: str) -> tuple[str, ...]:
        lists = (
            value for value in self._values[label] if value.lower().rstrip(".") not in {"none", "-", "n/a"}
        )
        return tuple(item for value in lists for item in from_list(value))

    def elements(self, *labels: str) -> list[Element]:
        values = (value for label in labels for value in self._values[label])
        return [each for value in values for each in from_short_citations(value)]

    def choice(self, label: str, default: Choice) -> Choice:
        return type(default)(self._values[label][-1].lower()) if self._values[label] else default


def is_own(text: str) -> bool:
    return bool(re.search(r"^\s?<!--\s*written\sby\splanner\.", text, re.IGNORECASE | re.MULTILINE))


def title_of(task: Task) -> str:
    return _MANUAL_PREFIX * _needs_prefix(task) + inline(task.title)


def box_line(task: Task, number: str = "") -> str:
    return " ".join(filter(None, ["[x]" if task.status is Status.DONE else "[ ]", number, title_of(task)]))


def detail_lines(plan: Plan, task: Task) -> Iterator[str]:
    """One value to a line."""
    for label, values in _details(plan, task).items():
        yield from labelled(label, *values)


def detail_list(plan: Plan, task: Task, assumptions: Iterable[str], makes: Iterable[str]) -> Iterator[str]:
    """The same as a list, with the task's id, the assumptions that touch it and the interfaces that it makes."""
    if task.is_top_level:
        yield f"- Id: {task.id}" + " (waits for the rest of its phase)" * task.is_validation
    hidden = {*_BOOKKEEPING, "Covers"} if has_generated_ids(plan, task.covers) else _BOOKKEEPING
    details = _details(plan, task, assumptions, makes)
    for label in (label for label in details if label not in hidden):
        yield from listed(label, details[label])
    if "Covers" in hidden:
        yield from listed(_DESIGN, [passages(plan, task.covers)])
    for label in (label for label in details if label in hidden):
        yield from map(folded, listed(label, details[label]))


def read_task(box: Checkbox, task_id: str, *, own: bool) -> Task:
    """Reads a task from its checkbox. `own` means that Planner wrote the file, and so omitted only default values."""
    labels, title = (
        Labels(box.notes, (*_LABELS, _ASSUMES, _MAKES, _DESIGN) if own else _LABELS),
        from_inline(box.text),
    )
    task = Task(
        id=task_id,
        title=title.removeprefix(_MANUAL_PREFIX) if labels.text("By hand") else title,
        objective="\n".join(filter(None, [labels.text("Objective"), text_of(labels.rest)])),
        status=labels.choice("Status", box.status) if box.status is Status.TODO else box.status,
        covers=labels.items("Covers"),
        references=labels.items("References"),
        depends_on=labels.items("Depends on"),
        uses=labels.items("Uses"),
        files=labels.items("Files") or (() if own else paths_in(title)),
        acceptance=labels.texts("Done when"),
        edge_cases=labels.texts("Edge case"),
        tests=labels.texts("Test"),
        gates=labels.codes("Gate"),
        owner_type=labels.text("Owner"),
        complexity=labels.choice("Complexity", Complexity.MEDIUM),
        manual=bool(labels.text("By hand") or MANUAL.match(title)),
        source_id=next(iter(labels.codes("Source id")), None if own else task_id),
    )
    return replace(task, origin=labels.choice("Origin", _usual_origin(task) if own else Origin.IMPORT))


def cited_elements(box: Checkbox) -> list[Element]:
    return Labels(box.notes).elements("Covers", "References")


def users_by_name(plan: Plan) -> Mapping[str, list[str]]:
    users = defaultdict(list)
    for task in plan.tasks:
        for name in task.uses:
            users[name].append(task.id)
    return users


def interface_list(plan: Plan, interfaces: Iterable[Interface]) -> str:
    users = users_by_name(plan)
    items = [_item(interface, users[interface.name]) for interface in interfaces]
    return blocks(LEGEND, *items) if items else ""


def read_interfaces(lines: Sequence[ChecklistLine], text: str) -> tuple[list[Interface], list[ChecklistLine]]:
    """Reads a list of interfaces, and also returns the lines that belong to none.

    `text` is the whole file, which still has the blank lines and tabs that a definition needs.
    """
    items: list[tuple[re.Match[str], list[ChecklistLine]]] = []
    rest = []
    for line in lines:
        if line.is_item and not line.indent and (head := _HEAD.fullmatch(line.words)):
            items.append((head, []))
        elif items and (line.fenced or line.words.startswith(_DEFINITION)):
            items[-1][1].append(line)
        elif line.text != LEGEND:
            rest.append(line)
    rows = text.split("\n")
    interfaces = [
        Interface(
            name=from_code(head[1]),
            definition=_definition(body, rows),
            made_by="" if head[3] == "no task" else "".join(from_list(head[3])),
            assumed=bool(head[2]),
        )
        for head, body in items
    ]
    return interfaces, rest


def _details(
    plan: Plan, task: Task, assumptions: Iterable[str] = (), makes: Iterable[str] = ()
) -> Mapping[str, Iterable[str]]:
    """What a builder needs comes first, and the bookkeeping last."""
    return {
        "Status": ["" if task.status in {Status.TODO, Status.DONE} else task.status],
        "Objective": [inline(task.objective)],
        "Depends on": [id_list(task.depends_on)],
        _MAKES: [atoms(makes)],
        "Uses": [atoms(task.uses)],
        "Files": [atoms(task.files)],
        "Done when": map(inline, task.acceptance),
        "Edge case": map(inline, task.edge_cases),
        "Test": map(inline, task.tests),
        _ASSUMES: assumptions,
        "Gate": map(_command, task.gates),
        "Owner": [inline(task.owner_type)],
        "Complexity": ["" if task.complexity is Complexity.MEDIUM else task.complexity],
        "Covers": [short_citations(plan, task.covers)],
        "References": [short_citations(plan, task.references)],
        "By hand": ["yes" * _needs_prefix(task)],
        "Origin": ["" if task.origin is _usual_origin(task) else task.origin],
        "Source id": [atoms([task.source_id or ""])],
    }


def _command(text: str) -> str:
    return code(text) if from_code(code(text)) == text else atoms([text])


def _needs_prefix(task: Task) -> bool:
    return task.manual and not MANUAL.match(task.title)


def _usual_origin(task: Task) -> Origin:
    return Origin.STANDARD if task.is_test or task.is_validation else Origin.DESIGN


def _item(interface: Interface, users: Sequence[str]) -> str:
    maker = id_list([interface.made_by]) if interface.made_by else "no task"
    head = f"- {atom(interface.name)}{' (assumed)' * interface.assumed}: made by {maker}"
    text, fence = interface.definition, fence_for(interface.definition)
    if not text:
        lines = []
    elif re.sub(r"[\n\t]", "", text).isprintable():
        lines = [fence, *text.split("\n"), fence]
    else:
        # A fenced block has no escapes, so it would not give these characters back.
        lines = [f"- {_DEFINITION}{inline(text)}"]
    used = f", used by {id_list(users)}" if users else ""
    return "\n".join([head + used, *(line and f"  {line}" for line in lines)])


def _definition(body: Sequence[ChecklistLine], rows: Sequence[str]) -> str:
    if not body:
        return ""
    if not body[0].fenced:
        return from_inline(body[0].words.removeprefix(_DEFINITION))
    margin = " " * body[0].indent
    return "\n".join(row.removeprefix(margin) for row in rows[body[0].number : body[-1].number - 1])
