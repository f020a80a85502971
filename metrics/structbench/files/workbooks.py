"""Read and write Excel workbooks. As in CSV, each cell is read as text."""

import datetime
import itertools
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

from ..errors import InputError

log = logging.getLogger("structbench")

# The first is our limit on a workbook's bytes, and the others are Excel's on a sheet and on a cell.
MOST_UNPACKED, MOST_ROWS, MOST_CHARACTERS = 200_000_000, 1_048_576, 32_767
_HEADER_WITHIN = 30
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
# What XML cannot hold or would change, and text that looks like the escape for it.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# A character takes at most seven places in a cell, as an escape.
_PIECE = MOST_CHARACTERS // 7
_CONTINUED = re.compile(r"(.+) \(continued \d+\)")


class Stored(str):
    """The text of a cell that its table stores as a number, a truth value or a date. `value` is that."""

    value: object

    @classmethod
    def of(cls, text: str, value: object) -> Self:
        made = cls(text)
        made.value = value
        return made


def is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, OSError):
        return False


def _quietly() -> AbstractContextManager[object]:
    """The library warns of what it would lose in saving a workbook, such as its drop-down lists."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def _shown(value: object, form: str) -> str | None:
    """A number as a percentage, or in a format of zeros such as `0.00` or `00000-0000`, if that loses nothing."""
    if isinstance(value, bool) or not isinstance(value, int | float) or form == "General":
        return None
    if "%" in re.sub(r'"[^"]*"|\\.', "", form):
        return f"{value * 100:.15g}%"
    if re.fullmatch(r"0\.0+", form) and round(value, len(form) - 2) == value and abs(value) < 1e15:
        return f"{value:.{len(form) - 2}f}"
    if re.fullmatch(r"0[-0 \\]*", form) and str(value).isdigit() and len(str(value)) <= form.count("0"):
        return form.replace("\\", "").replace("0", "{}").format(*str(value).zfill(form.count("0")))
    return None


def _text(cell: Any, is_formula: bool) -> str:
    if isinstance(value := cell.value, str | None):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value or "")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    elif isinstance(value, float):
        # A spreadsheet shows 15 digits, so the sum of 0.1 and 0.2 is 0.3.
        value = float(f"{value:.15g}") if is_formula else value
        value = int(value) if value.is_integer() and abs(value) < 1e15 else value
    spelt = value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value).lower()
    return Stored.of(_shown(value, cell.number_format) or spelt, value)


class _Sheet:
    def __init__(self, path: Path, sheet: Any, is_header: Callable[[list[str]], bool]) -> None:
        from openpyxl.utils import range_boundaries

        self._sheet, self.title, self._path = sheet, str(sheet.title), path
        # Whether each formula has a value, and the merged ranges by their first row. A read-only sheet tells neither.
        self._formulas: dict[str, bool] = {}
        self._merged: dict[int, list[tuple[int, int, int]]] = {}
        with sheet._get_source() as source:
            for _, node in ElementTree.iterparse(source):
                if node.tag.endswith("}c") and node.find("{*}f") is not None:
                    self._formulas[node.get("r", "")] = bool(node.findtext("{*}v")) or node.get("t") == "str"
                elif node.tag.endswith("}mergeCell"):
                    left, top, right, bottom = (edge or 1 for edge in range_boundaries(node.attrib["ref"]))
                    self._merged.setdefault(top, []).append((left - 1, right, bottom))
                elif node.tag.endswith("}row"):
                    node.clear()
        # Many programs write a wrong size.
        sheet.reset_dimensions()
        head = list(itertools.islice(self._rows(after=MOST_ROWS), _HEADER_WITHIN))
        lines = {number: [cell.strip() for cell in cells] for number, cells in head}
        widths = {number: sum(map(bool, cells)) if len({*cells, ""}) > 2 else 1 for number, cells in lines.items()}
        known = [number for number, cells in lines.items() if is_header(cells) and widths[number] > 1]
        self.is_known, self._top = bool(known), min(known) if known else max(widths, key=widths.__getitem__, default=0)
        self.header = lines.get(self._top, [])
        if widths.get(self._top, 0) > 1 and any(right - left > 1 for left, right, _ in self._merged.get(self._top, ())):
            # A heading over several columns, such as `address` over `city` and `street`.
            self._top += 1
            pairs = itertools.zip_longest(self.header, lines.get(self._top, ()), fillvalue="")
            self.header = [".".join(filter(None, dict.fromkeys(pair))) for pair in pairs]

    def _rows(self, after: int) -> Iterator[tuple[int, list[str]]]:
        """Those that are not empty. A merged cell's text stands in each cell that it covers. Cells are checked `after` a row."""
        spans: list[tuple[int, int, int, str]] = []
        rows = self._sheet.iter_rows()
        for number in range(1, MOST_ROWS + 1):
            with _quietly():
                if (row := next(rows, None)) is None:
                    return
            cells = []
            for cell in row:
                has_value = self._formulas.get(getattr(cell, "coordinate", "")) if self._formulas else None
                if number > after and (cell.data_type == "e" or has_value is False):
                    problem = f"the error {cell.value}" if cell.value else "a formula that was never calculated"
                    raise InputError(
                        f"{self._path}, sheet {self.title}, cell {cell.coordinate} holds {problem}; "
                        "open the workbook in a spreadsheet program, mend the cell and save it"
                    )
                cells.append(_text(cell, has_value is not None))
            spans = [span for span in spans if span[2] >= number]
            spans += [(*span, "".join(cells[span[0] : span[0] + 1])) for span in self._merged.get(number, ())]
            if any(cell.strip() for cell in cells):
                for left, right, _, text in spans:
                    cells += [""] * (right - len(cells))
                    cells[left:right] = [cells[left] or text] * (right - left)
                yield number, cells

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        where = f"sheet {self.title}, row"
        if repeated := [name for name in self.header if name and self.header.count(name) > 1]:
            raise InputError(f"{self._path}, {where} {self._top}: two columns are named {repeated[0]!r}; rename one")
        continued = {name: found[1] for name in self.header if (found := _CONTINUED.fullmatch(name))}
        for number, cells in self._rows(after=self._top):
            if number > self._top and cells != self.header:
                named = list(itertools.zip_longest(self.header, cells, fillvalue=""))
                if stray := [cell for name, cell in named[1:] if cell.strip() and not name]:
                    raise InputError(
                        f"{self._path}, {where} {number}: {stray[0][:40]!r} is in a column without a name; "
                        "name the column, or remove it"
                    )
                record = {name: cell for n, (name, cell) in enumerate(named) if name or not n}
                for name, whole in continued.items():
                    if whole in record and (rest := record.pop(name)):
                        record[whole] += rest
                yield f"{where} {number}", record


