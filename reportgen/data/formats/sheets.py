"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reportgen.data.formats.headers import first_data_row, header_index, names_in, require_width
from reportgen.data.formats.raw_table import (
    HEAD_ROWS,
    RawTable,
    extent,
    names_found,
    require_few_columns,
    table_of,
)
from reportgen.data.labels import find_label, quoted
from reportgen.errors import InputError, Problem, suggest
from reportgen.spec import Spec
from reportgen.spec.limits import MAX_SHEET_CELLS

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
Cell = tuple[int, int]  # its row and column, from 0


def read_workbook(path: Path, spec: Spec, expected: Collection[str]) -> RawTable:
    book = _open(path)
    name, chosen = _choose(book, path, spec, expected)
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows = sheet.to_python(skip_empty_area=False)
    require_few_columns(rows[0] if rows else (), str(path))
    merged_rows = _fill_merged_cells(rows, sheet.merged_cell_ranges or ())
    if spec.data.header_row:
        index = spec.data.header_row - 1
    elif spec.data.columns:
        index = first_data_row(rows[:HEAD_ROWS], len(spec.data.columns))
    else:
        index = header_index(rows[:HEAD_ROWS], expected)
    if index >= len(rows) or not extent(rows[index]):
        cause = f"Row {index + 1} of the sheet {name!r} holds no column names."
        raise InputError(Problem(cause, "Check `data.sheet` and `data.header_row`.", str(path)))
    below = rows[index if spec.data.has_no_header else index + 1 :]
    require_width(spec, below[:HEAD_ROWS])
    columns = [pd.Series(cells, dtype=object) for cells in zip(*below, strict=True)]
    rows_above = sum(bool(extent(row)) for row in rows[:index])
    table = table_of(spec.data.columns or names_in(rows, index), columns, rows_above, spec.data.has_no_header)
    if any(row > index for row in merged_rows):
        table.repairs.append("A cell that is merged over several rows was read as the value of each.")
    if chosen:
        table.repairs.insert(0, f"The sheet {name!r} was read, as the one that holds the data.")
    return table


def _fill_merged_cells(rows: list[list[Any]], ranges: Iterable[tuple[Cell, Cell]]) -> set[int]:
    """Only the first cell of a merged range stores its value. Returns the rows that were filled."""
    changed = set()
    for (top, left), (bottom, _) in ranges:
        for index in range(top + 1, min(bottom + 1, len(rows))):
            if left < len(rows[index]) and extent(rows[index]):  # a tall title or note adds no rows
                rows[index][left] = rows[top][left]
                changed.add(index)
    return changed


def largest_sheet(path: Path) -> str | None:
    """None if there is no choice to make."""
    sheets = _filled_sheets(_open(path))
    return max(sheets, key=lambda name: sheets[name].height * sheets[name].width) if len(sheets) > 1 else None


def _refuse_vast_sheets(path: Path) -> None:
    """A sheet is read as a full grid, so one stray cell in its far corner would exhaust the memory."""
    with zipfile.ZipFile(path) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            columns = corner and reduce(lambda total, letter: 26 * total + letter - 64, corner[1], 0)
            if corner and columns and columns * int(corner[2]) > MAX_SHEET_CELLS:
                cell = (corner[1] + corner[2]).decode()
                cause = f"A sheet reaches to cell {cell}, past the limit of {MAX_SHEET_CELLS:,} cells."
                fix = "Delete the rows and columns outside the table, or save it as CSV."
                raise InputError(Problem(cause, fix, str(path)))


def _refuse_merged_rows_in_ods(path: Path) -> None:
    """The library does not say where they are, so they would be read as missing values."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if re.search(rb'number-rows-spanned="(?!1")', content):
        cause = "The workbook has cells that are merged over several rows."
        raise InputError(Problem(cause, "Save it as .xlsx, in which they can be read.", str(path)))


def _open(path: Path) -> Any:
    if zipfile.is_zipfile(path):
        _refuse_vast_sheets(path)
        _refuse_merged_rows_in_ods(path)
    with path.open("rb") as file:
        return CalamineWorkbook.from_filelike(file)


def _filled_sheets(book: Any) -> dict[str, Any]:
    sheets = {
        sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }
    return {name: sheet for name, sheet in sheets.items() if sheet.height}


def _choose(book: Any, path: Path, spec: Spec, expected: Collection[str]) -> tuple[str, bool]:
    """The sheet's name, and whether it was picked from several by its columns."""
    names, wanted = book.sheet_names, spec.data.sheet
    if wanted is not None:
        position = find_label(wanted, names)
        if position is None:
            position = find_label(wanted, range(1, len(names) + 1))
        if position is None:
            cause = f"{path.name} has no sheet {wanted!r}."
            raise InputError(spec.problem(("data", "sheet"), cause, suggest(wanted, names)))
        return names[position], False
    sheets = _filled_sheets(book)
    if len(sheets) < 2:
        return next(iter(sheets), names[0]), False
    found = {
        name: max(names_found(row, expected) for row in sheet.to_python(nrows=HEAD_ROWS))
        for name, sheet in sheets.items()
    }
    best = [name for name in sheets if found[name] == max(found.values())]
    best = [name for name in best if min(sheets[name].width, sheets[name].height) > 1] or best  # not notes
    if len(best) > 1:
        cause = f"The workbook has several sheets that could hold the data: {quoted(best)}."
        raise InputError(Problem(cause, "Name one in `data.sheet`.", str(path)))
    return best[0], True
