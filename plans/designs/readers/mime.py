"""A web page that is packed as a MIME message: an .mht file, or the .doc that Confluence exports."""

import re
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect

from plans.designs.readers import html
from plans.designs.readers.prose import Conversion
from plans.designs.sizes import check_element_count
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from plans.text.decoding import decode

_OTHER_WORD_FORMATS = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"{\\rtf")
_CONTAINER = re.compile(r"^content-type:\s*(?:multipart|message)/", re.IGNORECASE | re.MULTILINE)
# The parser tries every line against the boundary of each container that it is in.
_MOST_CONTAINERS = 5


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    if content.startswith(_OTHER_WORD_FORMATS):
        raise BadInput(f"{name} is in a format of Word's that is unsupported by this name. Save it as .docx.")
    text = decode(name, content).lstrip()
    check_element_count(name, text.count("\n"), limits)
    if text.count("\n--") > limits.archive_entries:
        raise TooLarge(
            f"{name} holds more than {limits.archive_entries:,} parts. "
            f"Leave some out, or raise {limits.variable('archive_entries')}."
        )
    if len(_CONTAINER.findall(text)) > _MOST_CONTAINERS:
        raise TooLarge(
            f"{name} nests messages too deeply for a saved page. Export it again, as .docx or HTML."
        )
    message = message_from_bytes(text.encode())
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        raise BadInput(f"{name} is damaged: it stops before its end. Export it again.")
    pages = [
        part.get_payload(decode=True) for part in message.walk() if part.get_content_type() == "text/html"
    ]
    if not pages or not isinstance(pages[0], bytes):
        raise BadInput(f"{name} is not a page as Confluence or a browser exports it. Save it as .docx.")
    # Any further page is a frame of the first, which counts it among what was left out.
    return html.read(name, pages[0], limits)
