"""The sweep, spread over Dask workers by feature and row block."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.derived.derivations import Derivations
from reportgen.intake.workers import Workers
from reportgen.models.predictor import Predictor
from reportgen.sweep.fast.sweep import FastSweep
from reportgen.sweep.plain import Sweep
from reportgen.sweep.tiling import Question

_TaskResult = tuple[Any, set[str], set[str]]  # outputs, and the paths that were used and that were rejected


@dataclass
class _WorkerRows:
    """Sent apart from the model, which a worker may already have from scoring."""

    table: pd.DataFrame
    scores: Floats
    fast_paths: bool
    derivations: Derivations
    built: Sweep | None = None

    def build(self, predictor: Predictor) -> Sweep:
        if self.fast_paths:
            return FastSweep(predictor, self.table, self.scores, derivations=self.derivations)
        return Sweep(predictor, self.table, self.derivations)

    def sweep(self, predictor: Predictor) -> Sweep:
        """The worker's one sweep, with a record of paths for this task alone."""
        self.built = self.built or self.build(predictor)
        sweep = copy(self.built)
        sweep.used, sweep.rejected = set(), set()
        return sweep


def _across(predictor: Predictor, rows: _WorkerRows, task: tuple[Ints, list[pd.DataFrame]]) -> _TaskResult:
    sweep = rows.sweep(predictor)
    return list(sweep.across_many(*task)), sweep.used, sweep.rejected


def _each(predictor: Predictor, rows: _WorkerRows, task: list[Question]) -> _TaskResult:
    sweep = rows.sweep(predictor)
    return list(sweep.each_many(task)), sweep.used, sweep.rejected


class ClusterSweep(Sweep):
    """Tasks are the pieces that a local sweep would work through, so the answers are the same."""

    def __init__(
        self,
        predictor: Predictor,
        table: pd.DataFrame,
        scores: Floats,
        fast_paths: bool,
        workers: Workers,
        derivations: Derivations | None = None,
    ) -> None:
        super().__init__(predictor, table, derivations)
        self._workers, self._worker_rows = (
            workers,
            _WorkerRows(self.table, scores, fast_paths, self.derivations),
        )
        self.tiling = self._worker_rows.build(predictor).tiling

    def across_many(self, rows: Ints, all_settings: Sequence[pd.DataFrame]) -> Iterator[Floats]:
        blocks = self.tiling.blocks(rows, all_settings)
        groups = self.tiling.groups(all_settings, len(blocks[0]))
        results = self._run(_across, [(block, group) for group in groups for block in blocks])
        for _ in groups:
            yield from map(np.vstack, zip(*[next(results) for _ in blocks], strict=True))

    def each_many(self, questions: Sequence[Question]) -> Iterator[Floats]:
        return self.tiling.in_pieces(questions, lambda pieces: self._run(_each, list(pieces)))

    def _run(self, function: Any, tasks: Sequence[Any]) -> Iterator[Any]:
        for outputs, used, rejected in self._workers.map(
            function, (self.predictor, self._worker_rows), tasks
        ):
            self.used |= used
            self.rejected |= rejected
            yield outputs
