"""A table as it was read, before any value is interpreted, and where it lies in a text file or a sheet.

pandas must be told where a table starts and ends, or it reads titles, units and totals as data.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.labels import USUAL_MISSING, folded, label_text, name_finder, tidy
from reportgen.errors import InputError, Problem
from reportgen.spec.limits import MAX_COLUMNS
from reportgen.wording import count

UNNAMED = "Unnamed: "  # followed by the position, as pandas names a column without a header
Row = Sequence[Any]

HEAD_ROWS = 100
_MOST_FOOTER_ROWS = 10
_NUMBER_OR_DATE = re.compile(r"[-+$€£(]?[\d.,:/ -]*\d[)%]?")
_RULE = r"[-–—=_+\s]*"
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?")


@dataclass
class RawTable:
    headers: list[str]  # as written; they may repeat
    columns: list[pd.Series]
    typed: bool  # whether the format says which columns are text, as Parquet does and CSV does not
    decimal: str | None = None  # the mark that the format suggests where no value settles it
    repairs: list[str] = field(default_factory=list)
    name: str = ""
    in_memory: bool = False  # whether it is the caller's own DataFrame
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)  # by header, then by code
    is_sample: bool = False  # whether it is just the first rows of a folder's parts
    rows_passed_over: int = 0  # in such a sample, by `data.where`

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def require_few_columns(headers: Sequence[object], where: str) -> None:
    if len(headers) > MAX_COLUMNS:
        cause = f"The table has more than the limit of {MAX_COLUMNS:,} columns."
        raise InputError(Problem(cause, "Export only the columns that the audit needs.", where))


def filled(row: Row) -> list[str]:
    return [text for cell in row if (text := label_text(cell).strip())]


def extent(row: Row) -> int:
    """The row's length without its trailing blanks."""
    return next((place for place in range(len(row), 0, -1) if str(row[place - 1]).strip()), 0)


def names_found(row: Row, expected: Collection[str]) -> int:
    finder = name_finder(row)
    return sum(bool(finder.all(name)) for name in expected)


def find_header(head: Sequence[Row], expected: Collection[str]) -> int:
    """The row with the most `expected` names; of several, the first that is about as wide as the data."""
    rows = [filled(row) for row in head]
    widest = max(map(len, rows), default=0)
    above_data: list[int] = []
    named = 0
    for index, cells in enumerate(rows):
        if widest / 2 < len(cells) <= named and numbers_among(cells):
            break
        if cells:
            above_data.append(index)
            named = max(named, len(cells) if numbers_among(cells) else _names_ending_at(head, index))

    def merit(index: int) -> tuple[int, bool, bool]:
        cells = rows[index]
        row_labels = not str(head[index][0]).strip()  # pandas and R leave their header blank
        is_words = index == above_data[0] or numbers_among(cells) < len(cells) / 2
        return names_found(cells, expected), is_words, len(cells) + row_labels > 0.75 * widest

    return max(above_data, key=merit, default=0)


def _names_ending_at(head: Sequence[Row], index: int) -> int:
    """How many columns have a name in this row or in the one above it."""
    rows = head[max(index - 1, 0) : index + 1]
    return len({place for row in rows for place, cell in enumerate(row) if str(cell).strip()})


def numbers_among(cells: Sequence[str]) -> int:
    return sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in cells)


def table_of(header: Row, columns: Sequence[pd.Series], rows_above: int, unnamed: bool = False) -> RawTable:
    """`columns` are the cells below the header, with "" or a missing value for a blank.

    `unnamed` says that the header is the spec's, as the file has none.
    """
    table = RawTable([], [], typed=False)
    if rows_above:
        found = "The data was" if unnamed else "The column names were"
        table.repairs.append(f"{found} found below {count(rows_above, 'row')} of other text.")
    cells_filled = np.zeros(len(columns[0]) if columns else 0, dtype=np.int16)
    for position, column in enumerate(columns):
        name = label_text(header[position]) if position < len(header) else ""
        has_value = ~_blank(column)
        if tidy(name) or has_value.any():
            table.headers.append(name if tidy(name) else f"{UNNAMED}{position}")
            table.columns.append(column)
            cells_filled += has_value
    if table.rows:
        _drop_other_rows(table, cells_filled)
    return table


