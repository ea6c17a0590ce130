"""Finds the separate statements in a paragraph: items written one to a line reach us as a single one."""

import re

from plans.formats.documents.markup import label_of
from plans.formats.documents.own_ids import DOTTED_NUMBER, defined_by
from plans.formats.documents.topics import Topic, topic_of
from plans.formats.documents.wording import is_open

_NO_WORK = {Topic.NON_GOALS, Topic.QUESTIONS, Topic.EXPLANATION, Topic.RISKS, Topic.TRACEABILITY}
_LABELLED = re.compile(r"\*\*|\S{1,40} ?[:：]")
_ENDS_SENTENCE = re.compile(r"[A-Z]\S{1,40}\. ")


def statement_starts(lines: list[str]) -> list[int]:
    starts = [0]
    in_item, set_aside = _opens_with_id(lines[0]), _is_set_aside(lines[0])
    for at, line in enumerate(lines[1:], start=1):
        after_sentence = lines[at - 1].endswith((".", ":", "。", "："))
        # Wrapping can put a mention at the start of a line, in the middle of a sentence.
        in_series = in_item and not _ENDS_SENTENCE.match(line)
        if _opens_with_id(line) and (after_sentence or in_series or _LABELLED.match(line)):
            starts.append(at)
            in_item = True
        elif not in_item and _is_field(line) and (set_aside or _is_set_aside(line)):
            starts.append(at)
            set_aside = _is_set_aside(line)
    return starts


def _opens_with_id(line: str) -> bool:
    return bool(defined_by(line) or DOTTED_NUMBER.match(line))


def _is_field(line: str) -> bool:
    label = label_of(line)
    return 0 < len(label.split()) <= 4 and label[0].isalpha() and not label[0].islower()


def _is_set_aside(line: str) -> bool:
    label = label_of(line)
    return bool(label) and (topic_of(label) in _NO_WORK or is_open(line))
