"""A table of requirements in a CSV file or an Excel workbook, as a table in Markdown."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from plans.designs.own_ids import defined_by
from plans.designs.readers.prose import Conversion, Paragraph, Part, Run, Style, Table, left_out, markdown
from plans.designs.sizes import check_element_count, check_text_size, too_deep
from plans.designs.topics import Topic, topic_of
from plans.designs.wording import is_normative, is_story
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from plans.text.archives import Archive
from plans.text.decoding import decode

Row = Sequence[Run]

_DELIMITERS = ",;\t|"
_EXCELS_HINT = re.compile(r"\"?sep=(.)\"?\n")
_TOP_ROWS = 30
_COST_OF_A_CELL = 3
"""In elements of markup."""
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    omitted: Counter[str] = Counter()
    is_workbook = name.lower().endswith(".xlsx")
    sheets = _workbook(name, content, limits, omitted) if is_workbook else {"": _csv(name, content, limits)}
    parts: list[Part] = []
    notices = []
    for title, rows in sheets.items():
        if (header := _header_at(rows)) is not None:
            check_element_count(name, _COST_OF_A_CELL * len(rows) * max(map(len, rows)), limits)
            parts += _parts(title, rows[:header], rows[header:])
        elif rows:
            notices.append(f"Left out of {name}: the sheet “{title}”, which lists no requirements.")
    if not parts:
        raise BadInput(
            f"{name} is not a table of requirements. It needs rows under a column headed 'Requirement', "
            "or rows with ids such as FR-1."
        )
    return Conversion(markdown(name, parts), [*notices, *left_out(name, omitted)])


def _header_at(rows: Sequence[Row]) -> int | None:
    """The row that the table starts with, below any title. None for a table of mere data."""
    top = [[cell.text for cell in row if cell.text] for row in rows[:_TOP_ROWS]]
    wide = [at for at, row in enumerate(top) if 2 * len(row) > max(map(len, top))]
    stated = next((at for at in wide if any(map(_states_a_requirement, top[at]))), None)
    named = [at for at in wide if (stated is None or at < stated) and any(map(_names_requirements, top[at]))]
    if named or stated is None:
        return named[0] if named and named[0] < len(rows) - 1 else None
    return max((at for at in wide if at < stated), default=stated)


def _names_requirements(cell: str) -> bool:
    return len(cell.split()) <= 3 and topic_of(cell) in {Topic.REQUIREMENTS, Topic.CRITERIA}


def _states_a_requirement(cell: str) -> bool:
    return bool(defined_by(cell)) or is_story(cell) or (len(cell) > 20 and is_normative(cell))


def _parts(title: str, above: Sequence[Row], rows: Sequence[Row]) -> Iterator[Part]:
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell.text})
    table = [[row[at] if at < len(row) else Run("") for at in used] for row in rows]
    if any(_states_a_requirement(cell.text) for cell in table[0]):
        table.insert(0, [Run("")] * len(used))
    if len(used) == 1:
        yield Paragraph([Run(title or table[0][0].text)], heading=2)
        yield from (Paragraph(row) for row in table[1:])
    else:
        yield Paragraph([Run(title)], heading=2)
        yield Table([[[Paragraph([cell])] for cell in row] for row in table])
    if above:
        yield Paragraph([Run("Notes")], heading=2)
        yield from (Paragraph([Run(" ".join(cell.text for cell in row))]) for row in above)


def _filled(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if any(cell.text for cell in row)]


def _csv(name: str, content: bytes, limits: Limits) -> list[Row]:
    text = decode(name, content)
    check_text_size(name, len(text), limits)
    hint = _EXCELS_HINT.match(text)
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda each: _fit(text, each))
    check_element_count(name, _COST_OF_A_CELL * (text.count(delimiter) + text.count("\n")), limits)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return _filled([Run(cell.strip()) for cell in row] for row in islice(reader, bool(hint), None))
    except csv.Error as error:
        raise BadInput(
            f"{name} is not valid CSV at line {reader.line_num}: {error}. Check its quotation marks."
        ) from None


def _fit(text: str, delimiter: str) -> tuple[bool, int]:
    """Whether the delimiter gives a table, and how many even rows. csv.Sniffer is misled by prose."""
    reader = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True)
    rows = [[Run(cell) for cell in row] for row in islice(reader, _TOP_ROWS)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return _header_at(rows) is not None, max(widths.values(), default=0)


def _workbook(name: str, content: bytes, limits: Limits, omitted: Counter[str]) -> dict[str, list[Row]]:
    import openpyxl  # Slow to load, and a CSV file has no need of it.

    _check_package(name, content, limits, omitted)
    sheets: dict[str, list[Row]] = {}
    cells = size = 0
    try:
        with warnings.catch_warnings(action="ignore"):  # About the features that it would not save again.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state != "visible":
                    omitted["hidden sheet"] += 1
                    continue
                sheet.reset_dimensions()  # Some programs state them wrongly.
                rows = sheets[sheet.title] = []
                for row in sheet.iter_rows():
                    check_element_count(name, cells := cells + _COST_OF_A_CELL * (len(row) + 1), limits)
                    runs = [_run(cell.value, struck=bool(cell.font and cell.font.strike)) for cell in row]
                    check_text_size(name, size := size + sum(len(run.text) for run in runs), limits)
                    rows += _filled([runs])
    except TooLarge:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file.
        raise BadInput(
            f"{name} is damaged, or is no workbook. Open it in Excel and save it as .xlsx."
        ) from None
    return sheets


def _run(value: object, *, struck: bool) -> Run:
    text = "" if value is None else str(value).strip()
    return Run(text.removesuffix(" 00:00:00") if isinstance(value, datetime) else text, Style(struck=struck))


def _check_package(name: str, content: bytes, limits: Limits, omitted: Counter[str]) -> None:
    """openpyxl has no limits, so each part is held to Planner's before openpyxl sees any."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(f"{name} is protected by a password, or is an old .xls. Save it as .xlsx with none.")
    archive = Archive(name, content, limits)
    elements = sheets = 0
    for entry in archive.entries:
        part = archive.read(entry)
        if not part.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
            omitted["image"] += entry.path.startswith("xl/media/")
            continue
        check_element_count(name, elements := elements + part.count(b"<") - part.count(b"</"), limits)
        omitted["uncalculated formula"] += len(_UNCALCULATED.findall(part))
        tags = _tags(name, part, limits)
        omitted["comment"] += tags["comment"]
        if (sheets := sheets + tags["sheet"]) > limits.documents:
            raise TooLarge(
                f"{name} has more than {limits.documents} sheets. "
                f"Leave some out, or raise {limits.variable('documents')}."
            )


def _tags(name: str, xml: bytes, limits: Limits) -> Counter[str]:
    """A part that is not well formed is left to openpyxl, which may never need it."""
    tags: Counter[str] = Counter()
    depth = 0
    with suppress(ParseError, LookupError):
        try:
            for event, element in iterparse(io.BytesIO(xml), ("start", "end"), forbid_dtd=True):
                depth += 1 if event == "start" else -1
                if depth > limits.nesting:
                    raise too_deep(name, limits, "XML elements")
                if event == "end":
                    tags[element.tag.rpartition("}")[2]] += 1
                    element.clear()
        except DefusedXmlException:
            raise BadInput(f"{name} declares XML entities, which Excel never does. Save it again.") from None
    return tags
