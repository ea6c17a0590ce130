"""Which headings say what a passage is about, and which only divide up the thing above them."""

import re
from collections import defaultdict
from functools import lru_cache

from plans.domain.design import Design, Element
from plans.domain.paths import paths_in
from plans.planning.builtin.code import IDENTIFIER, resource_in
from plans.planning.builtin.files import folder_in
from plans.planning.builtin.prose import bare, labelled, name_in, plain, read
from plans.planning.builtin.vocabulary import only, says, words

Path = tuple[str, ...]

_BOLD_LINE = re.compile(r"^\*\*([^*\n]+)\*\*[:：]?[ \t]*$", re.MULTILINE)
_NAMED_ITEM = re.compile(
    r"(?:[-*+]|\d+[.)])\s+(?:\*\*[^*\n]{3,50}\*\*.{60}|[^\n]{3,50}\n\s+[-*+] )", re.DOTALL
)


class Outline:
    def __init__(self, design: Design) -> None:
        tops: dict[str, set[str]] = defaultdict(set)
        for element in design.elements:
            tops[element.document].update(element.section[:1])
        self._titled = {document for document, found in tops.items() if len(found) == 1}
        self._labels = {
            (document.name, name_in(label))
            for document in design.documents
            for label in _BOLD_LINE.findall(document.text)
        }

    def headings(self, element: Element) -> Path:
        """Without a heading that stands above the whole document, which says nothing of any one passage."""
        return element.section[1:] if element.document in self._titled else element.section

    def topic_path(self, element: Element, previous: Path) -> Path:
        """`previous` is that of the passage before."""
        headings = self.headings(element)
        if element.own_id:
            return _without_facets(headings)
        real = headings
        while len(real) > 1 and (element.document, name_in(real[-1])) in self._labels:
            real = real[:-1]
        if path := _down_to_part(real) or _down_to_part(headings):
            return path
        # Bold labels do not nest, so "Features" after the label of a part is still about that part.
        is_facet = real != headings and only("facet", name_in(headings[-1]))
        if is_facet and previous[:-1] == real and names_a_part(previous[-1]):
            return previous
        path = _without_facets(real)
        return (*path, item) if (item := _item_name(element, path)) else path


@lru_cache(maxsize=32_768)
def names_a_part(heading: str) -> bool:
    """Whether a heading is the name of one piece of code: `OrderService`, Payment Worker, api/orders.py."""
    name = bare(name_in(heading))
    if only("facet", name) or says("finite", name) or only("data_section", name):
        return False
    is_code = (
        name.startswith("`")
        or IDENTIFIER.match(name)
        or paths_in(name)
        or folder_in(name)
        or resource_in(name)
    )
    last = name.split()[-1]
    return bool(is_code) or (last != name and only("part", last) and not last.endswith("s"))


def is_numbered_requirement(heading: str) -> bool:
    return bool(re.search(r"\d", heading)) and only("requirement", heading)


def _down_to_part(headings: Path) -> Path:
    depths = [depth for depth, heading in enumerate(headings, 1) if names_a_part(heading)]
    return headings[: max(depths, default=0)]


@lru_cache(maxsize=32_768)
def _without_facets(headings: Path) -> Path:
    while len(headings) > 1 and not is_numbered_requirement(headings[-1]):
        parent, name = map(name_in, headings[-2:])
        is_case = words("case").match(name) and not only("vague", parent)
        if not is_case and not only("vague" if only("vague", parent) else "facet", name):
            break
        headings = headings[:-1]
    return headings


def _item_name(element: Element, path: Path) -> str:
    """In a list of features or a roadmap, an item with a name and details of its own is as good as a section."""
    lists_work = not path or only("vague", name_in(path[-1])) or words("milestone").match(path[-1])
    if (
        not lists_work
        or not _NAMED_ITEM.match(element.text)
        or not (statements := read(element.text).statements)
    ):
        return ""
    names = {statement.lead or labelled(statement.text)[0] for statement in statements}
    return plain(names.pop()) if len(names) == 1 else ""
