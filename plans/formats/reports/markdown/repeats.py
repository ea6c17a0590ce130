"""Counts once a finding that a summary, a second table or a failed row gives again."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from plans.domain.findings import Finding, Severity, State
from plans.domain.words import subjects
from plans.formats.reports.markdown.entries import Entry

_COMPARED = 3000
_CANDIDATES_BY_KEY = 12
_ID = re.compile(r"\b[A-Z]{1,6}(?:-[A-Z]{1,6})?-?\d{1,4}(?:\.\d+)?\b")
_LACK = re.compile(r"\b(?:no|missing|without|untested|uncovered|not|zero|lacks?|never)\b", re.IGNORECASE)


@dataclass
class _Kept:
    entry: Entry
    finding: Finding
    title: frozenset[str]
    text: frozenset[str]
    ids: frozenset[str]


def once_each(entries: Sequence[Entry]) -> list[Finding]:
    """In the report's order. The fuller account is kept, and takes from the other what it lacks."""
    kept: list[_Kept] = []
    index: dict[object, list[_Kept]] = defaultdict(list)
    seen = set()
    has_sure = any(not entry.is_summary for entry in entries)
    can_repeat = len({entry.group for entry in entries}) > 1 and any(entry.may_repeat for entry in entries)
    for entry in sorted(entries, key=_standing):
        finding = entry.finding
        if (same := (finding.title, finding.location, finding.detail, finding.severity)) in seen:
            continue
        seen.add(same)
        new = _digest(entry) if can_repeat else _Kept(entry, finding, frozenset(), frozenset(), frozenset())
        if entry.may_repeat and (original := _original(new, index)):
            original.finding = _completed(original.finding, entry)
        elif not (_is_doubtful(entry) and has_sure):
            kept.append(new)
            for key in {entry.number, *new.ids, *new.text} - {""}:
                if len(index[key]) < _CANDIDATES_BY_KEY:
                    index[key].append(new)
    return [each.finding for each in sorted(kept, key=lambda each: each.entry.position)]


def _is_doubtful(entry: Entry) -> bool:
    """Whether it is likelier to be a summary's rewording than a finding of its own."""
    return entry.is_summary and not (entry.finding.line and entry.finding.severity is not Severity.UNRATED)


def _standing(entry: Entry) -> tuple[bool, bool, bool]:
    return _is_doubtful(entry), entry.is_failed_row, entry.may_repeat


def _digest(entry: Entry) -> _Kept:
    text = f"{entry.finding.title} {entry.finding.detail[:_COMPARED]}"
    return _Kept(
        entry, entry.finding, subjects(entry.finding.title), subjects(text), frozenset(_ID.findall(text))
    )


def _original(new: _Kept, index: dict[object, list[_Kept]]) -> _Kept | None:
    keys = sorted(
        {new.entry.number, *new.ids, *new.title} & index.keys(), key=lambda key: (len(index[key]), str(key))
    )
    candidates = (old for key in keys[:6] for old in index[key] if old.entry.group != new.entry.group)
    likeness, original = max(
        ((_likeness(old, new), old) for old in candidates), key=lambda pair: pair[0], default=(0, None)
    )
    return original if likeness else None


def _likeness(old: _Kept, new: _Kept) -> float:
    """Zero unless the new one repeats the old."""
    one, other, number = old.finding, new.finding, old.entry.number
    shared = len(new.title & old.text) / max(1, len(new.title))
    if (
        number
        and not number[0].isdecimal()
        and (number == new.entry.number or (number in new.ids and not old.entry.is_failed_row))
    ):
        return 3 + shared
    if new.entry.is_failed_row:
        if old.entry.is_failed_row:
            return 0
        is_named = new.entry.number in old.ids and (shared >= 0.5 or _LACK.search(one.title))
        return 1 + shared if is_named or (shared >= 0.75 and len(new.title) >= 3) else 0
    if _are_apart(one, other):
        return 0
    if one.line and one.line == other.line:
        return 2 + shared if shared or number == new.entry.number else 0
    if number and number == new.entry.number and shared >= 0.3:
        return 1 + shared
    return shared + len(new.title & old.title) / 100 if shared >= 0.75 else 0


def _are_apart(one: Finding, other: Finding) -> bool:
    names = [finding.file.rpartition("/")[2] for finding in (one, other) if finding.file]
    is_rated_apart = one.severity != other.severity and Severity.UNRATED not in {one.severity, other.severity}
    return len(set(names)) > 1 or bool(one.line and other.line and one.line != other.line) or is_rated_apart


def _completed(finding: Finding, repeat: Entry) -> Finding:
    other = repeat.finding
    if finding.severity is Severity.UNRATED:
        finding = replace(finding, severity=other.severity)
    if _is_doubtful(repeat) or repeat.is_failed_row:
        return finding
    if not finding.file:
        finding = replace(finding, file=other.file, line=other.line, end_line=other.end_line)
    return replace(finding, state=other.state) if finding.state is State.OPEN else finding
