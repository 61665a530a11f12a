"""Times the model on a few rows."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.effects.grids import shown_features
from reportgen.intake.scored_data import ScoredData
from reportgen.sweep.plain import Sweep

_SIZES = (8, 500, 8_000)  # rows in a call
_LONG_ENOUGH = 0.5  # seconds, for a timing to stand above the noise
_TIMED_FEATURES = 5


@dataclass(frozen=True)
class ModelSpeed:
    """In seconds."""

    per_call: float = 0.0
    per_row: float = 0.0
    per_fast_answer: float | None = None  # if a fast path answers the sweep without the model
    batch_rows: int = 1

    def predicting(self, rows: int, calls: int) -> float:
        return rows * self.per_row + max(calls, rows / self.batch_rows) * self.per_call

    def sweeping(self, rows: int, calls: int) -> float:
        return self.predicting(rows, calls) if self.per_fast_answer is None else rows * self.per_fast_answer


def model_speed(scored: ScoredData, sweep: Sweep | None) -> ModelSpeed:
    if sweep is None:
        return ModelSpeed()

    def predicting(size: int) -> float:
        return _seconds(lambda: sweep.predictor(sweep.table.take(np.arange(size) % len(sweep.table))))

    least = predicting(_SIZES[0])
    for size in _SIZES[1:]:
        if (most := predicting(size)) - least > _LONG_ENOUGH:
            break
    per_row = max(most - least, 0) / (size - _SIZES[0])
    per_call = max(least - _SIZES[0] * per_row, 0)
    fast = None if sweep.calls_predict else _per_fast_answer(scored, sweep)
    return ModelSpeed(per_call, per_row, fast, sweep.predictor.batch_rows)


def _per_fast_answer(scored: ScoredData, sweep: Sweep) -> float | None:
    """From features that are spread over the table, asked about together as a run would."""
    names, points = shown_features(scored), scored.spec.effects.grid_points
    chosen = [scored.features[name] for name in names[:: -(-len(names) // _TIMED_FEATURES) or 1]]
    grids = [feature.column.iloc[:points].reset_index(drop=True).to_frame() for feature in chosen]
    rows = np.arange(len(sweep.table))
    if not grids:
        return None
    sweep.across(rows, grids[0])  # pays for setting up
    return _seconds(lambda: list(sweep.across_many(rows, grids))) / (len(rows) * sum(map(len, grids)))


def _seconds(work: Callable[[], object]) -> float:
    """The best of three for quick work, which any pause would distort."""
    first = timeit.timeit(work, number=1)
    return first if first > _LONG_ENOUGH / 2 else min(first, *timeit.repeat(work, number=1, repeat=2))
