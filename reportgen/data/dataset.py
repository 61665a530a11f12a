"""The rows of an audit, apart from any model's scores."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask
from reportgen.result.scope import LeftOut


@dataclass(frozen=True)
class Dataset:
    table: pd.DataFrame  # indexed from 0, with columns named as the spec names them
    target: Floats | None  # 1 for the positive class and 0 for any other, or a number; NaN where missing
    weights: Floats  # positive; all 1 without `data.weight`
    left_out: tuple[LeftOut, ...] = ()

    def take(self, rows: Ints) -> "Dataset":
        return replace(
            self,
            table=self.table.take(rows).reset_index(drop=True),
            target=None if self.target is None else self.target[rows],
            weights=self.weights[rows],
        )

    def where(self, chosen: Mask) -> "Dataset":
        """A part of the rows, such as a segment. The others are not counted as left out."""
        return self.take(np.flatnonzero(chosen))

    def without(self, dropped: Mask, reason: str) -> "Dataset":
        """Leaves rows out of the audit, and records how many and why."""
        if not dropped.any():
            return self
        entry = LeftOut(reason=reason, rows=int(dropped.sum()))
        return replace(self.where(~dropped), left_out=(*self.left_out, entry))
