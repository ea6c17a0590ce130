"""Checks on the files that tasks write."""

import re
from collections import defaultdict
from collections.abc import Iterator

from plans.domain.checks.survey import Fault, Survey, TaskWithSubtasks
from plans.domain.paths import file_key, is_safe, paths_in
from plans.domain.plan import Origin, Task
from plans.text.markdown import CODE_SPAN
from plans.text.phrases import excerpt, listing

_CHANGES_NO_CODE = re.compile(
    r"(?:agree|announce|ask|decide|investigate|research"
    r"|(?:run|review|verify|confirm) (?:that|the|all|every))\b",
    re.IGNORECASE,
)
_MAYBE_A_FILE = re.compile(r"\.\w|file")
_COMMAND = re.compile(r"`(?:(?:python3?|node|bash|sh) )?\S+ [a-z-][^.\s]*(?: .*)?`")
_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|\n")
_CHANGE = re.compile(
    r"\b(?:add|append|change|create|delete|edit|extend|fix|implement|modify|patch|refactor|register|remove"
    r"|rename|replace|rewrite|update|write)\s",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:not|never|no|without)\b|n['’]t\b", re.IGNORECASE)
# After one of these, a file is something that the task reads, follows or produces when it runs.
_ASIDE = re.compile(
    r"\s\(?(?:against|as|based|by|defined|described|e\.g\.|following|from|like|listed|matching|mirroring|of"
    r"|per|reads?|reading|see|so|specified|that|using|when|which|with|for(?=\s+\S+\.\w))\s",
    re.IGNORECASE,
)


def unsafe_path(survey: Survey) -> Iterator[Fault]:
    for task in survey.plan.tasks:
        for path in task.files:
            if not is_safe(path):
                message = (
                    f"{task.id} writes “{excerpt(path, 200)}”, which is no file inside the repository. "
                    "Give the path from the repository's root."
                )
                yield Fault(task.id, message, (task.id,))


def file_conflict(survey: Survey) -> Iterator[Fault]:
    rivals: dict[tuple[str, int], list[TaskWithSubtasks]] = defaultdict(list)
    for key, writers in survey.contested_files.items():
        for work in writers:
            if not work.task.status.settled and work.task.origin is not Origin.FINDING:
                rivals[key, work.task.place.phase].append(work)
    rivals = {place: writers for place, writers in rivals.items() if len(writers) > 1}
    clashes = survey.graph.unordered([[work.task.id for work in writers] for writers in rivals.values()])
    found = [(place, tasks) for place, tasks in zip(rivals, clashes, strict=True) if tasks]
    known = survey.plan.tasks_by_id
    native = [[id_ for id_ in tasks if known[id_].origin is not Origin.IMPORT] for _, tasks in found]
    for (place, tasks), native_clash in zip(found, survey.graph.unordered(native), strict=True):
        key = place[0]
        message = (
            f"{listing(tasks)} write {rivals[place][0].files[key]} and could run at the same time. "
            "Give the file to one task, or make one wait for the other."
        )
        yield Fault(key, message, tasks, imported=not native_clash)


def shared_file(survey: Survey) -> Iterator[Fault]:
    """Warns of a file that is written in several phases.

    Complete phases and standard tasks do not count, nor does a task that uses an interface made by another writer
    of the file.
    """
    unfinished = {work.task.place.phase for work in survey.open_work if not work.task.manual}
    unfinished -= survey.plan.standard_phases
    makers = {interface.name: interface.made_by for interface in survey.plan.interfaces}
    for key, everyone in survey.contested_files.items():
        ids = {part.id for work in everyone for part in work.parts}
        writers = [
            work
            for work in everyone
            if work.task.place.phase in unfinished and ids.isdisjoint(map(makers.get, work.task.uses))
        ]
        if len(phases := {work.task.place.phase for work in writers}) > 1:
            message = (
                f"{writers[0].files[key]} is written in phases {listing([str(n) for n in sorted(phases)])}. "
                "Finish it in one phase, or split it, so that later work cannot undo what was validated."
            )
            yield Fault(key, message, tuple(work.task.id for work in writers))


def no_files(survey: Survey) -> Iterator[Fault]:
    for work in survey.open_work:
        if not work.files and _changes_code(work.task):
            message = (
                f"{work.task.id} names no file, so its collisions with other tasks are unchecked. "
                "List the files that it writes."
            )
            yield Fault(work.task.id, message, (work.task.id,))


def _changes_code(task: Task) -> bool:
    exempt = task.manual or task.is_validation or task.origin is Origin.FINDING
    return not exempt and not _CHANGES_NO_CODE.match(task.title)


def undeclared_file(survey: Survey) -> Iterator[Fault]:
    design = {file_key(name) for name in survey.plan.documents}
    for work in survey.open_work:
        if missing := [path for path in undeclared(work) if file_key(path) not in design]:
            message = (
                f"{work.task.id} says to change {listing(missing)}, outside its `files`. "
                "List all that it writes there, so that collisions are checked."
            )
            yield Fault(work.task.id, message, (work.task.id,))


def undeclared(work: TaskWithSubtasks) -> list[str]:
    text = rest = "\n".join(f"{part.title}\n{part.objective}" for part in work.parts)
    for path in work.files.values():
        rest = rest.replace(path, "")
    # Most texts name no other file, and need not be parsed.
    if work.task.manual or work.task.is_validation or not _MAYBE_A_FILE.search(rest):
        return []
    return [path for path in _files_to_change(text) if not _declares(work, file_key(path))]


def _files_to_change(text: str) -> tuple[str, ...]:
    # `manage.py migrate` is run, and not written.
    text = CODE_SPAN.sub(lambda span: "" if _COMMAND.fullmatch(span[0]) else span[0], text)
    orders = []
    for clause in _CLAUSE_END.split(text):
        if _MAYBE_A_FILE.search(clause) and (verb := _CHANGE.search(clause)):
            denial = _DENIAL.search(clause)
            order = clause[verb.start() : denial.start() if denial else None]
            orders.append(_ASIDE.split(order, maxsplit=1)[0])
    return paths_in("\n".join(orders)) if orders else ()


def _declares(work: TaskWithSubtasks, key: str) -> bool:
    """Whether `files` lists this path, a longer path that ends with it, or a folder that holds it."""
    return key in work.files or any(
        own.endswith(f"/{key}") or key.startswith(f"{own}/") for own in work.files
    )
