"""The links that a design draws itself, between a part and the requirements that it serves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from plans.domain.design import Element
from plans.planning.builtin.clauses import doer_in
from plans.planning.builtin.prose import bare, plain, read, squeezed
from plans.planning.builtin.vocabulary import says, words
from plans.planning.builtin.work import Work

_ID = re.compile(r"(?<![\w.-])[A-Z]{1,6}[-_]?\d+(?:\.\d+)*[a-z]?", re.ASCII)
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NUMBERS = re.compile(r"[\s:：|*_]*((?:\d[\d.]*[\s,、]*)+)")


def citations(parts: Sequence[Work], elements: Sequence[Element]) -> Mapping[str, Sequence[Work]]:
    """For each requirement's id, the parts that cite it or share a row of a table with it."""
    meant = defaultdict(list)
    for element in elements:
        if element.own_id:
            for label in {element.id, element.id.rpartition(".")[0]}:
                meant[label].append(element.id)
    by_name = {squeezed(bare(name)): part for part in parts if not part.extends for name in part.names}
    cited: dict[str, dict[Work, None]] = defaultdict(dict)
    for label, part in (*_in_parts(parts), *_in_tables(by_name, elements)):
        for element_id in meant.get(label, ()):
            cited[element_id][part] = None
    # "THE Offer_Engine SHALL" says who does it, which settles it where nothing cites the requirement.
    for element in elements:
        if element.own_id and (doer := by_name.get(squeezed(doer_in(element.text)))):
            cited.setdefault(element.id, {doer: None})
    return {element_id: list(found) for element_id, found in cited.items()}


def _in_parts(parts: Sequence[Work]) -> Iterator[tuple[str, Work]]:
    for part in parts:
        for element in (*part.elements, *part.notes):
            yield from ((label, part) for label in _labels(element.text))


def _labels(text: str) -> list[str]:
    """Ids with letters count anywhere, and bare numbers only after the word "requirement"."""
    lists = (_NUMBERS.match(text, word.end()) for word in words("requirement").finditer(text))
    return [*_ID.findall(text), *(number for found in lists if found for number in _NUMBER.findall(found[1]))]


def _in_tables(by_name: Mapping[str, Work], elements: Sequence[Element]) -> Iterator[tuple[str, Work]]:
    for element in elements:
        if "|" not in element.text or not says("requirement", element.text, *element.section[-1:]):
            continue
        for line in read(element.text).lines:
            cells = [plain(cell) for cell in line.split("|")]
            names = (squeezed(name) for cell in cells for name in re.split("[,、]", cell))
            served = [by_name[name] for name in names if name and name in by_name]
            numbers = (
                number for cell in cells if _NUMBERS.fullmatch(cell) for number in _NUMBER.findall(cell)
            )
            yield from ((label, part) for label in (*_labels(line), *numbers) for part in served)
