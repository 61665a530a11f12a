"""Cutting a sweep into pieces by row block and by feature.

The sizes are fixed, so that no choice of path and no order of addition depends on the number of threads or
workers, or on the predictor's batch.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Ints


@dataclass(frozen=True)
class Tiling:
    block_rows: int
    group_cells: int  # features are taken together until one block has this many cells

    def blocks(self, rows: Ints) -> list[Ints]:
        return np.array_split(rows, max(1, -(-len(rows) // self.block_rows)))

    def groups(self, all_settings: Sequence[pd.DataFrame], row_count: int) -> list[list[pd.DataFrame]]:
        groups: list[list[pd.DataFrame]] = []
        for settings in all_settings:
            if not groups or sum(map(len, groups[-1])) * row_count >= self.group_cells:
                groups.append([])
            groups[-1].append(settings)
        return groups

    def positions(self, rows: Ints) -> Iterator[Ints]:
        """For each block of the distinct rows, where they are in `rows`, which may repeat them."""
        order = np.argsort(rows, kind="stable")
        ordered = rows[order]
        for block in self.blocks(np.unique(rows)) if len(rows) else []:
            yield np.sort(order[slice(*np.searchsorted(ordered, [block[0], block[-1] + 1]))])


COARSE = Tiling(2_560, 2**22)  # where a cell costs next to nothing, and a call of the pipeline costs much
FINE = Tiling(256, 2**14)  # where the model predicts every cell
