"""Finds the headings that are not written with #: underlined lines, bold labels, and those of plain text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from plans.designs.own_ids import defined_by, is_named_requirement
from plans.designs.source import Source, is_rule
from plans.designs.topics import Topic, topic_of
from plans.designs.wording import is_criterion, is_normative, label_of, plain, width

BARE = 6
LABEL = 7
"""The level of a bold label, which is below every other heading."""

_HASHES = re.compile(r" {0,3}#{1,6}[ \t]")
_TIGHT_HASHES = re.compile(r"(#{2,6}|#(?=[^\x00-\x7f]))[\xa0\u3000]?([^\s#].*)")
_BOLD_LABEL = re.compile(r"(\*\*|__)(?:(?!\1).){1,120}\1 ?(?:\*?[(（][^()（）]{0,60}[)）]\*?)? ?[:：]?")
_UNDERLINE = re.compile(r"([-=^─━═])\1{2,}")
_NUMBERED = re.compile(r"(\d{1,3}(?:\.\d{1,3}){0,4})\.?\s+(\S.*)")
_NOT_A_TITLE = re.compile(r"[-*+>|#]\s|\||.*[.,;。、；!]$")


class Heading(NamedTuple):
    level: int
    title: str
    lines: int = 1


def is_plain_text(source: Source) -> bool:
    return not any(_HASHES.match(line) for at, line in enumerate(source.visible) if at not in source.fenced)


def unmarked_headings(source: Source, *, plain_text: bool) -> Iterator[tuple[int, Heading]]:
    lines = ["", *(line.rstrip() for line in source.visible), ""]
    underlines = ["=", "-"]
    first = next((at for at, line in enumerate(lines[1:]) if line and not is_rule(line)), 0)
    listed = _in_numbered_lists(lines[1:])
    for at, (above, line, below) in enumerate(zip(lines, lines[1:], lines[2:], strict=False)):
        if not line or at in source.fenced or width(line) > 160 or is_rule(line):
            continue
        starts_block = not above or is_rule(above)
        if starts_block and _UNDERLINE.fullmatch(below) and _could_be_title(line.strip()):
            underlines += {below[0]} - set(underlines)
            yield at, Heading(underlines.index(below[0]) + 1, plain(line), lines=2)
        elif tight := _TIGHT_HASHES.fullmatch(line):
            yield at, Heading(len(tight[1]), plain(tight[2]))
        elif _BOLD_LABEL.fullmatch(line) and _is_label(label := plain(line).rstrip(":： ")):
            yield at, Heading(LABEL, label)
        elif starts_block and _is_criteria_label(line):
            yield at, Heading(LABEL, line)
        elif (
            plain_text
            and at not in listed
            and (level := _plain_level(line, below, starts_block, is_first=at == first))
        ):
            yield at, Heading(level, plain(line).rstrip(":： "))


def _in_numbered_lists(lines: list[str]) -> set[int]:
    """Numbered lines with nothing between them are a list's items, where headings would have text."""
    numbers = [(at, _NUMBERED.match(line)) for at, line in enumerate(lines) if line]
    return {
        at
        for (one_at, one), (other_at, other) in pairwise(numbers)
        if one and other and one[1].count(".") == other[1].count(".")
        for at in (one_at, other_at)
        if not lines[at].isupper()
    }


def _could_be_title(line: str) -> bool:
    return bool(line) and not _NOT_A_TITLE.match(line) and not (is_normative(line) and len(line.split()) > 4)


def _is_label(words: str) -> bool:
    """Whether bold words head what follows. A field with its value, such as "Status: draft", does not."""
    return _could_be_title(words) and topic_of(label_of(words)) not in {Topic.METADATA, Topic.TRACEABILITY}


def _is_criteria_label(line: str) -> bool:
    """Converted from Word or PDF, the label often has no mark at all."""
    return (
        len(line.split()) <= 3
        and line.replace(" ", "").isalpha()
        and line[0] != " "
        and topic_of(line) is Topic.CRITERIA
    )


def _plain_level(line: str, below: str, starts_block: bool, *, is_first: bool) -> int | None:
    if line.startswith(("    ", "\t")) or width(line := line.strip()) > 80 or not _could_be_title(line):
        return None
    if topic_of(line) is Topic.CRITERIA and not _NUMBERED.match(line):
        return LABEL
    if not starts_block or defined_by(line) or below[:1].islower():
        return None
    if numbered := _NUMBERED.match(line):
        is_title = numbered[2].isupper() or (len(numbered[2].split()) <= 6 and not is_criterion(numbered[2]))
        return min(2 + numbered[1].count("."), BARE - 1) if is_title else None
    return _unnumbered_level(line, below, is_first=is_first)


def _unnumbered_level(line: str, below: str, *, is_first: bool) -> int | None:
    if is_named_requirement(line) or re.match(r"[^\W\d]+(?: [^\W\d]+)? ?\d{1,3} ?(?:$|[:：–—-])", line):
        return BARE
    if is_first and not topic_of(line) and not line.endswith((":", "：")):
        return 1
    if line.isupper() and line.replace(" ", "")[:4].isalpha() and not re.search(r"[/=_]\S|: ", line):
        return 2
    # Short lines one under another are a list with no bullets.
    return BARE if _is_phrase(line) and (topic_of(line) or not _is_phrase(below.strip())) else None


def _is_phrase(line: str) -> bool:
    starts_as_title = line[:1].isalpha() and not line[0].islower()
    return (
        starts_as_title
        and len(line.split()) <= 5
        and _could_be_title(line)
        and not re.search(r"[:：=/{}]", line)
    )
