"""How much the model's accuracy rests on a feature: permutation importance, and its curves."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.features import REGULAR, Feature
from reportgen.data.sampling import Sample, generator
from reportgen.effects.curves import mean_curve
from reportgen.effects.ice import Ice, IceCurves
from reportgen.effects.measure import FeatureResponse
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Estimate
from reportgen.result.effects import ImportanceCurves
from reportgen.stats import estimate, mean_with_margin
from reportgen.sweep.plain import Sweep

_DONORS = 3
LOSSES = {"probability": "Brier score", "value": "mean squared error", "score": "share of wrong decisions"}


class Importance:
    """For the sampled rows whose true outcome is known."""

    def __init__(
        self,
        scored: ScoredData,
        sweep: Sweep,
        sample: Sample,
        target: Floats,
        shown: Sequence[FeatureResponse],
    ) -> None:
        self._scored, self._sample = scored, sample
        self._target = target[sample.rows, None]
        self._known = ~np.isnan(self._target[:, 0])
        self.loss_name = LOSSES[scored.model.output]
        asked = [one.feature for one in shown if one.ice and _ice_columns(one.feature, one.ice) is None]
        rows = np.repeat(sample.rows, _DONORS)
        answers = sweep.each_many([(rows, self._donated(feature)) for feature in asked])
        self._permuted = {feature.name: next(answers).reshape(-1, _DONORS) for feature in asked}

    @classmethod
    def of(cls, scored: ScoredData, sweep: Sweep, shown: Sequence[FeatureResponse]) -> "Importance | None":
        sample, target = scored.draw.sample(), scored.dataset.target
        if target is None or np.isnan(target[sample.rows]).all():
            return None
        return cls(scored, sweep, sample, target, shown)

    def permutation(self, ice: IceCurves) -> Estimate:
        """The rise in loss when each row takes the feature's value from another row."""
        places = _ice_columns(ice.feature, ice.raw)
        if places is not None:
            # ICE has asked about every value, so all permutations can be averaged exactly.
            shares = np.bincount(places, self._scored.dataset.weights, ice.raw.matrix.shape[1])
            outputs = np.hstack([ice.raw.matrix, ice.raw.special])
            rises = self._rise_in_loss(outputs) @ (shares / shares.sum())
        else:
            rises = self._rise_in_loss(self._permuted[ice.feature.name]).mean(axis=1)
        return estimate(*mean_with_margin(rises[self._known], self._sample.weights[self._known]))

    def curves(self, ice: IceCurves) -> ImportanceCurves:
        rises = ice.transformed(self._rise_in_loss)
        return ImportanceCurves(
            mean=mean_curve(ice.x, rises[self._known], self._sample.weights[self._known]),
            lines=rises[ice.lines[self._known[ice.lines]]].tolist(),
        )

    def _rise_in_loss(self, outputs: Floats) -> Floats:
        return self._loss(outputs) - self._loss(self._scored.scores[self._sample.rows, None])

    def _loss(self, outputs: Floats) -> Floats:
        if self._scored.model.output == "score":
            outputs = (outputs >= self._scored.cutoffs[self._sample.rows, None]).astype(float)
        return (outputs - self._target) ** 2

    def _donated(self, feature: Feature) -> pd.DataFrame:
        """For each row, the value of one donor from each third of the feature's distribution."""
        order = np.lexsort([feature.numbers, feature.codes])
        cumulative = np.cumsum(self._scored.dataset.weights[order])
        offsets = generator(self._scored.spec.seed, "donors", feature.name).random(len(self._row_ids))
        shares = (offsets[self._row_ids, None] + np.arange(_DONORS)) / _DONORS
        donors = order[np.searchsorted(cumulative, shares.ravel() * cumulative[-1])]
        return feature.column.take(donors).reset_index(drop=True).to_frame(feature.name)

    @cached_property
    def _row_ids(self) -> Ints:
        """One id for equal rows. They get the same donors, so a weight of two equals a repeated row."""
        rows, row_ids = self._sample.rows, np.zeros(len(self._sample.rows), dtype=np.int64)
        for _, feature in sorted(self._scored.features.items()):
            for values in (feature.numbers[rows], feature.codes[rows]):
                ranks = np.unique(values, return_inverse=True)[1]
                row_ids = np.unique(row_ids * len(rows) + ranks, return_inverse=True)[1]
        return row_ids


def _ice_columns(feature: Feature, ice: Ice) -> Ints | None:
    """Each working row's own column among the ICE outputs, or None if some row has none."""
    if feature.is_categorical:
        return None if ice.pooled else np.argsort(ice.levels)[feature.codes]
    regular = feature.codes == REGULAR
    if not np.isin(feature.numbers[regular], ice.points).all():
        return None
    return np.where(regular, np.searchsorted(ice.points, feature.numbers), len(ice.points) + feature.codes)
