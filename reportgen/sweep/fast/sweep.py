"""The sweep that tries each fast path in turn, and keeps an answer only if the model confirms it."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.derived.derivations import Derivations
from reportgen.models.predictor import Predictor
from reportgen.sweep.fast.patches import Patch, find_patches
from reportgen.sweep.fast.paths import (
    Declined,
    FastPath,
    Link,
    Mapper,
    PatchedColumns,
    Solver,
    candidate_links,
    paths_for,
)
from reportgen.sweep.fast.pipelines import ModelParts
from reportgen.sweep.fast.queries import Queries, split_by_part, stacked
from reportgen.sweep.plain import Sweep
from reportgen.sweep.tiling import COARSE, FINE, Question

_FEWEST_QUERIES_PER_SETTING = 8
_WIDE_FROM, _MANY_VALUES = 30, 128  # inputs, and settings
_SHARED_SOLVER_FROM = 0.8  # a question about a smaller share of its block is solved on its own rows


class FastSweep(Sweep):
    def __init__(
        self,
        predictor: Predictor,
        table: pd.DataFrame,
        scores: Floats,
        mapper: Mapper = map,
        derivations: Derivations | None = None,
    ) -> None:
        """`scores` are the model's own, for the rows as they are."""
        super().__init__(predictor, table, derivations)
        self.scores = scores
        try:
            parts = ModelParts.of(predictor)
            self.separable = parts.separable_inputs()
            inputs = self.table[list(predictor.inputs)]
            self.paths = paths_for(parts, inputs, mapper) if self.separable else []
        except Exception:  # these read libraries' internals, which another version may lay out differently
            self.separable, self.paths = set(), []
        self.calls_predict = all(isinstance(path, PatchedColumns) for path in self.paths)
        self.tiling = FINE if self.calls_predict else COARSE

    def across_many(self, rows: Ints, all_settings: Sequence[pd.DataFrame]) -> Iterator[Floats]:
        if not self.paths:
            yield from super().across_many(rows, all_settings)
            return
        blocks = self.tiling.blocks(rows, all_settings)
        for group in self.tiling.groups(all_settings, len(blocks[0])):
            answers = [self._grids(block, group) for block in blocks]
            # Several blocks are finished one at a time, while each one's transformed rows are at hand.
            by_block = answers if len(blocks) == 1 else map(list, answers)
            yield from map(np.vstack, zip(*by_block, strict=True))

    def _grids(self, rows: Ints, group: Sequence[pd.DataFrame]) -> Iterator[Floats]:
        answers = self._answers(rows, [Queries.grid(len(rows), settings) for settings in group])
        for settings, outputs in zip(group, answers, strict=True):
            yield outputs.reshape(len(rows), len(settings))

    def each_many(self, questions: Sequence[Question]) -> Iterator[Floats]:
        if self.calls_predict:  # a row is seldom repeated often enough here to pay for patching it
            return super().each_many(questions)
        return self.tiling.in_pieces(questions, partial(map, self._scattered))

    def _scattered(self, piece: list[Question]) -> Iterator[Floats]:
        block = np.unique(np.concatenate([rows for rows, _ in piece]))
        paired = [Queries.paired(np.searchsorted(block, rows), asked) for rows, asked in piece]
        return self._answers(block, [replace(one, many_values=self._has_many_values(one)) for one in paired])

    def _has_many_values(self, queries: Queries) -> bool:
        is_one_quantity = [dtype.kind in "iufM" for dtype in queries.settings.dtypes] == [True]
        is_wide = len(self.predictor.inputs) >= _WIDE_FROM
        return is_wide and is_one_quantity and len(queries.settings) > _MANY_VALUES

    def _answers(self, rows: Ints, questions: Sequence[Queries]) -> Iterator[Floats]:
        suited = [self._for_fast_paths(queries) for queries in questions]
        answers = _BlockRun(self, rows, list(filter(None, suited))).answers()
        for queries, suits in zip(questions, suited, strict=True):
            outputs = next(answers) if suits else None
            if outputs is None:
                outputs = self._predict(rows[queries.at_row], queries.settings, queries.at_setting)
            yield outputs

    def _for_fast_paths(self, queries: Queries) -> Queries | None:
        """The queries in terms of the model's inputs, or None if they do not suit a fast path."""
        repeated = len(queries) >= _FEWEST_QUERIES_PER_SETTING * len(queries.settings) > 0
        settings = self.derivations.as_inputs(queries.settings) if repeated or queries.many_values else None
        if settings is None or not self.separable.issuperset(settings):
            return None
        return replace(queries, settings=settings)


