"""The order that a task list states in words: "T7 needs T2", "T3 → T4", "Phase 2 depends on Phase 1"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

TASK_KEY = r"(?:T|TASK[-_]?|T-)[0-9]{1,6}(?:\.[0-9]{1,4}){0,7}[a-z]?"
NUMBER_KEY = r"[0-9]{1,6}(?:\.[0-9]{1,4}){0,7}[a-z]?"

_JOIN = r" ?(?:, ?(?:and |& )?|[/+&、，]|and |und |et |y |e |[-–—~〜]|\.{2,3}|…|through |to ) ?"
_RANGE = re.compile(r"[-–—~〜…]|\.\.|through|to")
_WAITS = (
    r"(?:depends?(?: only)? (?:up)?on|dependent on|blocked by|waits? for|depends?|dependenc(?:y|ies)|deps"
    r"|prerequisites?|requires?|needs?|after|dépend de|depende de|依赖于?|依存)"
)
_PRECEDES = r"(?:blocks?|(?:must (?:be )?(?:completed?|done|land|finish) )?before|-{1,2}>|─*→)"
_TASK = rf"(?:tasks? #?(?:{TASK_KEY}|{NUMBER_KEY})|{TASK_KEY})"
_TASKS = rf"{_TASK}(?:{_JOIN}(?:{_TASK}|{NUMBER_KEY})){{0,200}}(?![0-9a-z])"
_PHASE = r"(?:phase|fase)s? [0-9]{1,3}(?:\.[0-9])?"
_PHASES = rf"{_PHASE}(?:{_JOIN}(?:{_PHASE}|[0-9]{{1,3}})){{0,50}}(?![0-9a-z])"
_NUMBERS = rf"#?{NUMBER_KEY}(?:{_JOIN}#?{NUMBER_KEY}){{0,200}}(?= ?(?:$|[)\];.(]))"
_OWN_WAITS = re.compile(
    rf"(?:(?:^|[(\[|;,.—–-]) ?{_WAITS}|\b(?:depends on|blocked by))(?: ?[:：] ?| )?({_TASKS})"
    rf"|(?:^|[(\[]) ?(?:depends(?: on)?|dependenc(?:y|ies)|deps|blocked by)(?: ?[:：] ?| )({_NUMBERS})",
    re.IGNORECASE,
)
_KEY = re.compile(rf"{TASK_KEY}|{NUMBER_KEY}", re.IGNORECASE)
_ASIDE = re.compile(
    r" \((?![^()]{0,80}\b(?:phase [0-9]|depends|after|needs))[^()]{0,80}\)|(?<=[0-9])\[[^][]{0,200}\]",
    re.IGNORECASE,
)
_LINK = re.compile(
    rf"[)\s:]*(?:\(|all |both |only |can start |starts? )?(?:(?P<waits>{_WAITS}):?|{_PRECEDES}) ?",
    re.IGNORECASE,
)


class Span(NamedTuple):
    """One id, or the two ends of a range."""

    first: str
    last: str


class Statement(NamedTuple):
    later: list[Span]
    earlier: list[Span]
    arrow: bool


def key_of(label: str) -> str:
    """Equal for T012, t12 and 12."""
    return re.sub(r"^(?:task|t)?[-_]?0*(?=[0-9])", "", label.lower())


def waits_named_in(line: str) -> list[Span]:
    """What one line of a task says that the task waits for."""
    return [span for found in _OWN_WAITS.finditer(_bare(line)) for span in _spans(found[1] or found[2])]


def statements(line: str, *, of_phases: bool = False) -> Iterator[Statement]:
    """Only two lists of ids with nothing but the linking words between them make a statement."""
    line = _ASIDE.sub("", _bare(line))
    lists = re.finditer(rf"(?<![0-9a-z])(?:{_PHASES if of_phases else _TASKS})", line, re.IGNORECASE)
    for left, right in pairwise(lists):
        if link := _LINK.fullmatch(line[left.end() : right.start()][:60]):
            later, earlier = (left, right) if link["waits"] else (right, left)
            yield Statement(_spans(later[0]), _spans(earlier[0]), arrow=link[0].rstrip().endswith((">", "→")))


def positions(span: Span, known: Mapping[str, int]) -> Sequence[int]:
    """The places in the file of all that a span names, or nothing if an end is unknown."""
    first, last = known.get(key_of(span.first)), known.get(key_of(span.last))
    return () if first is None or last is None else range(min(first, last), max(first, last) + 1)


def _bare(line: str) -> str:
    return " ".join(re.sub(r"[*`]|(?<![^\W_])_|_(?![^\W_])", "", line).split())


def _spans(text: str) -> list[Span]:
    spans: list[Span] = []
    end = 0
    for key in _KEY.finditer(text):
        if spans and _RANGE.search(text[end : key.start()]):
            spans[-1] = Span(spans[-1].first, key[0])
        else:
            spans.append(Span(key[0], key[0]))
        end = key.end()
    return spans
