"""Makes the ids of a design's elements unique, and makes up those that the design does not give."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from plans.domain.design import Element
from plans.text.words import subjects

SHORTEST_REPEAT = 25
"""Anything shorter, such as "Returns 404", means something else in each place where it stands."""
_FENCE = re.compile(r"```\w*")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[a-z]{3,}")


def generated_id(text: str) -> str:
    """An id made of two words of the text and its hash. Its lower case and underscores tell it from a design's own."""
    words = unicodedata.normalize("NFC", text).split()
    digest = hashlib.sha256(" ".join(words).encode()).hexdigest()[:4]
    opening = unicodedata.normalize("NFKD", _FENCE.sub("", text[:200])).lower()
    candidates = _WORD.findall(_ACCENT.sub("", opening))
    telling = (word[:12] for word in candidates if subjects(word))
    return "_".join(filter(None, [next(telling, "text"), next(telling, ""), digest]))


def with_unique_ids(elements: Sequence[Element]) -> tuple[list[Element], list[str]]:
    """The elements with clashes resolved and repeats linked, and a notice for each document with a clash."""
    documents = defaultdict(set)
    for element in elements:
        documents[element.id].add(element.document)
    uses: Counter[str] = Counter()
    originals: dict[tuple[str, str, bool], str] = {}
    repeated: dict[str, dict[str, None]] = defaultdict(dict)
    named = []
    for element in elements:
        shared = element.own_id and len(documents[element.id]) > 1
        name = f"{element.document}:{element.id}" if shared else element.id
        uses[name] += 1
        if uses[name] > 1:
            if element.own_id:
                repeated[element.document][element.id] = None
            name = f"{name}~{uses[name]}"
        words = " ".join(element.text.split())
        original = originals.setdefault((element.id, words, element.needs_work), name)
        repeats = original != name and len(words.encode()) >= SHORTEST_REPEAT
        is_as_read = name == element.id and not repeats
        named.append(
            element if is_as_read else replace(element, id=name, same_as=original if repeats else None)
        )
    return named, [
        f"{document} defines {', '.join(ids)} more than once. Each is kept, the later ones with "
        "~2, ~3 and so on after the id. Give them ids of their own."
        for document, ids in repeated.items()
    ]