def workbook_records(path: Path, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[str, dict[str, str]]]:
    """Those of every visible sheet that has the expected columns."""
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > MOST_UNPACKED:
            raise InputError(f"{path} unpacks to {size:,} bytes, and the limit is {MOST_UNPACKED:,}; save it as CSV")
    try:
        with path.open("rb") as file:
            with _quietly():
                book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            every = (_Sheet(path, sheet, is_header) for sheet in book.worksheets if sheet.sheet_state == "visible")
            sheets = [sheet for sheet in every if sheet.header]
            chosen = [sheet for sheet in sheets if sheet.is_known] or sheets
            titles = ", ".join(sheet.title for sheet in chosen)
            if len({frozenset({*sheet.header, ""}) for sheet in chosen}) > 1:
                raise InputError(f"{path}: the sheets {titles} have different columns; hide or remove all but one")
            if len(sheets) > 1 and chosen[0].is_known:
                log.warning("%s has %d sheets, and these are read: %s", path, len(sheets), titles)
            for sheet in chosen:
                yield from sheet.records()
    except (zipfile.BadZipFile, LookupError, SyntaxError, TypeError, ValueError, OSError, EOFError) as error:
        raise InputError(f"{path}: the workbook is damaged ({error}); save it again") from None


def _pieces(text: str) -> list[str]:
    """Escaped, and cut where a cell would be too long. Excel counts UTF-16 units."""
    escaped = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(escaped.encode("utf-16-le")) <= 2 * MOST_CHARACTERS:
        return [escaped]
    pieces = [""]
    for (part,) in (_pieces(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE)):
        pieces += [""] * (len((pieces[-1] + part).encode("utf-16-le")) > 2 * MOST_CHARACTERS)
        pieces[-1] += part
    return pieces


def write_workbook(path: Path, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    """Text stays text, and one that is too long for a cell goes on in columns at the right."""
    import openpyxl

    book, more, size = openpyxl.Workbook(write_only=True), dict.fromkeys(header, 0), 0
    kept = []
    for line in lines:
        kept.append(line)
        for name, value in zip(header, line, strict=True):
            # With its markup. A row's cells take so much that a sheet's limit on rows is never reached.
            text = "" if value is None else str(value)
            size += bool(text) * 70 + len(text.encode("utf-8", "replace")) + 6 * len(re.findall("[\0-\x1f&<>]", text))
            more[name] = max(more[name], len(_pieces(text)) - 1 if len(text) > _PIECE else 0)
        if size > MOST_UNPACKED:
            raise InputError(f"a workbook may hold {MOST_UNPACKED:,} bytes, and these take more; save them as .parquet")
    sheet = book.create_sheet("results")
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        if value is None or isinstance(value, int):
            return value
        # Left to itself, the library would take text for a formula, and drop the last digit of a float.
        made = openpyxl.cell.WriteOnlyCell(sheet, str(value))
        made.data_type = "n" if isinstance(value, float) else "s"
        return made

    added = [(name, number) for name in header for number in range(1, more[name] + 1)]
    sheet.append(list(map(cell, [*header, *(f"{name} (continued {number})" for name, number in added)])))
    for line in kept:
        cut = {name: _pieces(one) if isinstance(one, str) else [one] for name, one in zip(header, line, strict=True)}
        rest = (cut[name][number] if number < len(cut[name]) else None for name, number in added)
        sheet.append(list(map(cell, [*(pieces[0] for pieces in cut.values()), *rest])))
    book.save(path)
