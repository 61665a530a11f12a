"""The fast paths. Each turns transformed rows and a patch into margins; a link then gives the output."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax

from reportgen.arrays import Floats, Ints
from reportgen.models.families import FAMILIES
from reportgen.models.families.family import stock_name
from reportgen.models.trees import TreeModel, dense
from reportgen.progress import waiting_for_model
from reportgen.sweep.fast.patches import Patch, RowCache
from reportgen.sweep.fast.pipelines import ModelParts
from reportgen.sweep.fast.queries import Queries, stacked
from reportgen.sweep.fast.tree_pass import (
    Ensemble,
    TreePass,
    distinct_settings,
    own_leaves,
    pass_cost,
    steps_per_row,
    sums_of_own_leaves,
)
from reportgen.wording import count

Link = Callable[[Floats], Floats]  # from margins to the output under audit
Mapper = Callable[..., Any]  # `map`, or a pool's: results come in order
Solver = Callable[[Patch, Ints, Ints], Floats]  # the margins of queries, from their rows and settings

_WIDEST = 5_000  # transformed columns; rows are held dense
_PATCHED_VALUES = 2**21
_PATCHED_ROWS = 4_000
_CELL_COST = 25  # nanoseconds, to build one value of a frame and hand it to the model


class Declined(Exception):
    """A fast path cannot take what this model's transformers give, or would be slower."""


class FastPath(ABC):
    name: str
    tolerance = 1e-12
    fewest_queries = 8_000  # that pay for the probe and the check, which are two more calls of the pipeline

    def __init__(self, parts: ModelParts, table: pd.DataFrame, mapper: Mapper) -> None:
        self.parts, self.table, self.mapper = parts, table, mapper
        self.transformed_rows = RowCache(len(table), self._transformed)

    def encode(self, rows: Ints, probes: Sequence[Queries]) -> Floats:
        return self.numbers(self.parts.transform(stacked(self.table, rows, probes)))

    def _transformed(self, rows: Ints) -> tuple[np.ndarray, ...]:
        transformed = self.parts.transform(self.table.take(rows).reset_index(drop=True))
        if transformed.shape[1] > _WIDEST:
            raise Declined
        return self._to_keep(self.numbers(transformed))

    def _to_keep(self, matrix: Floats) -> tuple[np.ndarray, ...]:
        """Transformed rows, their margins, and whatever else the path needs of each row."""
        return matrix, self.margins(matrix)

    def numbers(self, transformed: Any) -> Floats:
        return dense(transformed)

    def pays(self, queries: Queries) -> bool:
        """Whether this is faster than the next path. It is estimated, never timed, so that runs repeat."""
        return True

    def merged(self, patch: Patch, queries: Queries) -> tuple[Patch, Queries]:
        """The same queries, with one setting for all those that the model cannot tell apart."""
        return patch, queries

    @abstractmethod
    def margins(self, matrix: Floats) -> Floats:
        """Of transformed rows as they are."""

    @abstractmethod
    def solver(self, rows: Ints) -> Solver: ...


class ClosedForm(FastPath):
    name = "closed form"

    @cached_property
    def _weights(self) -> Floats:
        return np.atleast_2d(dense(self.parts.estimator.coef_))

    def margins(self, matrix: Floats) -> Floats:
        return np.einsum("rc,mc->rm", matrix, self._weights) + self.parts.estimator.intercept_

    def solver(self, rows: Ints) -> Solver:
        matrix, weights, intercept = (
            self.transformed_rows[rows][0],
            self._weights,
            self.parts.estimator.intercept_,
        )

        def margins(patch: Patch, at_row: Ints, at_setting: Ints) -> Floats:
            # Not BLAS products, whose last digits depend on a row's place and on the number of threads.
            others = np.einsum("rc,mc->rm", matrix, weights * ~patch.owned) + intercept
            feature = np.einsum("sc,mc->sm", patch.values, weights * patch.owned)
            return others.take(at_row, axis=0) + feature.take(at_setting, axis=0)

        return margins


