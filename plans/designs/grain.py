"""Cuts a passage that asks for several things into parts that can each be built, or left out, alone.

The text of a part opens with its lead-in, so the part means the same wherever it is quoted, and it
changes when the lead-in does.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from plans.designs.blocks import Block, BlockForm
from plans.designs.passages import Passage
from plans.designs.source import PreparedText
from plans.designs.topics import Topic, topic_of
from plans.designs.wording import asks_for_change, is_cross_cutting, is_normative, plain, width, without_code
from plans.domain.contracts import route_mentions
from plans.domain.design import Kind

LONG_PARAGRAPH = 300
"""From this width two rules divide a paragraph. A shorter one needs three."""
ENDLESS_PARAGRAPH = 1500
"""From this width every sentence counts as a rule."""
LONGEST_LEAD_IN = 300
DEEPEST_LIST = 3
MOST_GROWTH = 10
"""Every part repeats its lead-ins, so a passage stays whole if they would multiply its text by more."""

# A list under one of these mostly gives the columns, fields or settings of one thing.
_MADE_OF_FIELDS = {Kind.TABLE, Kind.ENDPOINT, Kind.CONFIG}
_LISTS_FEATURES = {Topic.REQUIREMENTS, Topic.CRITERIA, Topic.SCOPE}
_CHOICE = re.compile(r"\b(?:one|any|either) of\b|\b(?:values|states|statuses)\W*$", re.IGNORECASE)
_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_SENTENCE_END = re.compile(
    r"`[^`\n]*`|<!--.{0,2000}?-->|\b(?:e\.g|i\.e|vs|cf|approx|incl|Mrs?|Dr|No|Fig)\.|^[\s>]*\d+\."
    r"|(?P<end>[.!?][\"'”’)*_]{0,3}\s+(?=[^\sa-z])|[。！？]\s*(?=[^\s」』）]))",
    re.DOTALL,
)
_LINE_END = re.compile(r"(?P<end>\n)")
_REFERS_BACK = re.compile(
    r"(?:It|Its|They|Their|This|That|These|Those|Such|Otherwise|However|But|If (?:so|not))\b"
)


def parts_of(passage: Passage, kind: Kind, source: PreparedText) -> list[Passage]:
    """Cuts a passage into its parts. One that asks for a single thing, or has the design's own id, stays whole."""
    if (
        passage.own_id
        or not kind.usually_needs_work
        or passage.form in {BlockForm.CODE, BlockForm.TABLE, BlockForm.ROW}
    ):
        return [passage]
    if passage.form is BlockForm.PARAGRAPH and len(_sentence_starts(passage.text)) == 1:
        return [passage]
    parts, room = [], MOST_GROWTH * len(passage.text)
    for part in _Divider(source, kind).parts(passage, ()):
        if (room := room - len(part.quote)) < 0:
            return [passage]
        parts.append(part)
    return parts


