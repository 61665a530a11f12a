"""SAS, Stata and SPSS files, as codes with their value labels.

This is not `pandas.read_sas`, which reads deleted rows and loses the last rows of some transport files.
"""

import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.data.formats.delimited import OPENERS
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.labels import folded, label_text, quoted, tidy
from reportgen.errors import InputError, Problem

READERS = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
}


def read_statistics_file(path: Path, suffix: str, encoding: str | None) -> RawTable:
    """`suffix` is the format's own, without that of any compression."""
    import pyreadstat

    try:
        with tempfile.TemporaryDirectory() as folder:
            file, read = str(_unpacked(path, Path(folder))), getattr(pyreadstat, READERS[suffix])
            frame, about = read(file, encoding=encoding, dates_as_pandas_datetime=True)
            repairs = []
            if READERS[suffix] == "read_sav":
                declared = read(file, encoding=encoding, metadataonly=True, user_missing=True)[
                    1
                ].missing_ranges
                repair = f"Values that the file declares missing were read as missing, in {quoted(declared)}."
                repairs += [repair] * bool(declared)
        label_sets = about.value_labels
        if suffix == ".sas7bdat" and (catalog := _catalog_beside(path)):
            label_sets = pyreadstat.read_sas7bcat(str(catalog), encoding=encoding)[1].value_labels
            repairs.append(f"Value labels were read from {catalog.name}.")
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if not isinstance(error, UnicodeError) and "encoding" not in str(error):
            raise
        cause, fix = (
            "The file's text is in another encoding.",
            "Set `data.encoding`, for example to `cp1252`.",
        )
        raise InputError(Problem(cause, fix, str(path), "Add --encoding, such as `cp1252`.")) from error
    columns = [_as_stored(frame[name], about.readstat_variable_types[name]) for name in frame]
    labels = {
        name: _distinct(label_sets[label_set])
        for name, label_set in about.variable_to_label.items()
        if label_set in label_sets
    }
    return RawTable(list(frame), columns, typed=True, repairs=repairs, value_labels=labels)


def _unpacked(path: Path, folder: Path) -> Path:
    if not (opener := OPENERS.get(path.suffix.lower())):
        return path
    with opener(path, "rb") as packed, (folder / "data").open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    return folder / "data"


def _catalog_beside(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    candidates = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next((file for file in candidates if file.is_file()), None)


def _as_stored(column: pd.Series, stored_type: str) -> pd.Series:
    """SAS and SPSS store whole numbers as floats, and Stata's come as objects if one is missing."""
    if (
        column.dtype == object
        and types.infer_dtype(column) in ("integer", "empty")
        and stored_type != "string"
    ):
        column = column.astype(float)
    if not types.is_numeric_dtype(column):
        return column
    if ((column % 1 == 0) & (column.abs() < 2**53)).all():
        return column.astype(np.int64)
    return column.astype(np.float32) if stored_type == "float" else column


def _distinct(labels: dict[Any, str]) -> dict[Any, str]:
    """Two codes with one label must stay two levels."""
    times = Counter(map(folded, labels.values()))
    return {
        code: tidy(label) if times[folded(label)] == 1 else f"{tidy(label)} ({label_text(code)})"
        for code, label in labels.items()
        if tidy(label)
    }
