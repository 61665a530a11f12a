"""CSV and its relatives. Cells stay text, since `NA` and `01234` may mean just what they say.

This is not `pandas.read_csv`, which pads a short line and can shift a long one without a word.
"""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from reportgen.data.formats.headers import first_data_row, header_index, names_in, require_width
from reportgen.data.formats.parquet import series_of
from reportgen.data.formats.raw_table import (
    HEAD_ROWS,
    RawTable,
    Row,
    extent,
    names_found,
    require_few_columns,
    table_of,
)
from reportgen.errors import InputError, Problem
from reportgen.spec import Spec
from reportgen.wording import count

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 1_000_000
_BLOCK_ROWS = 20_000
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|NA|")
_SURELY_DECIMAL = re.compile(r"\.(\d{1,2}|\d{4,})$")


@dataclass(frozen=True)
class _CsvLayout:
    separator: str
    header: Row
    rows_above: int
    lines_to_skip: int  # up to and including the header
    below: list[list[str]]  # the first rows of data
    merit: tuple[float, ...]  # the best separator has the largest


def read_delimited(path: Path, spec: Spec, expected: Collection[str]) -> RawTable:
    encoding = spec.data.encoding or "utf-8-sig"
    try:
        with _open(path, encoding) as file:
            head = file.read(_HEAD_CHARACTERS).removeprefix("\ufeff")
        layout = _find_layout(head, path, spec, expected)
        require_width(spec, layout.below)
        columns = None if f'{layout.separator} "' in head else _read_regular(path, encoding, layout, spec)
        if columns is None:
            columns = _read_row_by_row(path, encoding, layout)
    except UnicodeError as error:
        raise InputError(_undecodable(error, encoding, path)) from error
    except LookupError as error:
        fix = "Common ones are utf-8, cp1252, latin-1 and utf-16."
        cause = f"{encoding!r} is not a text encoding."
        raise InputError(spec.problem(("data", "encoding"), cause, fix)) from error
    # One column at a time, so that each is freed as soon as it is converted.
    series = []
    while columns:
        pa.default_memory_pool().release_unused()
        series.append(series_of(columns.pop(0)))
    table = table_of(layout.header, series, layout.rows_above, spec.data.has_no_header)
    table.decimal = "." if layout.separator == "," else None
    return table


def _open(path: Path, encoding: str | None = None) -> IO[Any]:
    opener = OPENERS.get(path.suffix.lower(), open)
    return opener(path, "rt", encoding=encoding, newline="") if encoding else opener(path, "rb")


def _undecodable(error: UnicodeError, encoding: str, path: Path) -> Problem:
    cause = f"The file is not {encoding.removesuffix('-sig').upper()} text"
    if isinstance(error, UnicodeDecodeError):
        near = error.object[max(0, error.start - 12) : error.end + 12]
        cause += f" (near {near.decode('ascii', 'replace').replace(chr(0), '')!r})"
    how = "`cp1252` for most Windows exports, `utf-16` for Excel's Unicode Text. Or save the file as UTF-8."
    return Problem(f"{cause}.", f"Set `data.encoding`: {how}", str(path), f"Add --encoding: {how}")


def _find_layout(head: str, path: Path, spec: Spec, expected: Collection[str]) -> _CsvLayout:
    if "\0" in head:
        fix = "Check the file's extension. If it is UTF-16 text, set `data.encoding: utf-16`."
        raise InputError(Problem("This is not a text file.", fix, str(path)))
    separators = spec.data.separator or [mark for mark in _SEPARATORS if mark in head or mark in ",;"]
    layouts = []
    for separator in separators:
        try:
            layouts.append(_layout_with(separator, head, path, spec, expected))
        except csv.Error:
            continue  # a cell of absurd length: the wrong separator, or a quote that never closes
    if not layouts:
        fix = "Check `data.separator`, and look for a quote that is never closed."
        raise InputError(Problem("The first lines cannot be split into cells.", fix, str(path)))
    return max(layouts, key=lambda layout: layout.merit)


def _layout_with(separator: str, head: str, path: Path, spec: Spec, expected: Collection[str]) -> _CsvLayout:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    rows, last_lines = [], []
    for row in islice(reader, HEAD_ROWS + min(spec.data.header_row or 0, len(head))):
        require_few_columns(row[: extent(row)], str(path))
        rows.append(row)
        last_lines.append(reader.line_num)
    if not any(map(extent, rows)):
        raise InputError(Problem("The file is empty.", "Check the export.", str(path)))
    if line := spec.data.header_row:
        index = sum(last < line for last in last_lines)
        if index == len(rows) or not extent(rows[index]):
            cause = f"Line {line} of {path.name} holds no column names."
            raise InputError(spec.problem(("data", "header_row"), cause, "Count the lines from 1."))
    elif spec.data.columns:
        index = first_data_row(rows, len(spec.data.columns))
    else:
        index = header_index(rows, expected)
    start = index if spec.data.has_no_header else index + 1
    header, below = spec.data.columns or names_in(rows, index), [row for row in rows[start:] if extent(row)]
    width = extent(header)
    fit = sum(extent(row) <= width <= len(row) for row in below) / len(below) if below else 0
    rows_above = sum(bool(extent(row)) for row in rows[:index])
    merit = (
        names_found(header, expected),
        fit * (width > 1),
        fit,
        -rows_above,
        width,
        max(map(len, below), default=0),
    )
    return _CsvLayout(separator, header, rows_above, [0, *last_lines][start], below, merit)


