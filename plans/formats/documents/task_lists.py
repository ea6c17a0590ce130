"""Tells a list of tasks from a design. Its items are someone's plan, not things that the design asks for."""

import re

from plans.formats.documents.blocks import Block, Form
from plans.formats.documents.source import Source
from plans.formats.documents.wording import is_binding

_CHECKBOX = re.compile(r"\[[ xX~/-]\]\*? +(?P<number>\**(?:T\d+|\d+\.))?")
_TASKS = re.compile(r"\b(?:tasks?|to-?do|implementation plan)\b|実装計画|タスク|任务|实施计划", re.IGNORECASE)


def lists_tasks(source: Source, blocks: list[Block]) -> bool:
    items = [inner for block in blocks for inner in block.walk() if inner.form is Form.ITEM]
    boxes = [(item, match) for item in items if (match := _CHECKBOX.match(item.opening))]
    if len(boxes) < 2 or 2 * sum(is_binding(item.opening) for item, _ in boxes) > len(boxes):
        return False
    written = {at for at, line in enumerate(source.visible) if line.strip()}
    share = len(written & {at for item, _ in boxes for at in range(item.start, item.end)}) / len(written)
    numbered = 2 * sum(bool(match["number"]) for _, match in boxes) > len(boxes)
    title = blocks[0].text if blocks[0].form is Form.HEADING else ""
    called_tasks = bool(
        _TASKS.fullmatch(re.split(r"[:：]", title)[0]) or _TASKS.search(source.name.rpartition("/")[2])
    )
    if numbered:
        return share >= 0.5 or (called_tasks and share >= 0.05)
    return called_tasks and share >= 0.4
