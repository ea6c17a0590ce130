"""Picks a review's main list out of all that looks like a finding.

A review lists its findings once, in one form, and then tells them again in tables, checklists and summaries.
What stands outside the main list, and repeats nothing in it, is left unrated for a person to weigh.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from plans.domain.findings import Finding, Severity, State
from plans.text.words import subjects

_COMPARED = 3000
_CANDIDATES_BY_KEY = 12
_ID = re.compile(r"\b[A-Z]{1,6}(?:-[A-Z]{1,6})?-?\d{1,4}(?:\.\d+)?\b")
CHECK = "check"
"""The form of a failed test or criterion, which counts beside the main list."""


@dataclass(eq=False)
class Entry:
    """A finding as one part of the report gives it."""

    finding: Finding
    number: str
    form: str
    """A heading, a list item, a checkbox, or a row under certain columns."""
    group: int
    """Equal for the entries of one list or table, which do not repeat each other."""
    in_summary: bool
    is_rated: bool = False
    """By itself, and not by a heading above it."""
    has_status: bool = False

    @cached_property
    def title_words(self) -> frozenset[str]:
        return subjects(self.finding.title)

    @cached_property
    def words(self) -> frozenset[str]:
        return self.title_words | subjects(self.finding.detail[:_COMPARED])

    @cached_property
    def ids(self) -> frozenset[str]:
        return frozenset(_ID.findall(f"{self.number} {self.finding.title} {self.finding.detail[:_COMPARED]}"))


def sort_out(entries: Sequence[Entry]) -> tuple[list[Finding], list[Finding]]:
    """Each finding once, in the report's order, and those among them that stood outside the main list."""
    entries = list({each.finding.test or each.finding: each for each in entries}.values())
    main = _main_list(entries)
    kept, strays = set(main), list[Finding]()
    levels = {each.finding.severity for each in main}
    index: dict[str, list[Entry]] = defaultdict(list)
    others = sorted((each for each in entries if each not in kept), key=lambda each: each.in_summary)
    for entry in [*main, *others] if others else []:
        if entry not in kept:
            if not entry.finding.test and (original := _original(entry, index)):
                original.finding = _completed(original.finding, entry)
                continue
            if main and not _belongs(entry, levels):
                if entry.in_summary and not (entry.is_rated or entry.finding.line or entry.form == CHECK):
                    continue  # Advice on what to do next.
                entry.finding = replace(entry.finding, severity=Severity.UNRATED)
                strays.append(entry.finding)
            kept.add(entry)
        for key in {entry.number, entry.finding.location, *entry.ids, *entry.words} - {""}:
            if len(index[key]) < _CANDIDATES_BY_KEY:
                index[key].append(entry)
    return [each.finding for each in entries if each in kept], strays


def _main_list(entries: Sequence[Entry]) -> list[Entry]:
    """The entries of the form that tells most."""
    listed = [each for each in entries if each.form != CHECK and not each.in_summary]
    weights: Counter[str] = Counter()
    for each in listed:
        weights[each.form] += 200 + 200 * bool(each.finding.file) + min(len(each.finding.detail), 600)
    return [each for form, _ in weights.most_common(1) for each in listed if each.form == form]


def _belongs(entry: Entry, levels: set[Severity]) -> bool:
    """A list may change its form from one severity to the next. A rating with a line is a finding anywhere."""
    if entry.finding.test or (entry.is_rated and entry.finding.line):
        return True
    return not entry.in_summary and (entry.form == CHECK or entry.finding.severity not in levels)


def _original(new: Entry, index: dict[str, list[Entry]]) -> Entry | None:
    keys = {new.number, new.finding.location, *new.ids, *new.title_words} & index.keys()
    rarest = sorted(keys, key=lambda key: (len(index[key]), key))[:6]
    candidates = (old for key in rarest for old in index[key] if old.group != new.group)
    best = max(candidates, key=lambda old: _likeness(old, new), default=None)
    return best if best and _likeness(best, new) >= 0.75 else None


def _likeness(old: Entry, new: Entry) -> float:
    """The share of the new title's words that the old entry has, raised by a shared id, number or line."""
    one, other = old.finding, new.finding
    shared = len(new.title_words & old.words) / max(1, len(new.title_words))
    if old.number in new.ids and old.form != CHECK:
        return 2 + shared
    if new.form == CHECK:
        is_named = bool(new.ids & set(_ID.findall(one.title)))
        return 0 if old.form == CHECK else is_named + shared * (len(new.title_words) >= 3)
    files = {each.file.rpartition("/")[2] for each in (one, other) if each.file}
    if len(files) > 1 or (one.line and other.line and one.line != other.line):
        return 0
    # A lesser finding in the same words must not swallow a graver one, unless their numbers match too.
    if old.number and old.number == new.number:
        return shared + 0.45
    if new.is_rated and other.makes_task and one.severity is Severity.LOW:
        return 0
    return shared + 0.7 * bool(one.line and one.line == other.line)


def _completed(finding: Finding, repeat: Entry) -> Finding:
    """With what only the repeat tells. A state counts only from a field, never from a ticked to-do."""
    other = repeat.finding
    if finding.severity is Severity.UNRATED:
        finding = replace(finding, severity=other.severity)
    if not finding.file and repeat.form != CHECK:
        finding = replace(finding, file=other.file, line=other.line, end_line=other.end_line)
    if repeat.form == "heading" and len(other.detail) > len(finding.detail):
        finding = replace(finding, detail=other.detail)
    return (
        replace(finding, state=other.state) if repeat.has_status and finding.state is State.OPEN else finding
    )
