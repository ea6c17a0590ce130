"""Files that are kept as they are written: Markdown, plain text and source code."""

from plans.domain.limits import Limits
from plans.formats.decoding import decode
from plans.formats.documents.readers.conversion import Conversion


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    return Conversion(decode(name, content))
