"""From a file, a folder or a DataFrame to a RawTable."""

import hashlib
import os
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.arrays import Mask
from reportgen.data.formats import parquet, sheets
from reportgen.data.formats.delimited import OPENERS, read_delimited
from reportgen.data.formats.raw_table import RawTable, require_few_columns
from reportgen.data.labels import label_text, name_finder
from reportgen.errors import InputError, Problem, ReportgenError, did_you_mean
from reportgen.files import file_sha256, folder_sha256
from reportgen.spec import Spec

_UNSUPPORTED = (".json", ".jsonl", ".zip", ".pkl", ".pickle", ".feather", ".sav", ".rds", ".numbers", ".pdf")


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
    if inner == ".dta":
        return _from_statistics_package(pd.read_stata(path, order_categoricals=False))
    if inner in (".sas7bdat", ".xpt"):
        return _from_statistics_package(_read_sas(path, inner, spec))
    if inner in _UNSUPPORTED:
        fix = "Save the table as CSV, Parquet, Excel, SAS or Stata."
        raise InputError(Problem(f"reportgen does not read {inner} files.", fix, str(path)))
    return read_delimited(path, spec, expected)


def _read_sas(path: Path, suffix: str, spec: Spec) -> pd.DataFrame:
    kind, default = ("xport", "utf-8") if suffix == ".xpt" else ("sas7bdat", "infer")
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            frame = pd.read_sas(path, format=kind, encoding=spec.data.encoding or default)
    except UnicodeError as error:
        cause = "The file's text is in another encoding."
        fix = "Set `data.encoding`, for example to `cp1252`."
        raise InputError(Problem(cause, fix, str(path), "Add --encoding, such as `cp1252`.")) from error
    return frame.replace(16.0**-65, 0.0)  # what pandas makes of a transport file's zero


def _from_statistics_package(frame: pd.DataFrame) -> RawTable:
    """SAS stores whole numbers as floats, and Stata in types so small that a model's arithmetic overflows."""
    table = _from_frame(frame, ())
    for position, column in enumerate(table.columns):
        if types.is_numeric_dtype(column) and ((column % 1 == 0) & (column.abs() < 2**53)).all():
            table.columns[position] = column.astype(np.int64)
    return table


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
