"""A pull request's states, and how its branch and its text name the tasks that it does."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import filterfalse

from plans.domain.ids import TASK_ID
from plans.text.markdown import CODE_SPAN, prose_and_code


class PullState(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


class Verdict(StrEnum):
    """What a review says."""

    CHANGES = "changes"
    COMMENT = "comment"
    APPROVED = "approved"
    WITHDRAWN = "withdrawn"


_ID = rf"(?<![a-z0-9.])(?:{TASK_ID.pattern})(?![a-z0-9]|\.[0-9])"
_IN_BRANCH = re.compile(_ID, re.IGNORECASE)
_BUILDERS_BRANCH = re.compile(r"planner-(?:tasks|tries)/(?P<slug>[^/]+)/")
_REVERTS_BRANCH = re.compile(r"(?:^|/)revert[-_/]", re.IGNORECASE)
_MENTION = re.compile(rf"#?(?:(?P<slug>[\w-]{{1,80}})/)?(?P<id>{_ID})", re.IGNORECASE)
_VERB = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)"
_KEYWORD = re.compile(rf"{_VERB}(?::\s*|\s+)(?:tasks?\s+)?", re.IGNORECASE)
_LIST_HEADING = re.compile(rf"[#\s]*{_VERB}:?\s*", re.IGNORECASE)
_BULLET = re.compile(r"\s*(?:[-*+]|[0-9]{1,3}[.)])\s+(?:\[[xX]\]\s+)?")
_AND = re.compile(r",? +and +| *[,&] *", re.IGNORECASE)
_DENIAL = re.compile(
    r"(?:not|n['\u2019]t|\bnever|\bpart(?:ial)?ly|\be\.g\.|\bexample|\brevert|\[ \])[:,]? (?:yet |\w+ly )?\Z",
    re.IGNORECASE,
)
_QUOTED_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(blockquote|pre|code)>.*?(?:</\1>|\Z)", re.DOTALL)
_QUOTED_LINE = re.compile(r"\s*>|(?: {4}|\t)\s*[^-*+\s]")
_QUOTED_WORDS = re.compile(rf'{CODE_SPAN.pattern}|"[^"]*"|“[^“”]*”|~~[^~]*~~')
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\[]*\)")


def branch_for(slug: str, task_id: str) -> str:
    """The branch on which `planner build` offers a task's work."""
    return f"planner-tasks/{slug}/{task_id}"


def is_builders_branch(branch: str, slug: str, task_id: str) -> bool:
    return branch.startswith(branch_for(slug, "")) and task_id in named_tasks(slug, branch)


def named_tasks(slug: str, branch: str, *texts: str) -> dict[str, bool]:
    """The ids that a pull request names for this project, each with whether it names the project too.

    Projects that share a repository have the same ids, so `refunds/P1.2.3` says whose task is meant.
    """
    builders = _BUILDERS_BRANCH.match(branch)
    home = builders["slug"] if builders else None
    # A forge names the branch of a revert after the one that it takes back.
    in_branch = "" if _REVERTS_BRANCH.search(branch) and not builders else branch
    mentions = [(home, found[0]) for found in _IN_BRANCH.finditer(in_branch)]
    mentions += [(found["slug"] or home, found["id"]) for text in texts for found in _closed_in(text)]
    named: dict[str, bool] = {}
    for project, id_ in mentions:
        if project is None or project.lower() == slug:
            named[id_.upper()] = named.get(id_.upper(), False) or project is not None
    return named


def _closed_in(text: str) -> Iterator[re.Match[str]]:
    """The ids after each keyword, and those that begin the items of a list under a keyword."""
    is_listing = False
    for line in filter(str.strip, _own_lines(text)):
        item = _BULLET.match(line) if is_listing else None
        is_listing = bool(item or _LIST_HEADING.fullmatch(line))
        for gap in [item, *filterfalse(_is_denied, _KEYWORD.finditer(line))]:
            yield from _ids_after(gap)


def _ids_after(gap: re.Match[str] | None) -> Iterator[re.Match[str]]:
    while gap and (mention := _MENTION.match(gap.string, gap.end())):
        yield mention
        gap = _AND.match(gap.string, mention.end())


def _is_denied(keyword: re.Match[str]) -> bool:
    """As in "does not yet close", "partly fixes", or after a box that is not ticked."""
    return bool(_DENIAL.search(keyword.string, max(keyword.start() - 30, 0), keyword.start()))


def _own_lines(text: str) -> Iterator[str]:
    """Quotations, code and a template's hints are not the author's own words. An id alone may be set as code."""

    def unquoted(found: re.Match[str]) -> str:
        return found[1] if _MENTION.fullmatch(found[1] or "") else "`"

    for line in prose_and_code(_QUOTED_HTML.sub("", text)):
        if isinstance(line, str) and not _QUOTED_LINE.match(line):
            yield _LINK.sub(r"\1", _QUOTED_WORDS.sub(unquoted, line)).replace("**", "")
