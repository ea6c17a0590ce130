"""Files that are kept as they are written: Markdown, plain text and source code."""

import re
from collections import Counter

from plans.designs.readers.prose import Conversion, left_out
from plans.domain.design import Document
from plans.limits import Limits
from plans.text.decoding import decode

_DATA = r"data:image/[\w.+-]{1,30}[;,]"
_DEFINITION = re.compile(rf"^ {{0,3}}\[([^\[\]\n]{{1,200}})\]:\s?<?{_DATA}.*", re.MULTILINE)
_REFERENCE = re.compile(r"!\[([^\[\]\n]*)\]\[([^\[\]\n]*)\]")
_IN_PLACE = re.compile(rf"!\[([^\[\]\n]*)\]\(<?{_DATA}[^()\n]*\)|<img\b(?=[^<>\n]{{0,500}}{_DATA})[^<>\n]*>")


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    document = Document(name=name, text=decode(name, content))
    if document.language or "data:image/" not in document.text:
        return Conversion(document.text)
    text, images = _without_images(document.text)
    return Conversion(text, left_out(name, Counter(image=images)))


def _without_images(text: str) -> tuple[str, int]:
    """Google Docs writes a picture's bytes into the Markdown. Its description stays, and so does every line."""

    def described(image: re.Match[str]) -> str:
        return f"![{image[1]}]()" if image[1] else ""

    labels = set(_DEFINITION.findall(text))
    text = _DEFINITION.sub(lambda definition: "\n" * definition[0].count("\n"), text)
    text = _REFERENCE.sub(lambda image: described(image) if image[2] in labels else image[0], text)
    text, in_place = _IN_PLACE.subn(described, text)
    return text, len(labels) + in_place
