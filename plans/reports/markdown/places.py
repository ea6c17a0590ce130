"""Finds the file and the lines that a piece of a review points to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plans.domain.paths import paths_in
from plans.reports.checkout import is_absolute, relative

_RANGE = (
    r"(?P<line>\d{1,9})(?::\d+)?(?:\s?(?:[-\u2013]|\.\.)\s?L?(?P<end>\d{1,9})|—(?P<dashed>\d{1,9}))?(?!\d)"
)
_NAME = r"[^\s`*\"'“”<>|,;:#()\[\]—\u3000-\u9fff\uff00-\uffef]"
_PATH = re.compile(
    rf"(?:(?<=`){_NAME}*/[\w -]+ |https://|file://|\b[A-Za-z]:(?=[\\/]))?"
    rf"(?>{_NAME}|(?<=/)(?:\[+[\w.-]+\]+|\([\w-]+\)(?=/)))++"
)
_LINES_AFTER = re.compile(
    rf"[`*]*(?::\s?(?=\d+\b(?! [a-z]))|:L?|#L|\((?=\d+,\d)|[\s,:(`*\u2013—-]{{1,5}}(?:(?:at|on"
    rf"|around) )?(?:[Ll]ines?[:*]*\s?~?|L)){_RANGE}"
)
_LINES = re.compile(rf"(?:\b[Ll]ines?[:*]*\s?~?|\bL|\A\W*`(?=[\d-]+`)){_RANGE}")
_LINES_BEFORE = re.compile(rf"\b[Ll]ines? {_RANGE}\)? (?:in|of) [`*]*\Z")
_LINK = re.compile(r"\[([^\[\]]{1,300})\]\(<?([^()\s]{1,500}?)>?\)")
_HOST = re.compile(r"(?:[\w-]+\.)+(?:com|org|net|io|dev|local)")


class CitedPlace(NamedTuple):
    file: str | None = None
    line: int | None = None
    end_line: int | None = None


def places_in(text: str) -> Iterator[CitedPlace]:
    yield from (place for place, _, _ in _spans(_LINK.sub(_linked, text)))


def lines_in(text: str) -> CitedPlace:
    """Lines that are given with no file, which a heading above may name."""
    return _place(None, _LINES.search(text))


def leading_place(text: str) -> CitedPlace | None:
    place, start, _ = next(_spans(text := _LINK.sub(_linked, text[:600])), (None, 0, 0))
    return None if any(char.isalnum() for char in text[:start]) else place


def without_places(text: str) -> str:
    """A place that stands apart, before or after a title, is not part of it."""
    text = re.sub(
        r"\A`[\d-]+`:|\A\W*[Ll]ines? \d+(?:[-\u2013]\d+)?\W*[:\u2013—-]", "", _LINK.sub(_linked, text)
    )
    text = re.sub(r"\A(?:`[^`\s]+:[\d-]+`(?:,| and) )+(?=`)", "", text)
    for place, start, end in reversed(list(_spans(text))):
        before, after = text[:start], text[end:]
        is_first = not re.search(r"\w", before) and (
            place.line or re.match(r"[`*\s]*(?:[:\u2013—-]|\Z)", after)
        )
        is_last = not re.search(r"\w", after) and re.search(
            r"(?:[(\[:\u2013—@-]|\bin|\bat)[\s`*]*\Z", before[-9:]
        )
        if is_first:
            after = re.sub(r"\A[`)\]]*", "", after)
            text = "**" * (before.count("**") % 2) + after
        elif is_last:
            text = re.sub(r"(?:[(\[:\u2013—@-]|\bin|\bat)[\s`*]*\Z", "", before)
    return text


def _linked(link: re.Match[str]) -> str:
    """The label is often the short name, and the target the whole path or the line."""
    label, target = (next(_spans(part), (CitedPlace(), 0, 0))[0] for part in link.groups())
    if not target.file:
        return link[1]
    file = label.file if label.file and is_absolute(target.file) else target.file
    _, line, end = label if label.line else target
    place = f"`{file}{f':{line}' if line else ''}{f'-{end}' if end else ''}`"
    return place if label.file else f"{link[1]} ({place})"


def _spans(text: str) -> Iterator[tuple[CitedPlace, int, int]]:
    for match in _PATH.finditer(text):
        written = match[0].rstrip(".!?")
        if "." not in written and "/" not in written and "file" not in written:
            continue
        end = match.start() + len(written)
        after = _LINES_AFTER.match(text, end)
        if _is_file(file := relative(written), has_line=bool(after and text[end] in ":#")):
            lines = after or _LINES_BEFORE.search(text[max(0, match.start() - 40) : match.start()])
            yield _place(file, lines), match.start(), after.end() if after else end


def _is_file(path: str, *, has_line: bool) -> bool:
    """Whether the text is a file's path. An unknown suffix is accepted if a line number follows."""
    name = path.rpartition("/")[2]
    if "//" in path or _HOST.fullmatch(name):
        return False
    if has_line and (re.search(r"\.[A-Za-z]\w{0,9}\Z", name) or ("/" in path and name[:1].isalpha())):
        return True
    return bool(paths_in(f"folder/{name}" if is_absolute(path) or ".." in path else path))


def _place(file: str | None, lines: re.Match[str] | None) -> CitedPlace:
    end = lines and (lines["end"] or lines["dashed"])
    return CitedPlace(file, int(lines["line"]) if lines else None, int(end) if end else None)