def _read_regular(path: Path, encoding: str, layout: _CsvLayout, spec: Spec) -> list[pa.ChunkedArray] | None:
    """The quick way, for a file whose lines are one row each and equally long. None for any other."""
    width = len(layout.below[0]) if layout.below else 0
    if width < max(1, extent(layout.header)) or not layout.separator.isascii() or layout.separator == " ":
        return None
    names = [str(position) for position in range(width)]
    points_allowed = spec.data.decimal != "," and spec.data.thousands != "."
    cells = list(zip_longest(*layout.below, fillvalue=""))
    decimals = {name for name in names if points_allowed and _plainly_decimal(cells[int(name)])}
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    reading = arrow_csv.ReadOptions(
        column_names=names, skip_rows=layout.lines_to_skip, encoding="utf8" if is_utf8 else encoding
    )
    parsing = arrow_csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True)
    for as_floats in (decimals, set()) if decimals else (set(),):
        types = {name: pa.float64() if name in as_floats else pa.string() for name in names}
        converting = arrow_csv.ConvertOptions(column_types=types, null_values=["", "NA"])
        try:
            with _open(path) as file:
                columns = arrow_csv.open_csv(file, reading, parsing, converting).read_all().columns
        except pa.ArrowInvalid:
            continue
        texts = [column for column in columns if column.type == pa.string()]
        # A stray quote swallows the lines after it, and a value past the header means a shifted row.
        if any(map(_has_line_break, texts)):
            return None
        beyond = columns[extent(layout.header) :]
        is_shifted = any(c.type != pa.string() or pc.any(pc.not_equal(c, "")).as_py() for c in beyond)
        return None if is_shifted else columns
    return None


def _has_line_break(column: pa.ChunkedArray) -> bool:
    contents = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    return any(b"\n" in content or b"\r" in content for content in contents)


def _plainly_decimal(cells: tuple[str, ...]) -> bool:
    """Measurements that need no second look. Reading them as numbers spares the memory for their text."""
    return (
        len(set(cells)) > HEAD_ROWS / 2
        and all(map(_PLAIN_NUMBER.fullmatch, cells))
        and any(map(_SURELY_DECIMAL.search, cells))
    )


def _read_row_by_row(path: Path, encoding: str, layout: _CsvLayout) -> list[pa.ChunkedArray]:
    chunks: list[list[pa.Array]] = [[] for _ in layout.header]
    with _open(path, encoding) as file:
        rows = _rows(islice(file, layout.lines_to_skip, None), path, layout)
        while block := list(islice(rows, _BLOCK_ROWS)):
            for column, cells in zip(chunks, zip(*block, strict=True), strict=True):
                column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def _rows(lines: Iterator[str], path: Path, layout: _CsvLayout) -> Iterator[list[str]]:
    """Rows as long as the header. A lone cell passes only at the end, where it is a note under the table."""
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    width, named, line, lone_cell = len(layout.header), extent(layout.header), layout.lines_to_skip + 1, None
    try:
        for row in reader:
            used = extent(row)
            if used > width or (0 < len(row) < named and used):
                problem = _ragged(max(used, min(len(row), named)), named, layout, f"{path}, line {line}")
                if used > 1 or named < 3 or re.fullmatch(r"[-\d.,]+", row[0]):
                    raise InputError(problem)
                lone_cell = lone_cell or problem
            elif used > 1 and lone_cell:
                raise InputError(lone_cell)
            if row:
                yield row[:width] + [""] * (width - len(row))
            line = layout.lines_to_skip + reader.line_num + 1
    except csv.Error as error:
        fix = 'Close the quote that opens here, and write a quote inside a value as "".'
        raise InputError(Problem(f"The quoting is broken ({error}).", fix, f"{path}, line {line}")) from error


def _ragged(cells: int, named: int, layout: _CsvLayout, where: str) -> Problem:
    cause = f"This line has {count(cells, 'cell')} where the header has {named}"
    cause += f", with {layout.separator!r} between them."
    quoting = "Put quotes around a value that holds the separator"
    advice = quoting if cells > named else "Complete or remove it"
    return Problem(cause, f"{advice}, or set `data.separator`, `data.header_row` or `data.columns`.", where)
