"""Reads reviews and test reports in Markdown."""

import re
from collections.abc import Iterator

from plans.domain.findings import FindingKind
from plans.limits import Limits
from plans.reports.markdown import results
from plans.reports.markdown.entries import without_repeats
from plans.reports.markdown.outline import BlockKind, ReportBlock, outline, tidy
from plans.reports.markdown.places import places_in
from plans.reports.markdown.results import RowResult
from plans.reports.markdown.search import FindingSearch
from plans.reports.report import FreeProse, ReadReport, Unrecognised
from plans.text.phrases import count, excerpt, listing


def read_markdown(name: str, text: str, limits: Limits) -> ReadReport:
    lines, is_cut_off = tidy(text)
    root = outline(name, lines, limits)
    search = FindingSearch(root, lines)
    findings, strays = without_repeats(search.entries)
    if not findings and is_cut_off:
        raise Unrecognised(name, "ends inside a code block or a comment, so it looks cut off")
    if not findings and not _is_clean(search):
        raise FreeProse(name)
    warnings = list(_warnings(name, search, len(findings) - len(strays)))
    if strays:
        titles = listing([f"“{excerpt(each.title, 60)}”" for each in strays], 3)
        warnings.append(f"{name} has {count(len(strays), 'finding')} outside its main list: {titles}.")
    if is_cut_off:
        warnings.append(f"{name} ends inside a code block or a comment. Check that it was not cut off.")
    tests = [check for kind, check in search.checks if kind is FindingKind.TEST_FAILURE]
    unclear = [excerpt(check.name) for check in tests if check.result is RowResult.UNCLEAR]
    doubt = f"{name} gives no clear result for {listing(unclear, 3)}." if unclear else ""
    return ReadReport(
        "markdown",
        tuple(findings),
        tuple(warnings),
        strays=tuple(strays),
        passed_tests={check.name: [()] for _, check in search.checks if check.result is RowResult.PASSED},
        skipped_tests=tuple(check.name for check in tests if check.result is RowResult.SKIPPED),
        doubt=results.rejection(name, [*search.remarks, *_paragraphs(root)]) or doubt,
    )


def _paragraphs(block: ReportBlock) -> Iterator[str]:
    """The lines that may hold a verdict. "Status:" lines are left out, since each is about one finding."""
    for child in block.children:
        if child.shape in {BlockKind.PARAGRAPH, BlockKind.SECTION}:
            yield from (line for line in child.lines if not re.match(r"\W*status\b", line, re.IGNORECASE))
            yield from _paragraphs(child)


def _is_clean(search: FindingSearch) -> bool:
    """Whether the report says that it found nothing, and holds nothing that contradicts that."""
    remarks = search.remarks
    if search.unread or any(map(results.raises_alarm, remarks)) or any(results.stated_totals(remarks)):
        return False
    has_passed = any(check.result is RowResult.PASSED for _, check in search.checks)
    if has_passed or (search.says_none and search.has_findings_heading):
        return True
    # With no section for findings, a line that is cited may be one that the rules could not make out.
    if any(place.line for line in remarks for place in places_in(line)):
        return False
    if search.says_none or results.says_all_passed(remarks):
        return True
    return (search.is_review or len(remarks) <= 3) and any(map(results.says_no_findings, remarks))


def _warnings(name: str, search: FindingSearch, found: int) -> Iterator[str]:
    totals = results.stated_totals(search.remarks)
    if totals and found not in totals and found != sum(totals):
        yield f"{name} says that it has {count(totals[0], 'finding')}, but {found:,} could be read in it."
    if partial := sum(check.result is RowResult.UNCLEAR for _, check in search.checks):
        yield f"{name} marks {count(partial, 'row')} as partial or unverified. Such a row is no finding."
    for text in search.unread[:3]:
        yield f"{name} has text among its findings that was not read as one: “{excerpt(text)}”"