class OnePass(FastPath):
    name = "one pass over the trees"
    fewest_queries = 3_000

    def __init__(self, parts: ModelParts, table: pd.DataFrame, mapper: Mapper, model: TreeModel) -> None:
        super().__init__(parts, table, mapper)
        self.ensemble, self.tolerance = Ensemble(model), model.tolerance
        self.model = replace(model, trees=())

    def numbers(self, transformed: Any) -> Floats:
        return self.model.numbers(transformed)[:, self.ensemble.used_columns]

    def pays(self, queries: Queries) -> bool:
        predicting = len(queries) * steps_per_row(self.ensemble) * self.model.step_cost
        if queries.many_values:
            predicting += len(queries) * self.table.shape[1] * _CELL_COST
        return pass_cost(self.ensemble, len(queries.rows), len(queries.settings)) < predicting

    def merged(self, patch: Patch, queries: Queries) -> tuple[Patch, Queries]:
        kept, same_as = distinct_settings(self.ensemble, patch)
        fewer = replace(queries, settings=queries.settings.take(kept), at_setting=same_as[queries.at_setting])
        return Patch(patch.owned, patch.values[kept]), fewer

    def _to_keep(self, matrix: Floats) -> tuple[np.ndarray, ...]:
        leaves = own_leaves(self.ensemble, matrix, self.mapper)
        return (
            matrix,
            self._margins_of(sums_of_own_leaves(self.ensemble, leaves, self.ensemble.value)),
            leaves,
        )

    def _margins_of(self, sums: Floats) -> Floats:
        return (self.model.offsets + sums) / self.model.divisor

    def margins(self, matrix: Floats) -> Floats:
        return self._to_keep(matrix)[1]

    def solver(self, rows: Ints) -> Solver:
        matrix, _, leaves = self.transformed_rows[rows]
        tree_pass = TreePass(self.ensemble, matrix, leaves, self.mapper)
        return lambda patch, at_row, at_setting: self._margins_of(tree_pass.sums(patch, at_row, at_setting))


class PatchedColumns(FastPath):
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

    def margins(self, matrix: Floats) -> Floats:
        unchanged = Patch(np.zeros(matrix.shape[1], dtype=bool), matrix[:1])
        return self._solver(matrix)(unchanged, np.arange(len(matrix)), np.zeros(len(matrix), dtype=int))

    def solver(self, rows: Ints) -> Solver:
        return self._solver(self.transformed_rows[rows][0])

    def _solver(self, matrix: Floats) -> Solver:
        is_sparse = sparse.issparse(self._form)
        stored, size = sparse.csr_matrix if is_sparse else np.asarray, _PATCHED_ROWS
        if not is_sparse:
            size = min(size, _PATCHED_VALUES // matrix.shape[1])
        # Other libraries run their own threads, and a user's class may not be safe to share.
        mapper = self.mapper if stock_name(self.parts.estimator) else map

        def margins(patch: Patch, at_row: Ints, at_setting: Ints) -> Floats:
            others, feature = (
                stored(np.where(patch.owned, 0, matrix)),
                stored(np.where(patch.owned, patch.values, 0)),
            )

            def predict(start: int) -> Floats:
                batch = slice(start, start + size)
                return self._predict(others[at_row[batch]] + feature[at_setting[batch]])

            return np.concatenate(list(mapper(predict, range(0, len(at_row), size))))

        return margins

    def _predict(self, matrix: Any) -> Floats:
        form, estimator = self._form, self.parts.estimator
        if isinstance(form, pd.DataFrame):
            values = pd.DataFrame(matrix, columns=form.columns).astype(form.dtypes)
        else:
            values = (type(form)(matrix) if sparse.issparse(form) else matrix).astype(form.dtype, copy=False)
        methods = ["predict_proba"] * self.parts.predictor.probability + ["decision_function", "predict"]
        predict = next(getattr(estimator, name) for name in methods if hasattr(estimator, name))
        with waiting_for_model(f"score {count(matrix.shape[0], 'row')}"):
            return np.asarray(predict(values), dtype=float).reshape(matrix.shape[0], -1)


def paths_for(parts: ModelParts, table: pd.DataFrame, mapper: Mapper) -> list[FastPath]:
    """Those that suit the model, the fastest first."""
    paths: list[FastPath] = []
    if _is_linear(parts.estimator):
        paths.append(ClosedForm(parts, table, mapper))
    elif model := read_trees(parts.estimator, parts.predictor.class_index):
        paths.append(OnePass(parts, table, mapper, model))
    if parts.steps:
        paths.append(PatchedColumns(parts, table, mapper))
    return paths


def read_trees(estimator: Any, class_index: int | None) -> TreeModel | None:
    """None for anything but a sum of trees with one number in each leaf."""
    for family in FAMILIES:
        if family.trees and stock_name(estimator, family.package):
            return family.trees(estimator, class_index)
    return None


def _is_linear(estimator: Any) -> bool:
    in_linear_model = type(estimator).__module__.startswith("sklearn.linear_model")
    name = stock_name(estimator)
    return bool(name) and (in_linear_model or name.startswith("Linear")) and hasattr(estimator, "coef_")


def candidate_links(margin_count: int, class_index: int | None) -> list[Link]:
    if margin_count > 1:
        return [
            lambda margins: margins[:, class_index],
            lambda margins: softmax(margins, axis=1)[:, class_index],
            lambda margins: expit(margins[:, class_index]) / expit(margins).sum(axis=1),
        ]
    # One margin speaks for the second class, so the first class's output is its mirror image.
    return [
        lambda margins: margins[:, 0],
        lambda margins: expit(margins[:, 0]),
        lambda margins: expit(-margins[:, 0]),
        lambda margins: -margins[:, 0],
        lambda margins: np.exp(margins[:, 0]),
        lambda margins: expit(2 * margins[:, 0]),
        lambda margins: expit(-2 * margins[:, 0]),
    ]
