"""A pull request's states, and how its branch and its text name the tasks that it does."""

import re
from enum import StrEnum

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
_MENTION = re.compile(rf"(?:(?P<slug>[\w-]{{1,80}})/)?(?P<id>{_ID})", re.IGNORECASE)
_KEYWORD = re.compile(r"(?<!not )(?<!n't )\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +", re.IGNORECASE)
_AND = re.compile(r",? +and +| *[,&] *", re.IGNORECASE)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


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
    in_branch = "" if branch.startswith("revert-") else branch
    mentions = [(home, found[0]) for found in _IN_BRANCH.finditer(in_branch)]
    mentions += [(project or home, id_) for text in texts for project, id_ in _closed_in(text)]
    named: dict[str, bool] = {}
    for project, id_ in mentions:
        if project is None or project.lower() == slug:
            named[id_.upper()] = named.get(id_.upper(), False) or project is not None
    return named


def _closed_in(text: str) -> list[tuple[str | None, str]]:
    """Quotations, code and a template's hidden hints are not the author's own words."""
    found = []
    for line in prose_and_code(_HTML_COMMENT.sub("", text)):
        if isinstance(line, str) and not line.lstrip().startswith(">"):
            words = CODE_SPAN.sub("`", line).replace("**", "")
            for keyword in _KEYWORD.finditer(words):
                gap: re.Match[str] | None = keyword
                while gap and (mention := _MENTION.match(words, gap.end())):
                    found.append((mention["slug"], mention["id"]))
                    gap = _AND.match(words, mention.end())
    return found
