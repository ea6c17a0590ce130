"""Reads tasks that are written as headings, such as "## ✅ 1. Record loans - COMPLETED"."""

import re
from collections.abc import Sequence

from plans.formats.checklist import Checkbox, ChecklistLine, Section

# By the mark that a checkbox would have.
_SIGNS = {"x": "✅✔✓☑", "-": "🔄🚧🟡", "!": "🚫⛔", " ": "⬜☐🔲⏳❌📋⭕"}
_WORDS = {
    "x": "done|completed?|finished",
    "-": "in[ _-]progress|wip|started|partial(?:ly (?:done|completed?))?",
    "!": "blocked",
    " ": "to[ -]?do|open|pending|planned|not (?:started|done|completed?)|incomplete",
}
_SIGN = rf"[{''.join(_SIGNS.values())}]\ufe0f?"
_WORD = f"(?:{'|'.join(_WORDS.values())})"
_LEADING = re.compile(rf"(?P<label>(?:task )?T?[0-9.:]+ )?(?P<sign>{_SIGN}) ?", re.IGNORECASE)
_TRAILING = re.compile(
    rf" ?(?:(?:(?: -|[–—(\[|]) ?(?:{_SIGN} ?)?|{_SIGN} ?\(?)(?P<word>{_WORD})[)\]]?(?: ?{_SIGN})?|(?P<sign>{_SIGN}))$",
    re.IGNORECASE,
)
_STATUS_FIELD = re.compile(rf"\W*status\W+(?P<word>{_WORD})\W*", re.IGNORECASE)
_REQUIREMENTS_FIELD = re.compile(r"[*_]+requirements?[*_]*:", re.IGNORECASE)
_NUMBERED = re.compile(r"(?P<called_task>(?i:task) T?|T-?)?[0-9]{1,6}(?:\.[0-9]{1,4})*[.):]?(?: |$)")


def with_heading_tasks(sections: Sequence[Section]) -> list[Section]:
    """Such a heading becomes a checkbox of the section above it. One over checkboxes stays their group."""
    boxes = {section: box for section in _without_boxes(sections) if (box := _as_box(section))}
    levels = {section.level for section, box in boxes.items() if _is_surely_a_task(box)}
    kept: list[Section] = []
    task: Section | None = None
    for section in sections:
        if section in boxes and section.level in levels:
            if task is None and kept[-1].level >= section.level and not kept[-1].boxes:
                kept.append(Section(section.level + 1, line=section.line))
            task = section
            boxes[task].mark = boxes[task].mark or " "
            kept[-1].boxes.append(boxes[task])
        elif task and section.level > task.level:
            boxes[task].notes += [ChecklistLine(section.line, 0, section.title), *section.prose]
        else:
            task = None
            kept.append(section)
    return kept


def _without_boxes(sections: Sequence[Section]) -> list[Section]:
    """The sections with no checkbox under them at any depth."""
    above: list[Section] = []
    groups: set[Section] = set()
    for section in sections:
        above = [*(outer for outer in above if outer.level < section.level), section]
        groups.update(above if section.boxes else ())
    return [section for section in sections if section.level and section not in groups]


def _as_box(section: Section) -> Checkbox | None:
    """Its mark is empty where the heading gives no status. Words count for more than a sign."""
    title, said = " ".join(section.title.replace("**", "").split()), []
    if trailing := _TRAILING.search(title, max(len(title) - 60, 0)):
        title, said = title[: trailing.start()], [trailing["word"] or trailing["sign"]]
    said += [field["word"] for line in section.prose if (field := _STATUS_FIELD.fullmatch(line.words[:80]))]
    if leading := _LEADING.match(title):
        title = (leading["label"] or "") + title[leading.end() :]
        said.append(leading["sign"])
    box = Checkbox(section.line, 0, None, _mark(said[0]) if said else "", False, title, list(section.prose))
    return box if _NUMBERED.match(title) or (said and _cites_requirements(box)) else None


def _mark(status: str) -> str:
    return next(
        mark
        for mark, words in _WORDS.items()
        if status[0] in _SIGNS[mark] or re.fullmatch(words, status, re.IGNORECASE)
    )


def _is_surely_a_task(box: Checkbox) -> bool:
    """A number alone is not enough: the sections of any document may have one."""
    numbered = _NUMBERED.match(box.text)
    return bool(box.mark or (numbered and numbered["called_task"]) or _cites_requirements(box))


def _cites_requirements(box: Checkbox) -> bool:
    return any(_REQUIREMENTS_FIELD.match(line.words) for line in box.notes)
