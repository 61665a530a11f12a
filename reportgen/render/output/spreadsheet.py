"""CSV files that a spreadsheet opens without running any of their text."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """An apostrophe goes before any text that would be taken for a formula."""
    safe = frame.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(_as_text))
    text = safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")
    # Excel needs the byte-order mark to read UTF-8, and other programs do better without it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
