"""Turns the bytes of an uploaded file into text that a database can hold, or says why it cannot."""

import re
from contextlib import suppress

from plans.errors import BadInput

COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
"""A terminal's colour code, as found in text that was pasted from one."""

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
_SAMPLE = 100_000
"""Enough characters to judge a file by. Counting in all of a large one takes seconds."""
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_NOT_ASCII_RUN = re.compile(r"[^\x00-\x7f]{4,}")

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def decode(name: str, content: bytes) -> str:
    """The file's text, with LF line ends and no byte order mark."""
    for signature, what in _SIGNATURES.items():
        if content.startswith(signature):
            raise BadInput(f"{name} is {what}, not text. Export what it says as Markdown or plain text.")
    text = _text(name, content)
    if "\0" in text or len(_CONTROL.findall(text[:_SAMPLE])) > 1 + min(len(text), _SAMPLE) // 50:
        raise _binary(name)
    text = text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise BadInput(f"{name} is empty. Check that it was saved, and give it again.")
    return text


def storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def marked(text: str) -> str:
    """Replaces the characters that a database cannot hold. Use it where the text cannot be refused."""
    return _UNSTORABLE.sub("\ufffd", text)


def _text(name: str, content: bytes) -> str:
    # Valid UTF-8 is never left to a guess. Zero bytes are valid in it, but are a sign of UTF-16.
    if b"\0" not in content:
        with suppress(UnicodeDecodeError):
            return content.decode()
    import chardet  # Few files need it, and every command would wait for the import.

    guess = chardet.detect(
        content, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, compat_names=False
    )
    if not guess["encoding"]:
        raise _binary(name)
    # A few accents in English text fit many encodings equally well, and this one is by far the most usual.
    encoding = guess["encoding"] if guess["confidence"] >= chardet.MINIMUM_THRESHOLD else "cp1252"
    try:
        if not encoding.startswith("utf"):
            _refuse_garbled(name, content, encoding)
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        if not error.encoding.startswith("utf"):
            raise _unknown_encoding(name) from None
        line = error.object[: error.start].decode(error.encoding, errors="replace").count("\n") + 1
        raise BadInput(
            f"{name} has bytes at line {line} that are not {error.encoding.upper()}. Save it again as UTF-8."
        ) from None


def _refuse_garbled(name: str, content: bytes, encoding: str) -> None:
    """Nearly any bytes pass for an older encoding: damaged UTF-8 does, and so does text in another script."""
    try:
        content.decode()
    except UnicodeDecodeError as error:
        sample = content[max(error.start - _SAMPLE, 0) : error.start + _SAMPLE]
        as_utf8, text = sample.decode(errors="replace"), sample.decode(encoding, errors="replace")
        if len(_NOT_ASCII.findall(as_utf8)) > 2 * as_utf8.count("\ufffd"):
            raise
        in_runs = sum(map(len, _NOT_ASCII_RUN.findall(text)))
        if encoding == "cp1252" and 2 * in_runs > len(_NOT_ASCII.findall(text)):
            raise _unknown_encoding(name) from None


def _unknown_encoding(name: str) -> BadInput:
    return BadInput(f"{name} is not in UTF-8, and its encoding could not be recognised. Save it as UTF-8.")


def _binary(name: str) -> BadInput:
    return BadInput(f"{name} is a binary file, not text. Export what it says as Markdown or plain text.")
