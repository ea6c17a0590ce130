"""The XML parts of a .docx file, and the styles that they define."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.formats.archives import Archive
from plans.formats.documents.sizes import check_element_count, too_deep

_LONGEST_INHERITANCE = 20


class Package:
    def __init__(self, name: str, content: bytes, limits: Limits) -> None:
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise BadInput(
                f"{name} is protected by a password, or is in Word's old format. "
                "Save it as a .docx with no password."
            )
        self.name, self._limits = name, limits
        self._archive = Archive(name, content, limits)

    def part(self, pattern: str) -> Element:
        """The first part under word/ whose name matches, without namespaces. Empty if there is none."""
        for entry in self._archive.entries:
            if re.fullmatch(f"word/{pattern}", entry.path):
                return self._parsed(self._archive.read(entry))
        return Element("none")

    def _parsed(self, xml: bytes) -> Element:
        check_element_count(self.name, xml.count(b"<") - xml.count(b"</"), self._limits)
        depth = 0
        element = Element("none")
        try:
            for event, element in iterparse(io.BytesIO(xml), ("start", "end"), forbid_dtd=True):
                depth += 1 if event == "start" else -1
                if depth > self._limits.nesting:
                    raise too_deep(self.name, self._limits, "XML elements")
                if event == "end":
                    element.tag = element.tag.rpartition("}")[2]
                    element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        except DefusedXmlException:
            raise BadInput(
                f"{self.name} declares XML entities, which Word never does. Save it again."
            ) from None
        except (ParseError, LookupError, ValueError) as error:
            raise BadInput(f"{self.name} is damaged: {error}. Open it in Word and save it again.") from None
        return element


class Styles:
    def __init__(self, part: Element) -> None:
        self._styles = {style.get("styleId"): style for style in part.findall("style")}

    def inherited(self, style_id: str | None) -> Iterator[Element]:
        """The style, and then those that it is based on."""
        for _ in range(_LONGEST_INHERITANCE):
            if style_id is None or (style := self._styles.get(style_id)) is None:
                return
            yield style
            style_id = value(style, "basedOn")


def value(element: Element, path: str) -> str | None:
    """The setting at a path. One that is merely present, as <b/> is, is "1"."""
    found = element.find(path)
    return None if found is None else found.get("val", "1")


def first_value(elements: list[Element], path: str) -> str | None:
    return next((found for element in elements if (found := value(element, path)) is not None), None)
