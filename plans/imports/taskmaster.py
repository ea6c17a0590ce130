"""Reads Task Master's tasks.json, with tags or from before them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from plans.domain.paths import paths_in
from plans.domain.plan import Complexity, Origin, Plan, Status, Task
from plans.errors import BadInput
from plans.exports.taskmaster import STATUSES
from plans.formats.reading import (
    ReadPlan,
    placed,
    refuse_too_many_tasks,
    repeated_ids,
    with_cited_elements,
    with_phases,
)
from plans.formats.tool_json import CarriedTask, first_free_phase, left_out, parsed, prose_digest
from plans.limits import Limits
from plans.text.phrases import excerpt, listing

_EXACT = {word: status for status, word in STATUSES.items() if status is not Status.FAILED} | {
    "": Status.TODO,
    "todo": Status.TODO,
    "completed": Status.DONE,
    "complete": Status.DONE,
    "canceled": Status.SKIPPED,
}
_NEAREST = {"review": Status.IN_PROGRESS, "deferred": Status.BLOCKED}
_PLACED = (
    *("id", "title", "description", "details", "testStrategy", "status", "dependencies", "subtasks"),
    *("complexity", "parentTaskId", "parentId"),
)


def recognises(data: Any) -> bool:
    if not isinstance(data, dict) or ("format" in data and not _is_tag(data["format"])):
        return False
    return bool(_tags(data)) or (_is_tag(data) and "phases" not in data)


def read(name: str, data: Any, limits: Limits, tag: str = "") -> ReadPlan:
    tags = _tags(data)
    chosen = _choose(name, tags, tag)
    given = tags[chosen] if tags else data
    objects = list(_objects(given["tasks"]))
    refuse_too_many_tasks(name, len(objects), limits)
    content = parsed(name, _Tag, given)
    about = content.metadata
    plan = about.planner or Plan(title=about.project_name, goal=about.description)
    own = [item.metadata.planner.task for item in content.tasks if item.metadata.planner]
    entries = list(_entries(content.tasks, f"P{first_free_phase(plan, own)}.1", ""))
    ids = {entry.key: entry.task_id for entry in reversed(entries)}
    plan = placed(name, with_phases(replace(plan, tasks=tuple(_task(entry, ids) for entry in entries))))
    cited = with_cited_elements(name, plan)
    foreign = [each for each, entry in zip(objects, entries, strict=True) if not entry.item.metadata.planner]
    others = [each for each in tags if each != chosen]
    notices = [*_doubts(name, entries), *left_out(name, foreign, _PLACED), *cited.notices]
    if others:
        notices.insert(
            0,
            f"{name}: read the tag {chosen}. It also has {listing(others, 50)}, which can be chosen instead.",
        )
    if tags and _is_tag(data):
        notices.append(f"{name}: left out the tasks that stand outside any tag.")
    return ReadPlan(cited.plan, tuple(notices), "taskmaster", (chosen, *others) if tags else ())


@dataclass(frozen=True, kw_only=True)
class _ItemMetadata:
    planner: CarriedTask | None = None


@dataclass(frozen=True, kw_only=True)
class _Item:
    id: str = ""
    title: str
    description: str = ""
    details: str = ""
    test_strategy: Annotated[str | tuple[str, ...], Field(alias="testStrategy")] = ""
    status: str = ""
    dependencies: tuple[str, ...] = ()
    complexity: Any = None
    subtasks: tuple["_Item", ...] = ()
    metadata: _ItemMetadata = _ItemMetadata()


@dataclass(frozen=True, kw_only=True)
class _TagMetadata:
    project_name: Annotated[str, Field(alias="projectName")] = ""
    description: str = ""
    planner: Plan | None = None


@dataclass(frozen=True, kw_only=True)
class _Tag:
    tasks: tuple[_Item, ...]
    metadata: _TagMetadata = _TagMetadata()


class _Entry(NamedTuple):
    item: _Item
    task_id: str
    key: str
    """What Task Master calls it: 3, or 3.2."""


def _is_tag(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("tasks"), list)


def _tags(data: Mapping[str, Any]) -> dict[str, Any]:
    return {tag: value for tag, value in data.items() if _is_tag(value)}


def _choose(name: str, tags: Mapping[str, Any], wanted: str) -> str:
    if wanted and wanted not in (tags or {"master"}):
        raise BadInput(
            f"{name} has no tag {excerpt(wanted)!r}. Choose from: {listing([*tags] or ['master'], 50)}."
        )
    return wanted or min(tags, key=lambda tag: (not tags[tag]["tasks"], tag != "master"), default="")


def _objects(items: Any) -> Iterator[Any]:
    for item in items if isinstance(items, list) else ():
        yield item
        if isinstance(item, dict):
            yield from _objects(item.get("subtasks"))


def _entries(items: Sequence[_Item], parent_id: str, parent_key: str) -> Iterator[_Entry]:
    """A task keeps its number where that is a whole number of its own, so 12 becomes P1.1.12."""
    own = [item.metadata.planner.task.id for item in items if item.metadata.planner]
    taken = {id_.rpartition(".")[2] for id_ in own if id_.rpartition(".")[0] == parent_id}
    numbers = [_whole(item.id).removeprefix(f"{parent_key}.") for item in items]
    spare = max(map(int, filter(_is_number, [*numbers, *taken])), default=0)
    for position, (item, number) in enumerate(zip(items, numbers, strict=True), 1):
        key = ".".join(filter(None, [parent_key, number or str(position)]))
        if item.metadata.planner:
            task_id = item.metadata.planner.task.id
        else:
            if not _is_number(number) or number in taken:
                number = str(spare := spare + 1)
            taken.add(number)
            task_id = f"{parent_id}.{number}"
        yield _Entry(item, task_id, key)
        yield from _entries(item.subtasks, task_id, key)


def _whole(key: str) -> str:
    """Some writers of JSON spell 3 as 3.0, and no sub-task is numbered 0."""
    return key.strip().removesuffix(".0")


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) < 6 and text[0] != "0"


def _task(entry: _Entry, ids: Mapping[str, str]) -> Task:
    item, parent_key = entry.item, entry.key.rpartition(".")[0]
    waits = [ids.get(f"{parent_key}.{key}") or ids.get(key, key) for key in map(_whole, item.dependencies)]
    status = (_EXACT | _NEAREST).get(_word(item), Status.TODO)
    criteria = (item.test_strategy,) if isinstance(item.test_strategy, str) else item.test_strategy
    criteria = tuple(filter(None, criteria))
    if not (carried := item.metadata.planner):
        return Task(
            id=entry.task_id,
            title=item.title,
            objective="\n\n".join(filter(None, [item.description, item.details])),
            status=status,
            depends_on=tuple(waits),
            files=_files(item),
            acceptance=criteria,
            complexity=_complexity(item.complexity),
            origin=Origin.IMPORT,
            source_id=entry.key,
        )
    task = carried.task
    objective = task.objective if item.description == (task.objective or task.title) else item.description
    return replace(
        task,
        title=item.title,
        objective="\n\n".join(filter(None, [objective, item.details * _is_edited(item)])),
        status=task.status if STATUSES[task.status] == item.status else status,
        depends_on=carried.merged("depends_on", waits),
        acceptance=task.acceptance if item.test_strategy == "\n".join(task.acceptance) else criteria,
    )


def _files(item: _Item) -> tuple[str, ...]:
    """Details are full of sample code and drawn trees, where a bare name is seldom a file to write."""
    whole_paths = (path for path in paths_in(item.details) if "/" in path)
    return paths_in(" ".join([item.title, item.description, *whole_paths]))


def _word(item: _Item) -> str:
    return item.status.strip().lower().replace("_", "-").replace(" ", "-")


def _is_edited(item: _Item) -> bool:
    carried = item.metadata.planner
    return carried is not None and carried.prose != prose_digest(item.details)


def _complexity(score: Any) -> Complexity:
    """Task Master scores from 1 to 10."""
    if isinstance(score, int):
        return Complexity.LOW if score <= 3 else Complexity.HIGH if score >= 8 else Complexity.MEDIUM
    return next((each for each in Complexity if each == score), Complexity.MEDIUM)


def _doubts(name: str, entries: Sequence[_Entry]) -> Iterator[str]:
    inexact: dict[str, list[str]] = {}
    for entry in entries:
        if _word(entry.item) not in _EXACT:
            inexact.setdefault(_word(entry.item), []).append(entry.key)
    for word, keys in inexact.items():
        status = _NEAREST.get(word, Status.TODO)
        yield f"{name}: the status {excerpt(word)!r} was read as {status}: {listing(keys, 20)}."
    yield from repeated_ids(name, (entry.key for entry in entries))
    if edited := [entry.key for entry in entries if _is_edited(entry.item)]:
        yield f"{name}: details that were edited since the export were added to the objective: {listing(edited, 20)}."
