"""The fast paths. Each turns transformed rows and a patch into margins, from which a link gives the output."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.effects.fast.cells import Cells, stacked
from reportgen.effects.fast.ensemble import Ensemble, TreeModel
from reportgen.effects.fast.patches import Patch, RowCache
from reportgen.effects.fast.pipelines import Parts, dense, stock_name
from reportgen.effects.fast.read_trees import read_trees
from reportgen.effects.fast.tree_pass import WORD, TreePass

Spread = Callable[..., Any]  # `map`, or a pool's: results come in order
Block = tuple[np.ndarray, ...]  # by row: the transformed values, the margins, and what else a path keeps

_WIDEST = 5_000  # transformed columns; rows are held dense
_PATCHED_VALUES = 2**21
_PILOT_ROWS = 16


class Declined(Exception):
    """A fast path cannot take this question, or would be slower than the next."""


class Path(ABC):
    name: str
    tolerance = 1e-12
    fewest_cells = 8_000  # that pay for the probe and the check, which are two more calls of the pipeline

    def __init__(self, parts: Parts, table: pd.DataFrame, spread: Spread) -> None:
        self.parts, self.table, self.spread = parts, table, spread
        self.blocks = RowCache(len(table), self._block)

    def encode(self, rows: Ints, probes: Sequence[Cells]) -> Floats:
        return self.numbers(self.parts.transform(stacked(self.table, rows, probes)))

    def _block(self, rows: Ints) -> Block:
        transformed = self.parts.transform(self.table.take(rows).reset_index(drop=True))
        if transformed.shape[1] > _WIDEST:
            raise Declined
        matrix = np.ascontiguousarray(self.numbers(transformed))
        return matrix, *self.own(matrix)

    def numbers(self, transformed: Any) -> Floats:
        return dense(transformed)

    @abstractmethod
    def own(self, matrix: Floats) -> Block:
        """The margins of the rows as they are, and what else to keep."""

    @abstractmethod
    def margins(self, block: Block, patch: Patch, cells: Cells) -> Floats:
        """Cells by margins."""


class ClosedForm(Path):
    name = "closed form"

    def own(self, matrix: Floats) -> Block:
        return (self._terms(matrix, True) + self.parts.estimator.intercept_,)

    def margins(self, block: Block, patch: Patch, cells: Cells) -> Floats:
        others = self._terms(block[0], ~patch.owned) + self.parts.estimator.intercept_
        feature = self._terms(patch.values, patch.owned)
        return others.take(cells.at_row, axis=0) + feature.take(cells.at_setting, axis=0)

    def _terms(self, matrix: Floats, columns: Any) -> Floats:
        # Not a BLAS product, whose last digits depend on a row's place and on the number of threads.
        return np.einsum("rc,mc->rm", matrix, np.atleast_2d(dense(self.parts.estimator.coef_)) * columns)


class OnePass(Path):
    name = "one pass over the trees"
    fewest_cells = 3_000

    def __init__(self, parts: Parts, table: pd.DataFrame, spread: Spread, model: TreeModel) -> None:
        super().__init__(parts, table, spread)
        self.model, self.ensemble, self.tolerance = model, Ensemble(model), model.tolerance

    def numbers(self, transformed: Any) -> Floats:
        return self.model.numbers(transformed)[:, self.ensemble.used_columns]

    def own(self, matrix: Floats) -> Block:
        leaves = self.ensemble.leaves(matrix, self.spread)
        sums = np.tile(self.model.offsets.astype(float), (len(matrix), 1))
        for margin, column in zip(self.ensemble.margin_of_tree, leaves.T, strict=True):
            sums[:, margin] += self.ensemble.value.take(column)
        return sums / self.model.divisor, sums, leaves

    def margins(self, block: Block, patch: Patch, cells: Cells) -> Floats:
        matrix, _, sums, leaves = block
        starts, changes = range(0, len(patch.values), WORD), []
        # Costs are in nodes visited for one row. Setting a pass up costs about half a visit for each node.
        budget = self._predict_cost(leaves) * len(cells) / len(matrix) / len(starts)
        budget -= len(self.ensemble) / 2 / len(matrix)
        for start in starts:
            if budget <= 0:
                raise Declined
            one_pass = TreePass(self.ensemble, patch.owned, patch.values[start : start + WORD])
            pilot = slice(None, None, max(1, len(matrix) // _PILOT_ROWS))
            if not changes and one_pass.visits(matrix[pilot], leaves[pilot]) > budget * len(matrix[pilot]):
                raise Declined
            changes.append(one_pass.changes(matrix, leaves, sums.shape[1], self.spread))
        totals = sums[:, :, None] + np.concatenate(changes, axis=2)
        return totals[cells.at_row, :, cells.at_setting] / self.model.divisor

    def _predict_cost(self, leaves: Ints) -> float:
        steps = self.ensemble.depths(leaves[:_PILOT_ROWS]).sum(axis=1).mean()
        return float(steps * self.model.step_cost + len(self.ensemble.used_columns) / 4)


class PatchedColumns(Path):
    """Skips the transformers, and calls the final estimator's own predict."""

    name = "patched columns"

    @cached_property
    def _form(self) -> Any:
        """A transformed row, for the container and types that the estimator expects."""
        return self.parts.transform(self.table.head(1))

    def numbers(self, transformed: Any) -> Floats:
        dtypes = transformed.dtypes if isinstance(transformed, pd.DataFrame) else [transformed.dtype]
        if any(dtype.kind not in "biuf" for dtype in dtypes):
            raise Declined
        return dense(transformed)

    def own(self, matrix: Floats) -> Block:
        return (self._predict(matrix),)

    def margins(self, block: Block, patch: Patch, cells: Cells) -> Floats:
        others, feature = np.where(patch.owned, 0, block[0]), np.where(patch.owned, patch.values, 0)
        size = max(1, _PATCHED_VALUES // max(others.shape[1], 100))
        if sparse.issparse(self._form):
            others, feature, size = (
                sparse.csr_matrix(others),
                sparse.csr_matrix(feature),
                _PATCHED_VALUES // 100,
            )

        def predict(start: int) -> Floats:
            batch = slice(start, start + size)
            return self._predict(others[cells.at_row[batch]] + feature[cells.at_setting[batch]])

        # Other libraries run their own threads, and a user's class may not be safe to share.
        spread = self.spread if stock_name(self.parts.estimator) else map
        return np.concatenate(list(spread(predict, range(0, len(cells), size))))

    def _predict(self, matrix: Any) -> Floats:
        form, estimator = self._form, self.parts.estimator
        if isinstance(form, pd.DataFrame):
            values = pd.DataFrame(matrix, columns=form.columns).astype(form.dtypes)
        else:
            values = (type(form)(matrix) if sparse.issparse(form) else matrix).astype(form.dtype, copy=False)
        methods = ["predict_proba"] * self.parts.predictor.probability + ["decision_function", "predict"]
        predict = next(getattr(estimator, name) for name in methods if hasattr(estimator, name))
        return np.asarray(predict(values), dtype=float).reshape(matrix.shape[0], -1)


def paths_for(parts: Parts, table: pd.DataFrame, spread: Spread) -> list[Path]:
    """Those that suit the model, the fastest first."""
    paths: list[Path] = []
    if _is_linear(parts.estimator):
        paths.append(ClosedForm(parts, table, spread))
    elif model := read_trees(parts.estimator, parts.predictor.class_index):
        paths.append(OnePass(parts, table, spread, model))
    if parts.steps:
        paths.append(PatchedColumns(parts, table, spread))
    return paths


def _is_linear(estimator: Any) -> bool:
    family = type(estimator).__module__.startswith("sklearn.linear_model")
    name = stock_name(estimator)
    return bool(name) and (family or name.startswith("Linear")) and hasattr(estimator, "coef_")
