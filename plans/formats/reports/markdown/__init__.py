"""Reads reviews and test reports in Markdown."""

import re
from collections.abc import Iterator

from plans.domain.limits import Limits
from plans.domain.phrases import count, excerpt
from plans.formats.reports.markdown import verdicts
from plans.formats.reports.markdown.outline import outline
from plans.formats.reports.markdown.places import places_in
from plans.formats.reports.markdown.repeats import once_each
from plans.formats.reports.markdown.search import Search
from plans.formats.reports.markdown.source import tidy
from plans.formats.reports.report import FreeProse, ReadReport, Unrecognised

_ABOUT_TESTS = re.compile(r"\b(?:tests?|qa) (?:report|results?|run|summary)\b", re.IGNORECASE)


def read_markdown(name: str, text: str, limits: Limits) -> ReadReport:
    lines, is_cut_off = tidy(text)
    search = Search(outline(name, lines, limits), lines)
    findings = once_each(search.entries)
    if not findings and is_cut_off:
        raise Unrecognised(name, "ends inside a code block or a comment, so it looks cut off")
    if not findings and not _is_clean(search):
        raise FreeProse(name)
    warnings = list(_warnings(name, search, len(findings)))
    if is_cut_off:
        warnings.append(f"{name} ends inside a code block or a comment. Check that it was not cut off.")
    return ReadReport("markdown", tuple(findings), tuple(warnings))


def _is_clean(search: Search) -> bool:
    """It must say so, and hold nothing that says otherwise."""
    remarks = search.remarks
    if search.unread or any(map(verdicts.raises_alarm, remarks)) or any(verdicts.stated_totals(remarks)):
        return False
    if (search.says_none and search.has_findings_heading) or verdicts.Mark.PASSED in search.marks:
        return True
    # With no section for findings, a line that is cited may be one that the rules could not make out.
    if any(place.line for line in remarks for place in places_in(line)):
        return False
    if search.says_none:
        return True
    if any(map(_ABOUT_TESTS.search, remarks)) and any(map(verdicts.says_all_passed, remarks)):
        return True
    is_short = len(remarks) <= 3
    return (search.is_review or is_short) and any(verdicts.says_no_findings(line) for line in remarks)


def _warnings(name: str, search: Search, found: int) -> Iterator[str]:
    totals = verdicts.stated_totals(search.remarks)
    if totals and found not in totals and found != sum(totals):
        yield f"{name} says that it has {count(totals[0], 'finding')}, but {found:,} could be read in it."
    if partial := search.marks.count(verdicts.Mark.PARTIAL):
        yield f"{name} marks {count(partial, 'row')} as partial or unverified. Such a row is no finding."
    for text in search.unread[:3]:
        yield f"{name} has text among its findings that was not read as one: “{excerpt(text)}”"
