"""A table as it was read, before any value is interpreted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from reportgen.errors import InputError, Problem
from reportgen.spec.limits import MAX_COLUMNS

UNNAMED = "Unnamed: "  # followed by the position, as pandas names a column without a header


@dataclass
class RawTable:
    headers: list[str]  # as written; they may repeat
    columns: list[pd.Series]
    typed: bool  # whether the format says which columns are text, as Parquet does and CSV does not
    decimal: str | None = None  # the mark that the format suggests where no value settles it
    repairs: list[str] = field(default_factory=list)
    name: str = ""
    in_memory: bool = False  # whether it is the caller's own DataFrame

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def require_few_columns(headers: Sequence[object], where: str) -> None:
    if len(headers) > MAX_COLUMNS:
        cause = f"The table has more than the limit of {MAX_COLUMNS:,} columns."
        raise InputError(Problem(cause, "Export only the columns that the audit needs.", where))
