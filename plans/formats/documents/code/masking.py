"""Blanks out comments and strings, so that what is left of some code can be searched for its structure."""

import re

from plans.domain.design import Document
from plans.domain.limits import Limits
from plans.formats.documents.sizes import too_deep


def masked(text: str, pattern: re.Pattern[str]) -> str:
    """Every character keeps its place. The group `comment` becomes spaces, `string` marks, and the rest stays."""

    def mask(match: re.Match[str]) -> str:
        if match["comment"]:
            return re.sub(r"[^\n]", " ", match[0])
        return "'" * len(match[0]) if match["string"] else match[0]

    return pattern.sub(mask, text)


def check_depth(document: Document, code: str, limits: Limits) -> None:
    depth = 0
    for bracket in re.finditer(r"[][(){}]", code):
        depth = depth + 1 if bracket[0] in "[({" else max(depth - 1, 0)
        if depth > limits.nesting:
            raise too_deep(document.name, limits, "brackets")
