"""What every explanation starts from: the audited rows, followed by the applicants to explain, if any."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.features import REGULAR, Feature, describe_feature
from reportgen.data.labels import name_finder
from reportgen.data.sampling import Sample
from reportgen.effects.grids import WeightedValues
from reportgen.errors import InputError, suggest
from reportgen.explanations.shapley.explainer import Effort, Explainer, ShapleyValues
from reportgen.explanations.shapley.game import Game
from reportgen.intake.decision import cutoffs_of, is_favored
from reportgen.intake.scored_data import ScoredData
from reportgen.models.predictor import Predictor
from reportgen.progress import Progress, silent
from reportgen.result.base import Value
from reportgen.spec import Spec
from reportgen.spec.explanations import Baseline, ExplanationsSpec
from reportgen.spec.origin import KeyPath
from reportgen.stats import MIN_ROWS, log_odds_floor
from reportgen.sweep.plain import Sweep
from reportgen.wording import listing

_NEAR_CUTOFF = 0.05  # of the rows that face it


@dataclass(frozen=True)
class ExplainedData:
    """Backgrounds, ranges and spreads come from the audited rows alone."""

    scored: ScoredData
    table: pd.DataFrame
    outputs: Floats
    cutoffs: Floats

    @classmethod
    def of(cls, scored: ScoredData, applicants: pd.DataFrame | None = None) -> "ExplainedData":
        predictor, table = require_model(scored), scored.dataset.table
        if applicants is None:
            return cls(scored, table, scored.scores, scored.cutoffs)
        joined = pd.DataFrame({name: _joined(table[name], column) for name, column in applicants.items()})
        outputs = np.r_[scored.scores, predictor(joined.iloc[len(table) :])]
        return cls(scored, joined, outputs, np.r_[scored.cutoffs, cutoffs_of(scored.decision, applicants)])

    @property
    def spec(self) -> Spec:
        return self.scored.spec

    @property
    def settings(self) -> ExplanationsSpec:
        return self.spec.explanations or ExplanationsSpec()

    @property
    def audited(self) -> Ints:
        return np.arange(len(self.scored.scores))

    @property
    def applicants(self) -> Ints:
        return np.arange(len(self.scored.scores), len(self.table))

    @property
    def sign(self) -> int:
        """Multiplies an output so that higher is better for the person. Zero if the spec does not say."""
        return {"high": 1, "low": -1, None: 0}[self.scored.decision.favorable]

    @cached_property
    def features(self) -> dict[str, Feature]:
        """The players, in their order."""
        return {name: self.feature(name) for name in self.scored.derivations.own_inputs}

    def feature(self, name: str) -> Feature:
        if not len(self.applicants) and name in self.scored.features:
            return self.scored.features[name]
        return describe_feature(self.spec, self.table[name])

    @cached_property
    def sweep(self) -> Sweep:
        """A plain one."""
        return Sweep(require_model(self.scored), self.table, self.scored.derivations)

    @cached_property
    def explainer(self) -> Explainer:
        scored, model = self.scored, self.scored.scoring.source.model
        game = Game(self.sweep, self.outputs, "output", log_odds_floor(scored.scores), self.spec.seed)
        is_function = not (model and model.libraries)
        rows, fast_paths = self._everyone().rows, self.spec.execution.fast_paths
        return Explainer.of(game, rows, self.settings.scale, fast_paths, is_function, scored.workers)

    def favored(self, rows: Ints, outputs: Floats | None = None) -> Mask:
        """With the rows' own outputs, or with others: one for each row, or a row of them."""
        outputs = self.outputs[rows] if outputs is None else outputs
        return is_favored(self.scored.decision, outputs.T, self.cutoffs[rows]).T

    def observed(self, feature: Feature) -> WeightedValues:
        return WeightedValues.of(feature.numbers[self.audited], self.scored.dataset.weights)

    def level_weights(self, feature: Feature) -> Floats:
        return feature.level_weights(np.r_[self.scored.dataset.weights, np.zeros(len(self.applicants))])

    def shapley(
        self, people: Ints, effort: Effort, progress: Progress = silent, baseline: Baseline | None = None
    ) -> ShapleyValues:
        """Against the spec's baseline, by default. Its `method` is in whole sentences."""
        if (baseline or self.settings.baseline) == "everyone":
            background = self._everyone()
            solved = self.explainer.explain(people, background, effort, progress)
            whom = self._audited_rows(background)
            whom = f"all {whom}" if len(background.rows) == len(self.audited) else f"{whom} drawn at random"
            return replace(solved, method=self._method_text([solved], whom))
        # Near another segment's cutoff, people may be worse off than someone who is declined in this one.
        cutoffs, places = np.unique(self.cutoffs[people], return_inverse=True)
        backgrounds = [self._near(cutoff) for cutoff in cutoffs]
        parts = [
            self.explainer.explain(people[places == place], background, effort, progress)
            for place, background in enumerate(backgrounds)
        ]
        back = np.argsort(np.argsort(places, kind="stable"))
        whom = "the audited rows nearest to the cutoff of the person’s segment"
        if len(backgrounds) == 1:
            side = (
                "on its favorable side" if self.favored(backgrounds[0].rows).all() else "none of them favored"
            )
            whom = f"{self._audited_rows(backgrounds[0])} nearest to the cutoff, {side}"
        return ShapleyValues(
            np.vstack([part.values for part in parts])[back],
            np.vstack([part.margins for part in parts])[back],
            float(np.average([part.baseline for part in parts], weights=np.bincount(places))),
            self._method_text(parts, whom),
        )

    def _everyone(self) -> Sample:
        return self.scored.draw.plain(self.settings.background_rows)

    def _near(self, cutoff: float) -> Sample:
        """Of the rows that face this cutoff, those that were only just favored."""
        facing: Ints = np.flatnonzero(self.cutoffs[self.audited] == cutoff)
        facing = facing if len(facing) else self.audited
        favored = is_favored(self.scored.decision, self.outputs[facing], np.full(len(facing), cutoff))
        among = facing[favored] if favored.any() else facing
        distances = np.abs(self.outputs[among] - cutoff)
        nearest = min(len(among), max(MIN_ROWS, round(_NEAR_CUTOFF * len(facing))))
        among = among[distances <= np.sort(distances)[nearest - 1]]
        return self.scored.draw.plain(self.settings.background_rows, among)

    def _audited_rows(self, background: Sample) -> str:
        return self.spec.head_count(len(background.rows), "audited row", "audited rows")

    def _method_text(self, parts: list[ShapleyValues], whom: str) -> str:
        derivations, methods = self.scored.derivations, dict.fromkeys(part.method for part in parts)
        scale = "in log-odds" if self.explainer.game.scale == "logit" else "in the output’s own units"
        text = (
            f"The Shapley values are {scale}. They are {', or '.join(methods)}. "
            f"The baseline comes from {self.scored.scoring.data.name}: it is the mean of {whom}."
        )
        if derived := [self.spec.label_of(name) for name in derivations.inputs if name in derivations.rules]:
            text += f" Derived inputs count under their sources: {listing(derived)}."
        return text

    def column_named(self, keys: KeyPath, written: str) -> str:
        """An input or a source of one, however the spec spells it."""
        columns = self.scored.derivations.columns
        if (position := name_finder(columns).one(written)) is None:
            cause = f"{written!r} is not an input of the model."
            raise InputError(self.spec.problem(keys, cause, suggest(written, columns)))
        return columns[position]

    def attributes_behind(self, players: Iterable[str]) -> list[str]:
        """The labels of the sensitive attributes that are among these players, or follow from them."""
        roots, among = self.scored.derivations.roots, set(players)
        return [
            self.spec.label_of(name)
            for name in self.spec.sensitive_attributes
            if any(among.intersection(roots(column)) for column in self.spec.attribute_columns(name))
        ]


def require_model(scored: ScoredData) -> Predictor:
    if scored.predictor is None:
        cause = "Recorded scores cannot be explained: that takes the model itself."
        raise InputError(scored.spec.problem(("model", "score_column"), cause, "Give `path` or `callable`."))
    return scored.predictor


def value_at(feature: Feature, row: int) -> Value | None:
    """As a case stores it: a number where the data has one, a date in ISO form, or a level's name."""
    if feature.codes[row] == REGULAR:
        return feature.shown([feature.numbers[row]])[0]
    value = feature.column.iloc[row]
    if pd.isna(value):
        return None
    is_number = types.is_number(value) and not types.is_bool(value) and np.isfinite(value)
    return float(cast(float, value)) if is_number else feature.levels[feature.codes[row]]


def _joined(first: pd.Series, second: pd.Series) -> pd.Series:
    if isinstance(first.dtype, pd.CategoricalDtype):
        known = first.cat.categories
        levels = known.append(second.cat.categories.difference(known, sort=False).astype(object))
        levels = known if len(levels) == len(known) else levels
        first, second = (one.cat.set_categories(levels, first.cat.ordered) for one in (first, second))
    return pd.concat([first, second], ignore_index=True)