def _blank(column: pd.Series) -> np.ndarray:
    if column.dtype == object:
        return np.array([isinstance(cell, str) and not cell.strip() for cell in column], dtype=bool)
    if isinstance(column.dtype, pd.StringDtype):
        return ((column == "") | column.str.isspace()).to_numpy(dtype=bool, na_value=True)
    return column.isna().to_numpy()


def _drop_other_rows(table: RawTable, cells_filled: np.ndarray) -> None:
    empty, headers = cells_filled == 0, _repeated_headers(table)
    lines = _ruled_lines(table) & ~empty
    units, footer = _units(table) & ~lines, _footer(table, cells_filled * ~lines)
    for rows, noun, what in (
        (empty, "empty row", ""),
        (lines, "row", " of nothing but dashes"),
        (units, "row", " of units or descriptions below the column names"),
        (headers, "repeat", " of the column names"),
        (footer, "row", " of totals or notes below the table"),
    ):
        if rows.any():
            table.repairs.append(f"Skipped {count(int(rows.sum()), noun)}{what}.")
    if (dropped := empty | lines | units | headers | footer).any():
        table.columns = [column[~dropped].reset_index(drop=True) for column in table.columns]


def _ruled_lines(table: RawTable) -> np.ndarray:
    """Database clients draw these under the header. A long table keeps any past its first and last rows."""
    lines = np.zeros(table.rows, dtype=bool)
    rows = np.r_[:HEAD_ROWS, -HEAD_ROWS:0] % table.rows if len(table.columns) > 1 else np.arange(0)
    for column in table.columns:
        cells = column.iloc[rows].tolist()
        rows = rows[[bool(pd.isna(cell) or re.fullmatch(_RULE, str(cell))) for cell in cells]]
    lines[rows] = True
    return lines


def _repeated_headers(table: RawTable) -> np.ndarray:
    same = np.full(table.rows, len(table.headers) > 1)
    for name, column in zip(table.headers, table.columns, strict=True):
        if same.any() and not name.startswith(UNNAMED):
            same &= (column == name).to_numpy(dtype=bool, na_value=False)
    return same


def _units(table: RawTable) -> np.ndarray:
    """A first row that has words, and no number, above the columns of numbers.

    One such word may be a slip, so then the row must hold nothing else, or new texts above the levels too.
    """
    units = np.zeros(table.rows, dtype=bool)
    above, new_levels, cells_filled = [], [], 0
    for column in table.columns[:HEAD_ROWS]:
        first, *below = (folded(label_text(cell)) for cell in column.iloc[:20].tolist())
        cells_filled += bool(first) and first not in USUAL_MISSING
        given = [cell for cell in below if cell and cell not in USUAL_MISSING]
        if len(given) >= 3 and numbers_among(given) == len(given) and first and first not in USUAL_MISSING:
            above.append(first)
        elif len(given) >= 10 and not numbers_among(given) and len(set(given)) <= len(given) / 2:
            new_levels.append(bool(first) and (column == column.iloc[0]).sum() == 1)
    confirmed = (cells_filled == 1 and len(table.columns) > 2) or bool(new_levels and all(new_levels))
    units[0] = len(set(above)) + confirmed > 1 and not numbers_among(above)
    return units


def _footer(table: RawTable, cells_filled: np.ndarray) -> np.ndarray:
    """Last rows that start with "Total", or hold one text, where no other row starts with that text."""
    footer = np.zeros(table.rows, dtype=bool)
    first = table.columns[0]
    for row in np.flatnonzero(cells_filled)[: -_MOST_FOOTER_ROWS - 1 : -1]:
        label = first.iloc[row]
        if not isinstance(label, str) or not label.strip() or _NUMBER_OR_DATE.fullmatch(label.strip()):
            break
        is_note = cells_filled[row] == 1 and len(table.columns) > 2
        if not (is_note or _TOTAL.fullmatch(folded(label))) or (first == label).sum() > 1:
            break
        footer[row] = True
    return footer
