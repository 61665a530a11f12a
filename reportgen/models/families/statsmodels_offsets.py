"""A statsmodels offset or exposure. It is stored as numbers, and `predict` leaves it out for new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.labels import quoted
from reportgen.models.model import Unusable


@dataclass(frozen=True)
class Offset:
    """One term that is added to the linear predictor."""

    column: str | None = None
    logged: bool = False
    constant: float = 0.0  # without a column

    def values(self, frame: pd.DataFrame) -> Floats:
        if self.column is None:
            return np.full(len(frame), self.constant)
        numbers = frame[self.column].to_numpy(dtype=float, na_value=np.nan)
        with np.errstate(all="ignore"):
            return np.log(numbers) if self.logged else numbers


def offsets_of(fitted: Any, training: pd.DataFrame | None) -> list[Offset]:
    """An exposure is stored as its logarithm, so it is one more offset. Raises Unusable."""
    stored = {word: getattr(fitted, word, None) for word in ("offset", "exposure")}
    return [
        _traced(word, np.asarray(values, dtype=float), training)
        for word, values in stored.items()
        if values is not None
    ]


def _traced(word: str, stored: Floats, training: pd.DataFrame | None) -> Offset:
    """By its values, since `np.log(table.years)` keeps the name `years`."""
    if np.ptp(stored) == 0:
        return Offset(constant=float(stored.flat[0]))
    found = []
    if training is not None and len(training) == len(stored):
        columns = training.select_dtypes(["number", "bool"]).columns
        # An exposure is more likely a column of its own than one that was kept beside it, already logged.
        for logged in (word == "exposure", word != "exposure"):
            terms = (Offset(name, logged) for name in columns)
            if found := [term for term in terms if np.allclose(term.values(training), stored, 1e-6, 1e-9)]:
                break
    if len(found) == 1:
        return found[0]
    which = (
        f"could be any of {quoted(t.column for t in found)}" if found else "is not a column that it stores"
    )
    fix = f"Audit it through a `callable` that passes `{word}=` to `predict`."
    raise Unusable(f"This statsmodels model was fitted with an {word}, which {which}.", fix)