class _BlockRun:
    """Questions about one block of rows. They share a probe for each path, and one call of the model."""

    def __init__(self, sweep: FastSweep, rows: Ints, questions: Sequence[Queries]) -> None:
        self.sweep, self.rows, self.questions = sweep, rows, questions
        self.paths = [path for path in sweep.paths if sum(map(len, questions)) >= path.fewest_queries]
        self._prepared: dict[FastPath, tuple[Solver, Link, list[Patch | None]]] = {}

    def answers(self) -> Iterator[Floats | None]:
        """None where no fast path serves."""
        for index, queries in enumerate(self.questions):
            paths = [path for path in self.paths if queries.many_values or path.pays(queries)]
            attempts = (self._attempt(path, index) for path in paths)
            yield next((outputs for outputs in attempts if outputs is not None), None)

    def _attempt(self, path: FastPath, index: int) -> Floats | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                outputs = self._compute(path, index)
        except Declined:
            return None
        except Exception:  # whatever is wrong with the model itself, the plain sweep will report
            outputs = None
        if outputs is not None:
            positions, expected = self._spot_checks[index]
            if np.isfinite(outputs).all() and self._agree(outputs[positions], expected, path):
                self.sweep.used.add(path.name)
                return outputs.clip(0, 1) if self.sweep.predictor.probability else outputs
        self.sweep.rejected.add(path.name)
        return None

    def _compute(self, path: FastPath, index: int) -> Floats | None:
        if path not in self._prepared:
            try:
                self._prepared[path] = self._prepare(path)
            except Exception:
                self.paths.remove(path)
                raise
        solver, link, patches = self._prepared[path]
        patch, queries = patches[index], self.questions[index]
        if patch is None:
            return None
        if queries.many_values:
            patch, queries = path.merged(patch, queries)
            if not path.pays(queries):
                raise Declined
        at_row = queries.at_row
        if len(queries.rows) < _SHARED_SOLVER_FROM * len(self.rows):
            solver = path.solver(self.rows[queries.rows])
            at_row = np.searchsorted(queries.rows, at_row)
        return link(solver(patch, at_row, queries.at_setting))

    def _prepare(self, path: FastPath) -> tuple[Solver, Link, list[Patch | None]]:
        """Raises StopIteration unless some link gives every row its own score."""
        (matrix, margins, *_), scores = path.transformed_rows[self.rows], self.sweep.scores[self.rows]
        links = candidate_links(margins.shape[1], self.sweep.predictor.class_index)
        link = next(link for link in links if self._agree(link(margins), scores, path))
        patches = list(find_patches(partial(path.encode, self.rows), matrix, self.questions))
        return path.solver(self.rows), link, patches

    @cached_property
    def _spot_checks(self) -> list[tuple[Ints, Floats]]:
        """For each question, some of its queries and the model's own predictions for them."""
        positions = [queries.spot_checks() for queries in self.questions]
        parts = [queries.take(chosen) for queries, chosen in zip(self.questions, positions, strict=True)]
        expected = self.sweep.predictor(stacked(self.sweep.table, self.rows, parts))
        return list(zip(positions, split_by_part(expected, parts), strict=True))

    def _agree(self, outputs: Floats, expected: Floats, path: FastPath) -> bool:
        scale = 1 if self.sweep.predictor.probability else np.abs(self.sweep.scores[self.rows]).max()
        return bool(np.allclose(outputs, expected, rtol=path.tolerance, atol=path.tolerance * scale))
