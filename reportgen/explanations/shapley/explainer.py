"""Choosing the scale and the engine. An engine's answer is kept only if the model confirms it."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.sampling import Sample
from reportgen.errors import ReportgenError
from reportgen.explanations.shapley.closed_form import AdditiveTerms, Coefficients
from reportgen.explanations.shapley.enumeration import Enumeration, enumeration_cost
from reportgen.explanations.shapley.game import Engine, Game, Mismatch, Solution
from reportgen.explanations.shapley.permutations import Permutations, sampling_cost
from reportgen.explanations.shapley.structure import Structure
from reportgen.explanations.shapley.trees import TreePass
from reportgen.intake.workers import Workers
from reportgen.progress import Progress, silent, tracked
from reportgen.spec.explanations import Scale
from reportgen.sweep.fast.paths import OnePass

_WORTH_OF_EXACTNESS = 8  # an exact tree pass may take this many times as long as sampling would
_FEWEST_PREDICTIONS = 500_000  # so few take seconds at most, and a tree pass as quick is always made
_PROBED_ROWS = 200
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Effort:
    """What one person's values may cost, where the model's structure gives no shortcut."""

    enumerated: int  # the most predictions that enumeration may take
    draws: int  # otherwise, pairs of permutations


FOR_ONE_PERSON, FOR_REASONS, FOR_AN_AUDIT = Effort(2**22, 4_096), Effort(2**16, 256), Effort(2**14, 64)


@dataclass(frozen=True)
class ShapleyValues:
    values: Floats  # people by players; each row adds up to the person's output less the baseline
    margins: Floats  # half the width of each value's interval; zero where it is exact
    baseline: float
    method: str  # completes "They are …"


@dataclass(frozen=True)
class Explainer:
    game: Game
    structure: Structure | None = None
    may_add_up: bool = False  # whether a trial may take the model for a sum of terms
    workers: Workers = field(default_factory=Workers)

    @classmethod
    def of(
        cls,
        game: Game,
        rows: Ints,
        scale: Scale | None,
        fast_paths: bool,
        is_function: bool,
        workers: Workers,
    ) -> "Explainer":
        """`rows` are some to try the model on. A function may hide any rule, so no trial vouches for one."""
        with warnings.catch_warnings(action="ignore"):
            structure = Structure.of(game, rows)
        if scale is None and structure is None and not is_function and game.sweep.predictor.probability:
            scale = "logit" if _adds_up(replace(game, scale="logit"), rows[:_PROBED_ROWS]) else "output"
        game = replace(game, scale=scale or (structure.scale if structure else "output"))
        usable = fast_paths and structure and structure.scale == game.scale and structure.separates(game)
        return cls(game, structure if usable else None, fast_paths and not is_function, workers)

    def explain(
        self, people: Ints, background: Sample, effort: Effort, progress: Progress = silent
    ) -> ShapleyValues:
        *shortcuts, last_resort = self._engines(len(people), background, effort)
        for build in shortcuts:
            try:
                with warnings.catch_warnings(action="ignore"):
                    return self._checked(build(), people, progress)
            except (ReportgenError, MemoryError):
                raise
            except Exception:  # a mismatch, or a library whose internals are laid out in another way
                continue
        return self._solved(last_resort(), people, progress)

    def _engines(self, people: int, background: Sample, effort: Effort) -> Iterator[Callable[[], Engine]]:
        """The quickest exact one first. The last only ever calls the model."""
        game, players = self.game, len(self.game.players)
        sampling, enumerating = (
            sampling_cost(players, effort.draws),
            enumeration_cost(players, len(background.rows)),
        )
        if self.structure and isinstance(self.structure.path, OnePass):
            predictions = max(_WORTH_OF_EXACTNESS * sampling, _FEWEST_PREDICTIONS // max(people, 1))
            yield partial(_tree_pass, game, background, self.structure, predictions, people)
        elif self.structure:
            yield partial(Coefficients, game, background, self.structure)
        if enumerating <= max(effort.enumerated, sampling):
            yield partial(Enumeration, game, background)
            return
        if self.may_add_up:
            yield partial(AdditiveTerms, game, background)
        yield partial(Permutations, game, background, effort.draws)

    def _checked(self, engine: Engine, people: Ints, progress: Progress) -> ShapleyValues:
        solved = self._solved(engine, people, progress)
        totals = solved.baseline + solved.values.sum(axis=1)
        self.game.require_match(totals, self.game.outputs[people], engine.tolerance)
        return solved

    def _solved(self, engine: Engine, people: Ints, progress: Progress) -> ShapleyValues:
        step = engine.block_people
        blocks = [slice(start, start + step) for start in range(0, len(people), step)]
        tasks = [(block, part) for block in blocks for part in engine.parts(len(people))]
        solutions = self.workers.map(_solve, (engine,), [(people[block], part) for block, part in tasks])
        values, margins = np.zeros((2, len(people), len(self.game.players)))
        for (block, _), solution in zip(tracked(tasks, "Explaining", progress), solutions, strict=True):
            values[block] += solution.values
            margins[block] += solution.margins
        # An input that played no part gets exactly zero, and not the arithmetic's last digits.
        size = abs(engine.baseline) + np.abs(values).sum(axis=1, keepdims=True)
        values[np.abs(values) < _ROUNDING * size] = 0
        return ShapleyValues(values, margins, engine.baseline, engine.method)


def _solve(engine: Engine, task: tuple[Ints, Any]) -> Solution:
    return engine.solve(*task)


def _tree_pass(game: Game, background: Sample, structure: Structure, predictions: int, people: int) -> Engine:
    engine = TreePass(game, background, structure)
    if not engine.is_quicker_than(predictions, people):
        raise Mismatch
    return engine


def _adds_up(game: Game, rows: Ints) -> bool:
    try:
        AdditiveTerms(game, Sample(rows, np.ones(len(rows)))).solve(rows, None)
    except Mismatch:
        return False
    return True
