"""Turns the bytes of an uploaded file into text, or says why they are none."""

import codecs
import re

from plans.domain.errors import BadInput

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"{\\rtf": "a rich text document",
    b"\x1f\x8b": "a compressed archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF87a": "an image",
    b"GIF89a": "an image",
}
# Tabs, form feeds and the escapes that colour a log are at home in text.
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
# Pages that claim ISO-8859-1 are in Windows-1252, which needs no claim.
_NATIONAL = re.compile(
    r"windows-\d+|iso-8859-(?!1$)\d+|shift[_-]jis|euc-\w+|gb\w+|big5|koi8-\w|ks_c_5601-1987", re.IGNORECASE
)
_SAMPLE = 100_000
"""Enough characters to judge a file by. Counting in all of a large one takes seconds."""
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_NOT_ASCII_RUN = re.compile(r"[^\x00-\x7f]{4,}")


def decode(name: str, content: bytes, *, declared: str | None = None) -> str:
    """The file's text, with LF line ends and no byte order mark. `declared` is the encoding that it claims."""
    for signature, what in _SIGNATURES.items():
        if content.startswith(signature):
            raise BadInput(f"{name} is {what}, not text. Export what it says as Markdown or plain text.")
    encoding = _marked_encoding(content) or _unmarked_utf16(content) or _believed(declared, content)
    text = _decode_as(name, content, encoding) if encoding else _decode_unmarked(name, content)
    if _is_binary(text):
        raise _binary(name)
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise BadInput(f"{name} is empty. Check that it was saved, and give it again.")
    return text


def _marked_encoding(content: bytes) -> str | None:
    return next((encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None)


def _unmarked_utf16(content: bytes) -> str | None:
    """In any script, spaces and line ends put their zero bytes on one side of each pair."""
    if len(content) % 2 or b"\0" not in content:
        return None
    for encoding in ("utf-16-le", "utf-16-be"):
        text = content[:8192].decode(encoding, errors="ignore")
        spaces = text.count(" ") + text.count("\n") + text.count("\r")
        swapped = text.count("\u2000") + text.count("\u0a00") + text.count("\u0d00")
        if text.isascii() or (spaces > swapped and spaces * 200 > len(text)):
            return encoding
    return None


def _believed(declared: str | None, content: bytes) -> str | None:
    """A claim often outlives a change of encoding, so it counts only for bytes that fit it and are not UTF-8."""
    if not declared or not _NATIONAL.fullmatch(declared) or _fits(content, "utf-8"):
        return None
    return declared if _fits(content, declared) else None


def _fits(content: bytes, encoding: str) -> bool:
    try:
        content.decode(encoding)
    except (UnicodeError, LookupError):
        return False
    return True


def _decode_as(name: str, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        raise _damaged(name, error) from None


def _decode_unmarked(name: str, content: bytes) -> str:
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError as error:
        _check_windows_1252(name, content[max(error.start - _SAMPLE, 0) : error.start + _SAMPLE], error)
    if "\ufffd" in (text := content.decode("cp1252", errors="replace")):
        raise _unknown_encoding(name)
    return text


def _check_windows_1252(name: str, sample: bytes, as_utf8: UnicodeDecodeError) -> None:
    """Nearly any bytes pass for it, so rule out what would come through garbled."""
    text, salvaged = sample.decode("cp1252", errors="replace"), sample.decode("utf-8", errors="replace")
    if _is_binary(text):
        raise _binary(name) from None
    if len(_NOT_ASCII.findall(salvaged)) > 2 * salvaged.count("\ufffd"):
        raise _damaged(name, as_utf8) from None
    if 2 * sum(map(len, _NOT_ASCII_RUN.findall(text))) > len(_NOT_ASCII.findall(text)):
        raise _unknown_encoding(name) from None


def _is_binary(text: str) -> bool:
    sample = text[:_SAMPLE]
    return "\0" in text or len(_CONTROL.findall(sample)) > 1 + len(sample) // 50


def _unknown_encoding(name: str) -> BadInput:
    return BadInput(f"{name} is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


def _binary(name: str) -> BadInput:
    return BadInput(f"{name} is a binary file, not text. Export what it says as Markdown or plain text.")


def _damaged(name: str, error: UnicodeDecodeError) -> BadInput:
    line = error.object[: error.start].decode(error.encoding, errors="replace").count("\n") + 1
    return BadInput(
        f"{name} has bytes at line {line} that are not {error.encoding.upper()}. Save it again as UTF-8."
    )