class _Divider:
    def __init__(self, source: PreparedText, kind: Kind) -> None:
        self.source, self.kind = source, kind

    def parts(self, passage: Passage, lead_ins: tuple[str, ...]) -> Iterator[Passage]:
        blocks = passage.blocks
        if len(blocks) == 1 and blocks[0].form is BlockForm.ITEM:
            blocks = tuple(blocks[0].children)
        forms = [block.form for block in blocks]
        if forms == [BlockForm.PARAGRAPH]:
            yield from self.rules(passage, lead_ins)
        elif forms in ([BlockForm.LIST], [BlockForm.PARAGRAPH, BlockForm.LIST]) and self.divides(
            passage, blocks, lead_ins
        ):
            yield from self.items(passage, blocks[-1], lead_ins)
        else:
            yield _with_text(passage, lead_ins, self.written(passage.start, passage.end))

    def divides(self, passage: Passage, blocks: Sequence[Block], lead_ins: Sequence[str]) -> bool:
        """Whether the items name work of their own, as against the values or the fields of one thing."""
        items = [_CHECKBOX.sub("", item.opening) for item in blocks[-1].children]
        lead_in = blocks[0].text
        if len(lead_ins) >= DEEPEST_LIST or _CHOICE.search(lead_in[-LONGEST_LEAD_IN:]):
            return False
        if len(items) == 1 or sum(map(_is_rule, items)) > 1:
            return len(items) > 1 or not lead_in
        if self.kind in _MADE_OF_FIELDS:
            return sum(any(route_mentions(item)) for item in items) > 1
        heading = passage.section[-1] if passage.section else ""
        if topic_of(plain(lead_in).rstrip(":： ") or heading) in _LISTS_FEATURES:
            return True
        return 2 * sum(map(_is_statement, items)) >= len(items)

    def items(self, passage: Passage, listed: Block, lead_ins: tuple[str, ...]) -> Iterator[Passage]:
        above = self.written(passage.start, listed.start).rstrip()
        lead_in = above[_sentence_starts(above)[-1] :][-LONGEST_LEAD_IN:]
        # A lead-in that only announces its list is no element. Its lines go with the first item.
        only_announces = lead_in == above and (
            above.rstrip("*_ ").endswith((":", "：")) or not _is_statement(passage.opening)
        )
        if above and not only_announces:
            end = passage.start + above.count("\n") + 1
            yield from self.rules(replace(passage, end=end, form=BlockForm.PARAGRAPH, led_in=False), lead_ins)
        for item in listed.children:
            whole = replace(
                passage,
                start=item.start,
                end=item.end,
                form=BlockForm.ITEM,
                opening=item.opening,
                led_in=False,
                blocks=(item,),
            )
            first, *others = self.parts(whole, (*lead_ins, lead_in) if above else lead_ins)
            yield (
                replace(first, start=passage.start)
                if only_announces and item is listed.children[0]
                else first
            )
            yield from others

    def rules(self, passage: Passage, lead_ins: Sequence[str]) -> Iterator[Passage]:
        text = self.written(passage.start, passage.end)
        starts = _rule_starts(text)
        if len(starts) < (2 if width(text) > LONG_PARAGRAPH else 3):
            yield _with_text(passage, lead_ins, text)
            return
        line = passage.start
        for start, end in pairwise([*starts, len(text)]):
            rule = text[start:end].rstrip()
            opening = rule if start else passage.opening[: len(rule)]
            part = replace(passage, start=line, end=line + rule.count("\n") + 1, opening=opening)
            yield _with_text(part, lead_ins, rule)
            line += text.count("\n", start, end)

    def written(self, start: int, end: int) -> str:
        return "\n".join(self.source.written[start:end])


def _with_text(passage: Passage, lead_ins: Sequence[str], text: str) -> Passage:
    return replace(passage, text=text, quote="\n".join([*lead_ins, text]))


def _rule_starts(text: str) -> list[int]:
    """Where each rule of a paragraph starts. A sentence that is no rule, or refers back, joins the one before."""
    sentences = _sentence_starts(text)
    if len(sentences) == 1:
        return sentences
    is_endless = width(text) > ENDLESS_PARAGRAPH
    starts: list[int] = []
    for start, end in pairwise([*sentences, len(text)]):
        leans = starts and _REFERS_BACK.match(text, start) and start - starts[-1] < LONG_PARAGRAPH
        if not leans and (is_endless or _is_rule(text[start:end])):
            starts.append(start if starts else 0)
    return starts


def _sentence_starts(text: str) -> list[int]:
    """Lines that all open with a capital were not wrapped, and are sentences even with no full stop."""
    lines = text.split("\n")
    is_unwrapped = len(lines) > 2 and all(line[:1].isupper() for line in lines)
    patterns = [_SENTENCE_END, _LINE_END] if is_unwrapped else [_SENTENCE_END]
    return sorted({0, *(found.end() for each in patterns for found in each.finditer(text) if found["end"])})


def _is_rule(text: str) -> bool:
    return is_normative(text) or asks_for_change(text) or is_cross_cutting(text)


def _is_statement(item: str) -> bool:
    """Whether it says more than a name or a value does."""
    words = plain(without_code(item[:400]))
    return len(words.split()) >= 4 or len(_IDEOGRAPH.findall(words)) >= 6 or _is_rule(item)
