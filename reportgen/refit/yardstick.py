"""Measures any model's scores on one set of rows, at the audited model's share of favorable decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, sums_by
from reportgen.data.dataset import Dataset
from reportgen.data.groups import Grouping
from reportgen.data.slices import segments_in
from reportgen.groups.comparisons import Contrast
from reportgen.intake.scored_data import ScoredData
from reportgen.refit.paired import Statistic, auc, r_squared, weighted_mean
from reportgen.result.base import Estimate
from reportgen.stats import Share, effective_rows, undefined


def favored_at_share(goodness: Floats, weights: Floats, share: float) -> tuple[Floats, float]:
    """1 for the best rows and 0 for the rest, and a cutoff between them. Rows that tie get a fraction."""
    values, ranks = np.unique(-goodness, return_inverse=True)
    at_rank = sums_by(ranks, weights)
    fractions = ((share * weights.sum() - at_rank.cumsum()) / at_rank + 1).clip(0, 1).round(6)
    last = np.count_nonzero(fractions >= 0.5) - 1
    return fractions[ranks], -float(values.take([last, last + 1], mode="clip").mean())


class GroupMeans:
    """By regression on the membership: plain means, unless groups are known only as probabilities."""

    def __init__(self, grouping: Grouping, weights: Floats) -> None:
        self.grouping, self._weights = grouping, weights
        members = grouping.membership()
        self._inverse = np.linalg.pinv((members.T @ members.multiply(weights[:, None])).toarray())

    def loadings(self, group: str) -> Floats:
        """What each row counts for in the group's mean. All zero for a group that these rows lack."""
        if group not in self.grouping.groups:
            return np.zeros(len(self._weights))
        return self._weights * (self.grouping.membership() @ self._inverse[self.grouping.groups.index(group)])

    def of(self, values: Floats, group: str) -> Statistic:
        loadings = self.loadings(group)
        fitted = self.grouping.membership() @ (self._inverse @ self.grouping.sums(self._weights * values))
        mean = float((loadings * values).sum()) if loadings.sum() > 0.5 else np.nan
        return Statistic(mean, loadings * (values - fitted))


@dataclass(frozen=True)
class Measured:
    """One model on one set of rows."""

    scores: Floats
    favored: Floats
    cutoff: float | None
    performance: Statistic
    rates: list[tuple[Statistic, Statistic]]  # for each contrast: the group's and the reference's

    @cached_property
    def ratios(self) -> list[Statistic]:
        return [own / reference for own, reference in self.rates]


class Yardstick:
    def __init__(
        self,
        scored: ScoredData,
        rows: Dataset,
        groupings: Mapping[str, Grouping],
        contrasts: Sequence[Contrast],
    ) -> None:
        """`groupings` are those of `rows`. Of `contrasts`, only the names are used."""
        self.rows, self.contrasts = rows, contrasts
        self.target = np.full(len(rows.table), np.nan) if rows.target is None else rows.target
        self.is_regression = scored.model.task == "regression"
        self.sign = -1 if scored.decision.favorable == "low" else 1
        self.means = {
            name: GroupMeans(groupings[name], rows.weights)
            for name in dict.fromkeys(contrast.grouping.name for contrast in contrasts)
        }
        self._segments, self._shares = _segments(scored, rows), _shares(scored)

    def measure(self, scores: Floats, favored: Floats | None = None) -> Measured:
        """`favored` is given only for the audited model, whose own decisions stand."""
        cutoff = None
        if favored is None:
            favored, cutoff = self._decide(scores)
        metric = r_squared if self.is_regression else auc
        rates = [self.both_means(favored, contrast) for contrast in self.contrasts]
        return Measured(scores, favored, cutoff, metric(scores, self.target, self.rows.weights), rates)

    def both_means(self, values: Floats, contrast: Contrast) -> tuple[Statistic, Statistic]:
        means = self.means[contrast.grouping.name]
        return means.of(values, contrast.group), means.of(values, contrast.reference)

    def impact_ratio(self, measured: Measured, place: int) -> Estimate:
        """For known groups, with the same interval as in the group tables."""
        contrast, rates = self.contrasts[place], measured.rates[place]
        if any(np.isnan(rate.value) for rate in rates):
            return undefined("These rows lack the group or its reference.")
        if contrast.grouping.probable:  # the two rates covary
            return measured.ratios[place].estimate()
        loadings = map(self.means[contrast.grouping.name].loadings, (contrast.group, contrast.reference))
        own, reference = (
            Share(float(np.clip(round(rate.value, 12), 0, 1)), 1, effective_rows(of_rows))
            for rate, of_rows in zip(rates, loadings, strict=True)
        )
        return own.ratio_to(reference)

    @cached_property
    def deserves(self) -> Floats:
        """For a classifier: 1 where the true outcome was favorable, 0 where not, NaN where unknown."""
        return self.target if self.sign > 0 else 1 - self.target

    def accuracy(self, measured: Measured) -> Statistic:
        known = self.rows.weights * ~np.isnan(self.target)
        return weighted_mean(1 - np.abs(measured.favored - self.deserves), known)

    def _decide(self, scores: Floats) -> tuple[Floats, float | None]:
        favored, cutoffs = np.empty(len(scores)), []
        for segment in self._segments.unique():
            inside, share = (
                np.asarray(self._segments == segment),
                self._shares.get(segment, self._shares[None]),
            )
            favored[inside], cutoff = favored_at_share(
                self.sign * scores[inside], self.rows.weights[inside], share
            )
            cutoffs.append(self.sign * cutoff)
        return favored, cutoffs[0] if len(cutoffs) == 1 else None


def _segments(scored: ScoredData, rows: Dataset) -> pd.Categorical:
    """Segments count only where each has its own cutoff."""
    if scored.decision.cut is None:
        return segments_in(rows.table[scored.decision.segment])
    return pd.Categorical.from_codes(np.zeros(len(rows.table), dtype=int), [""])


def _shares(scored: ScoredData) -> dict[str | None, float]:
    """Of favorable decisions by the audited model: in each segment, and under None in all."""
    favored, weights = scored.favored(scored.scores), scored.dataset.weights
    segments = _segments(scored, scored.dataset)
    parts = {segment: np.asarray(segments == segment) for segment in segments.unique()} | {None: slice(None)}
    return {name: Share.of(favored[part], weights[part]).value for name, part in parts.items()}
