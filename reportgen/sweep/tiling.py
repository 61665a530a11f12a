"""Cutting a sweep into pieces by row block and by feature.

The sizes are fixed, so that no choice of path and no order of addition depends on the number of threads or
workers, or on the predictor's batch.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints

Question = tuple[Ints, pd.DataFrame]  # row i under setting i

_FEWEST_ROWS = 64


@dataclass(frozen=True)
class Tiling:
    block_rows: int
    group_queries: int  # features are taken together until one block has this many queries
    run_queries: int | None = None  # if set, questions share nothing, and each is cut into runs this long

    def blocks(self, rows: Ints, all_settings: Sequence[pd.DataFrame] = ()) -> list[Ints]:
        """Smaller ones for many settings, so that a single map of two features can be shared out too."""
        most_settings = max([1, *map(len, all_settings)])
        return _split(rows, min(self.block_rows, max(_FEWEST_ROWS, self.group_queries // most_settings)))

    def groups(self, all_settings: Sequence[pd.DataFrame], row_count: int) -> list[list[pd.DataFrame]]:
        groups: list[list[pd.DataFrame]] = []
        for settings in all_settings:
            if not groups or sum(map(len, groups[-1])) * row_count >= self.group_queries:
                groups.append([])
            groups[-1].append(settings)
        return groups

    def in_pieces(
        self,
        questions: Sequence[Question],
        solve: Callable[[Iterable[list[Question]]], Iterable[Iterable[Floats]]],
    ) -> Iterator[Floats]:
        """Cuts the questions into pieces, has `solve` answer those in order, and joins the answers."""
        pieces = list(self._pieces([rows for rows, _ in questions]))
        asked = (
            [(questions[index][0][places], questions[index][1].take(places)) for index, places in piece]
            for piece in pieces
        )
        outputs = [np.empty(len(rows)) for rows, _ in questions]
        last_piece = {index: at for at, piece in enumerate(pieces) for index, _ in piece}
        solved, done = iter(solve(asked)), 0
        for question, finished in enumerate(outputs):
            while done <= last_piece.get(question, -1):
                for (index, places), answer in zip(pieces[done], next(solved), strict=True):
                    outputs[index][places] = answer
                done += 1
            yield finished

    def _pieces(self, all_rows: Sequence[Ints]) -> Iterator[list[tuple[int, Ints]]]:
        """Each piece lists some questions, by index, with the places of its queries in them."""
        asking = {index: rows for index, rows in enumerate(all_rows) if len(rows)}
        if self.run_queries:
            for index, rows in asking.items():
                yield from ([(index, run)] for run in _split(np.arange(len(rows)), self.run_queries))
        elif asking:
            firsts = [block[0] for block in self.blocks(np.unique(np.concatenate(list(asking.values()))))]
            by_block = {index: _by_block(rows, firsts) for index, rows in asking.items()}
            for block in range(len(firsts)):
                yield [(index, places[block]) for index, places in by_block.items() if len(places[block])]


def _split(values: Ints, most: int) -> list[Ints]:
    return np.array_split(values, max(1, -(-len(values) // most)))


def _by_block(rows: Ints, firsts: Sequence[int]) -> list[Ints]:
    order = np.argsort(rows, kind="stable")
    return np.split(order, np.searchsorted(rows[order], firsts[1:]))


COARSE = Tiling(4_096, 2**22)  # where a query costs next to nothing, and a call of the pipeline costs much
FINE = Tiling(512, 2**14, 2**13)  # where the model predicts every query
