"""Whether a passage bears out a contract that a model read in it."""

import re

from plans.domain.contract_routes import plain_path
from plans.domain.contracts import Source
from plans.domain.design import Element

_PATH = re.compile(r"(?<![A-Za-z0-9_/:.])/[\w./:~$@{}<>\[\]-]*", re.ASCII)


def source_in(element: Element) -> Source:
    return Source(element=element.id, document=element.document, lines=element.lines, by_model=True)


def names(element: Element, word: str) -> bool:
    """As a whole word outside any path, in the passage or the heading above it."""
    return bool(
        word and re.search(rf"(?<![\w/]){re.escape(word)}(?!\w)", _text(element), re.IGNORECASE | re.ASCII)
    )


def states_path(element: Element, path: str) -> bool:
    """As a path of its own: not as part of a longer one, or of another system's address."""
    return plain_path(path) in map(plain_path, _PATH.findall(_text(element)))


def _text(element: Element) -> str:
    return "\n".join([*element.section[-1:], element.text])
