"""The errors for a design that is past one of the limits."""

from collections.abc import Sequence

from plans.domain.design import Document
from plans.errors import TooLarge
from plans.limits import MB, Limits

_BYTES_FOR_AN_ELEMENT = 32
_FEW_ELEMENTS = 100_000


def check_file_size(name: str, size: int, limits: Limits) -> None:
    if size > limits.file_bytes:
        raise TooLarge(
            f"{name} is too large: the limit for a file is {_amount(limits.file_bytes)}. "
            f"Split it, or raise {limits.variable('file_bytes')}."
        )


def check_design_size(documents: Sequence[Document], limits: Limits) -> None:
    if len(documents) > limits.documents:
        raise TooLarge(
            f"{documents[limits.documents].name} takes the design past the limit of {limits.documents} "
            f"documents. Leave some out, or raise {limits.variable('documents')}."
        )
    size = 0
    for document in documents:
        size += len(document.text.encode())
        check_text_size(document.name, size, limits)


def check_text_size(name: str, size: int, limits: Limits) -> None:
    if size > limits.design_bytes:
        raise TooLarge(
            f"{name} makes the design too large: the limit is {_amount(limits.design_bytes)} "
            f"of text. Plan it in parts, or raise {limits.variable('design_bytes')}."
        )


def check_element_count(name: str, elements: int, limits: Limits) -> None:
    """Limits the tags in XML or HTML, since each costs hundreds of bytes once parsed, however short it is."""
    if elements > max(limits.file_bytes // _BYTES_FOR_AN_ELEMENT, _FEW_ELEMENTS):
        raise TooLarge(
            f"{name} has far more markup than a design needs, as a zip bomb does. "
            f"Split it, or raise {limits.variable('file_bytes')}."
        )


def too_deep(name: str, limits: Limits, what: str = "lists or quotes") -> TooLarge:
    return TooLarge(
        f"{name} nests {what} too deeply: the limit is {limits.nesting} levels. "
        f"Flatten them, or raise {limits.variable('nesting')}."
    )


def _amount(size: int) -> str:
    return f"{size:,} bytes" if size % MB else f"{size // MB} MB"
