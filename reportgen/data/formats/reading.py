"""From a file, a folder or a DataFrame to a RawTable."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.arrays import Mask
from reportgen.data.formats import parquet, sheets
from reportgen.data.formats.delimited import OPENERS, read_delimited
from reportgen.data.formats.headers import drop_repeated_columns, require_header
from reportgen.data.formats.raw_table import RawTable, names_found, require_few_columns
from reportgen.data.formats.statistics_packages import READERS, read_statistics_file
from reportgen.data.labels import label_text, name_finder
from reportgen.errors import InputError, Problem, ReportgenError, did_you_mean
from reportgen.files import file_sha256, folder_sha256
from reportgen.spec import Spec

_UNSUPPORTED = (".json", ".jsonl", ".zip", ".pkl", ".pickle", ".feather", ".por", ".rds", ".numbers", ".pdf")


def _every_row(table: RawTable) -> Mask:
    return np.ones(table.rows, dtype=bool)


def read_table(
    source: Path | pd.DataFrame,
    spec: Spec,
    expected: Collection[str] = (),
    most_rows: int | None = None,
    kept: Callable[[RawTable], Mask] = _every_row,
) -> RawTable:
    """`expected` column names help to find the header and the sheet.

    A Parquet folder is thinned to `most_rows` of the rows that are `kept`.
    """
    if isinstance(source, pd.DataFrame):
        table, where = _from_frame(source, expected), "data"
        table.name, table.in_memory = "a DataFrame", True
    else:
        with explained_failures(source):
            table, where = _read_file(source, spec, expected, most_rows, kept), str(source)
        table.name = source.absolute().name
    require_few_columns(table.headers, where)
    if not table.rows + table.rows_passed_over:
        raise InputError(Problem("The table has no rows.", "Check the export.", where))
    if table.typed and spec.data.columns and list(spec.data.columns) != table.headers:
        cause = "This data has column names of its own."
        raise InputError(
            spec.problem(("data", "columns"), cause, "Remove `columns`, which is for text files and sheets.")
        )
    if not (table.typed or spec.data.columns or spec.data.header_row or names_found(table.headers, expected)):
        require_header(table, where)
    drop_repeated_columns(table)
    return table


def data_sha256(source: Path | pd.DataFrame) -> str:
    if isinstance(source, Path) and source.is_dir():
        return folder_sha256(source, parquet.parquet_files(source))
    if isinstance(source, Path):
        return file_sha256(source)
    digest = hashlib.sha256()
    for name, column in source.items():
        values = column.map(repr) if column.dtype == object else column  # lists in cells have no hash
        digest.update(repr(name).encode())
        digest.update(pd.util.hash_pandas_object(values, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def missing_file(path: Path) -> tuple[str, str]:
    """The cause and, if a file beside it has a similar name, the fix."""
    beside = next(os.walk(path.parent), ("", [], []))[2]
    return f"There is no file {str(path)!r}.", did_you_mean(path.name, beside)


@contextmanager
def explained_failures(path: Path) -> Iterator[None]:
    """Each format's library has its own errors for a damaged file."""
    try:
        yield
    except (ReportgenError, MemoryError):
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        fix = "Check that it is complete, has no password, and is what its extension says."
        raise InputError(Problem(f"The file cannot be read ({reason}).", fix, str(path))) from error


def _read_file(
    path: Path, spec: Spec, expected: Collection[str], most_rows: int | None, kept: Callable[[RawTable], Mask]
) -> RawTable:
    suffix = path.suffix.lower()
    inner = Path(path.stem).suffix.lower() if suffix in OPENERS else suffix
    if path.is_dir() or suffix in parquet.SUFFIXES:
        return parquet.read_parquet(path, most_rows, kept)
    if suffix in sheets.SUFFIXES:
        return sheets.read_workbook(path, spec, expected)
    if inner in READERS:
        return read_statistics_file(path, inner, spec.data.encoding)
    if inner in _UNSUPPORTED:
        fix = "Save the table as CSV, Parquet, Excel, SAS, Stata or SPSS."
        raise InputError(Problem(f"reportgen does not read {inner} files.", fix, str(path)))
    return read_delimited(path, spec, expected)


def _from_frame(frame: pd.DataFrame, expected: Collection[str]) -> RawTable:
    require_few_columns(frame.columns, "data")
    headers = [label_text(name) for name in frame.columns]
    columns = [column.reset_index(drop=True).copy() for _, column in frame.items()]
    wanted = name_finder(expected)
    for level in frame.index.names:
        if level is not None and level not in frame.columns and wanted.all(level):
            headers.append(label_text(level))
            columns.append(pd.Series(frame.index.get_level_values(level), copy=True))
    return RawTable(headers, columns, typed=True)
