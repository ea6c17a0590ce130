"""The layer that work belongs to. Lower layers are built first."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from plans.domain.design import Element, Kind
from plans.planning.builtin.code import functions_in, resource_in, types_in
from plans.planning.builtin.prose import name_in
from plans.planning.builtin.vocabulary import says, words


class Layer(IntEnum):
    DATA = 1
    LOGIC = 2
    INTERFACE = 3
    SCREEN = 4
    QUALITY = 5
    DOCS = 6
    ROLLOUT = 7

    @property
    def word(self) -> str:
        return self.name.lower()


_NAMED = (Layer.DATA, Layer.LOGIC, Layer.INTERFACE, Layer.SCREEN, Layer.DOCS)
_BY_KIND = {Kind.TABLE: Layer.DATA, Kind.CONFIG: Layer.DATA, Kind.ENDPOINT: Layer.INTERFACE}


def layer_of(path: Sequence[str], elements: Sequence[Element], files: Sequence[str] = ()) -> Layer:
    """Goes by the name, then the files, then the headings above, then what the passages say."""
    names = [name_in(heading) for heading in reversed(path)]
    found = [layer for text in (*names[:1], *files[:1], *names[1:]) if (layer := layer_named(text))]
    # A store, a client or a provider of the front end is built with it, and only its types come first.
    is_front = Layer.SCREEN in found or says("front_end", *files[:1])
    if found and found[0] is not Layer.DATA and is_front:
        return Layer.SCREEN
    if names and names[0].endswith("Table") and all(map(_is_shown, elements)):
        return Layer.SCREEN
    if not found and types_in(elements) and not functions_in(elements) and not says("part", *names[:1]):
        return Layer.DATA
    return found[0] if found else Counter(map(layer_told, elements)).most_common(1)[0][0]


def _is_shown(element: Element) -> bool:
    """Tells a table on a screen from one in the database."""
    return element.kind is not Kind.TABLE and (says("shows", element.text) or "Props" in element.text)


@lru_cache(maxsize=32_768)
def layer_named(name: str) -> Layer | None:
    """The last telling word decides, since it is the head of the phrase: a "model picker" is no model."""
    if says("finite", name):
        return None
    if resource_in(name):
        return Layer.INTERFACE
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    found = [(match.end(), layer) for layer in _NAMED for match in words(layer.word).finditer(spaced)]
    if not found:
        return None
    end, layer = max(found)
    is_qualifier = layer is Layer.DATA and re.match(r" [A-Za-z]", words("changed").sub("", spaced[end:]))
    return None if is_qualifier and not says("facet", spaced[end:]) else layer


def layer_told(element: Element) -> Layer:
    if element.kind in _BY_KIND:
        return _BY_KIND[element.kind]
    # One such word settles a requirement, but a longer passage may use one in passing.
    least = 1 if element.own_id else 1 + len(element.text) // 60
    return Layer.SCREEN if len(words("shows").findall(element.text)) >= least else Layer.LOGIC
