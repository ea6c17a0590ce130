"""Finds the plan among some files, detects its format from its content, and reads it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from plans.domain.plan import Status
from plans.errors import BadInput, TooLarge
from plans.formats import json_text, plan_json
from plans.formats.checklist import has_boxes
from plans.formats.reading import PlanFile, ReadPlan
from plans.formats.task_lines import is_own
from plans.imports import phases
from plans.limits import DEFAULT_LIMITS, Limits
from plans.text.decoding import decode, marked
from plans.text.folders import is_made_by_tools
from plans.text.phrases import count, listing

IMPORTS = "json, phases, stages, taskmaster, or the tasks.md of Kiro, Spec Kit or OpenSpec"

_USUAL_NAME = re.compile(
    r"(?:plan|stages|tasks)\.json|(?:plan|phase[-_ ]?[0-9].*|(?:.*[-_.])?tasks)\.md", re.IGNORECASE
)
_NOT_TEXT = re.compile(rb"[\x01-\x08\xfe\xff]")


def read_plan_files(
    files: Sequence[tuple[str, bytes]], limits: Limits = DEFAULT_LIMITS, *, tag: str = ""
) -> ReadPlan:
    """One plan, from its file, its files or a zip of them. `tag` chooses among Task Master's tags.

    Raises BadInput if they hold no plan, or several. A plan that is merely unsound is left for the checks.
    """
    texts, names = _texts(files, limits)
    if len(texts) == 1 and json_text.looks_like_json(*texts[0]):
        read, used = _read_json(texts[0], limits, tag), texts
    else:
        read, used = _read_among(texts, names, limits, tag)
    if tag and read.format != "taskmaster":
        raise BadInput(f"{used[0].name} is no Task Master file, so it has no tags. Leave the tag out.")
    if spare := sorted(set(names) - {file.name for file in used}):
        notice = f"Left out {count(len(spare), 'file')} that the plan is not in: {listing(spare, 20)}."
        return read._replace(notices=(notice, *read.notices))
    return read


def ticked_tasks(
    files: Sequence[tuple[str, bytes]], limits: Limits = DEFAULT_LIMITS
) -> Sequence[tuple[str, str]]:
    """The id and title of each ticked box in some PHASE_n.MD files, or in a zip of them."""
    read = read_plan_files(files, limits)
    if read.format != "phases":
        names = listing([marked(name) for name, _ in files])
        raise BadInput(f"There is no phase's checklist in {names}. Give the PHASE_n.MD files of an export.")
    return [(task.id, task.title) for task in read.plan.tasks if task.status is Status.DONE]


def has_usual_name(path: str) -> bool:
    return bool(_USUAL_NAME.fullmatch(path.rpartition("/")[2]))


def _sorted_by_role(texts: Sequence[PlanFile]) -> tuple[list[PlanFile], list[PlanFile], list[PlanFile]]:
    """The overviews and the checklists of the `phases` format, and the files that are each a whole plan."""
    overviews, checklists, others = [], [], []
    for file in texts:
        if json_text.looks_like_json(*file):
            others.append(file)
        elif phases.is_checklist(file):
            checklists.append(file)
        elif phases.is_overview(file) and (len(texts) > 1 or not has_boxes(file.text)):
            overviews.append(file)
        elif has_boxes(file.text) or is_own(file.text):
            others.append(file)
    # Spec Kit's plan.md, beside its tasks.md, is a design with a few boxes of its own.
    listed = [file for file in others if not file.name.lower().endswith("plan.md")]
    return overviews, checklists, listed if listed or checklists else others


def _texts(files: Sequence[tuple[str, bytes]], limits: Limits) -> tuple[list[PlanFile], list[str]]:
    """The files that may hold the plan, and the names of all."""
    loaders = list(_unpacked(files, limits))
    names = [name for name, _ in loaders]
    likely = [each for each in loaders if has_usual_name(each[0])]
    likely = likely or [each for each in loaders if each[0].lower().endswith((".md", ".json", ".txt"))]
    if repeated := [name for name, uses in Counter(name for name, _ in likely).items() if uses > 1]:
        raise BadInput(f"Two files are called {repeated[0]}. Rename one, or send them with their folders.")
    texts, size = [], 0
    for name, load in likely or loaders[:1]:
        content = load()
        if (size := size + len(content)) > limits.file_bytes:
            raise TooLarge(
                f"{name} takes the plan over the limit of {limits.file_bytes:,} bytes. "
                f"Split the plan, or raise {Limits.variable('file_bytes')}."
            )
        texts.append(PlanFile(name, _decoded(name, content)))
    return texts, names


def _decoded(name: str, content: bytes) -> str:
    """The decoder takes a text with a stray NUL for a binary, and its author needs the place."""
    try:
        return decode(name, content)
    except BadInput:
        if 0 < content.count(b"\0") * 20 < len(content) and not _NOT_TEXT.search(content):
            line = content.count(b"\n", 0, content.index(b"\0")) + 1
            raise BadInput(f"{name} holds the NUL character at line {line}. Remove it.") from None
        raise


def _unpacked(
    files: Sequence[tuple[str, bytes]], limits: Limits
) -> Iterator[tuple[str, Callable[[], bytes]]]:
    for given, content in files:
        name = marked(given)
        if (
            not content.startswith(b"PK\x03\x04")
            or name.lower().endswith((".docx", ".xlsx"))
            or len(content) > limits.file_bytes
        ):
            yield name, partial(bytes, content)
            continue
        from plans.text.archives import Archive

        archive = Archive(name, content, limits)
        for entry in archive.entries:
            if not entry.is_link and not is_made_by_tools(entry.path):
                yield entry.path, partial(archive.read, entry)


def _read_json(file: PlanFile, limits: Limits, tag: str) -> ReadPlan:
    data = json_text.load(file.name, file.text, limits)
    if not plan_json.recognises(data):
        from plans.imports import stages, taskmaster

        if stages.recognises(data):
            return stages.read(file.name, data, limits)
        if taskmaster.recognises(data):
            return taskmaster.read(file.name, data, limits, tag)
    return plan_json.read(file.name, data, limits)


def _read_among(
    texts: Sequence[PlanFile], names: Sequence[str], limits: Limits, tag: str
) -> tuple[ReadPlan, list[PlanFile]]:
    """The plan, and the files that it is in."""
    from plans.formats.task_lines import is_own
    from plans.imports import openspec as openspec_reader
    from plans.imports import phases, tasks_md

    overviews, checklists, others = _sorted_by_role(texts)
    if not (checklists or others):
        others = [file for file in texts if tasks_md.has_heading_tasks(file, limits)]
    if len(overviews) > 1 or len(others) + bool(checklists) > 1:
        rivals = [file.name for file in (*others, *(overviews or checklists[:1]))]
        raise BadInput(f"There is more than one plan here: {listing(rivals)}. Give one of them.")
    if checklists:
        return phases.read(next(iter(overviews), None), checklists, limits), [*overviews, *checklists]
    if not others:
        raise _no_plan(names, overviews)
    [file] = others
    if json_text.looks_like_json(*file):
        return _read_json(file, limits, tag), others
    return (openspec_reader if is_own(file.text) else tasks_md).read(file, limits), others


def _no_plan(names: Sequence[str], overviews: Sequence[PlanFile]) -> BadInput:
    if overviews:
        return BadInput(
            f"{overviews[0].name} holds no task. Give it together with its tasks/PHASE_n.MD files."
        )
    return BadInput(f"There is no plan in {listing(names) or 'what was given'}. Give one in: {IMPORTS}.")
