"""Writes the `csv` format: a row for each task, for a spreadsheet or a tracker's importer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from plans.domain.plan import Plan, Status, Task
from plans.domain.task_fields import SENTENCES, without
from plans.exports.sections import chapters
from plans.formats.task_lines import users_by_name
from plans.text.spreadsheets import csv_line

FILE = "plan.csv"

_COLUMNS = (
    *("ID", "Title", "Description", "Issue Type", "Parent ID", "Status", "Phase", "Group", "Depends On"),
    *("Covers", "Files", "Acceptance Criteria", "Owner Type", "Complexity", "Labels"),
)
_STATUSES = {
    Status.TODO: "To Do",
    Status.IN_PROGRESS: "In Progress",
    Status.BLOCKED: "Blocked",
    Status.FAILED: "Failed",
    Status.DONE: "Done",
    Status.SKIPPED: "Canceled",
}
_LABELS = {
    "depends_on": "Depends on",
    "files": "Files",
    **{name: name.replace("_", " ").capitalize() for name in without(SENTENCES, "acceptance")},
    "acceptance": "Done when",
    "gates": "Commands that must exit 0",
}
"""The lists in a task's description, by field."""
_BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel reads UTF-8 as the local code page."""


def write(plan: Plan) -> Mapping[str, str]:
    return {FILE: _BYTE_ORDER_MARK + "".join(map(csv_line, [_COLUMNS, *_rows(plan)]))}


def _rows(plan: Plan) -> Iterator[list[str]]:
    remarks = _remarks(plan)
    for phase, groups in chapters(plan):
        for group, task in ((group, task) for group, tasks in groups for task in tasks):
            yield [
                task.id,
                task.title,
                _description(task, remarks.get(task.id, [])),
                "Task" if task.is_top_level else "Sub-task",
                task.place.parent_id or "",
                _STATUSES[task.status],
                f"{phase.number} {phase.title}".rstrip(),
                group.title,
                ", ".join(task.depends_on),
                ", ".join(task.covers),
                "\n".join(task.files),
                "\n".join(task.acceptance),
                task.owner_type,
                task.complexity,
                f"phase-{phase.number}",
            ]


def _description(task: Task, remarks: list[str]) -> str:
    """Trackers drop the columns that they have no field for, so this one says it all."""
    lists = {label: getattr(task, name) for name, label in _LABELS.items()}
    parts = ("\n- ".join([f"{label}:", *values]) for label, values in lists.items() if values)
    return "\n\n".join(filter(None, [task.objective, *parts, *remarks]))


def _remarks(plan: Plan) -> Mapping[str, list[str]]:
    """Each interface, question and open objection goes to the tasks that it touches, or else to the first task."""
    citing: dict[str, list[str]] = defaultdict(list)
    for task in plan.tasks:
        for element_id in (*task.covers, *task.references):
            citing[element_id].append(task.id)
    remarks: dict[str, list[str]] = defaultdict(list)

    def add(text: str, element_ids: Iterable[str], task_ids: Iterable[str] = ()) -> None:
        touched = [
            *filter(plan.tasks_by_id.get, task_ids),
            *(id_ for each in element_ids for id_ in citing[each]),
        ]
        for task_id in dict.fromkeys(touched or [task.id for task in plan.tasks[:1]]):
            remarks[task_id].append(text)

    users = users_by_name(plan)
    for each in plan.interfaces:
        note = f"made by {each.made_by or 'no task'}" + "; assumed" * each.assumed
        add(f"Interface {each.name} ({note}):\n{each.definition}", (), [each.made_by, *users[each.name]])
    for question in plan.questions:
        outcome = (
            f"Answer: {question.answer}"
            if question.answer
            else f"Assumed: {question.assumption or 'nothing'}"
        )
        add(f"Question {question.id}: {question.text}\n{outcome}", question.elements)
    for objection in plan.open_objections:
        add(f"Open objection {objection.id}: {objection.text}", objection.elements, objection.tasks)
    return remarks
