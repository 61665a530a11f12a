"""Signs that the model was trained on the audited rows, where all that it has learned looks real."""

import numpy as np
import pandas as pd
from scipy import special

from reportgen.arrays import Floats
from reportgen.checks.context import CheckContext
from reportgen.checks.support.outcome_rows import OutcomeRows, Pattern, is_surely_over
from reportgen.data.features import Feature

_NUDGE = 0.03  # of the rows, by rank
_SMOOTH = 0.05  # the variance of the bumps, as a share of that of the slopes
_LEAST_VALUES_NUDGED = 15
_CLOSE_FIT, _SELDOM = 0.1, 0.001
_MOST_LEVELS_TRIED = 3


def stated_use_in_training(context: CheckContext) -> bool | None:
    """None if the spec does not settle it."""
    if context.scored.model.source == "train":
        return False
    return context.scored.scoring.audited_in_training or context.spec.data.used_in_training


def knows_these_rows(sample: OutcomeRows) -> bool:
    return _fits_too_closely(sample) or _remembers_rows(sample)


def _inputs(sample: OutcomeRows) -> list[Feature]:
    context = sample.context
    names = sorted(context.measured.keys() & context.scored.derivations.own_inputs)
    return [context.measured[name].feature for name in names]


def _fits_too_closely(sample: OutcomeRows) -> bool:
    """A regression leaves its training rows errors that go with no input, not even as far as chance would."""
    columns = [column - column.mean() for feature in _inputs(sample) for column in _columns(sample, feature)]
    errors = sample.weights * (sample.outcomes - sample.outputs)
    terms = errors * np.array([np.ones(len(errors)), *columns])
    terms = terms[terms.any(axis=1)]
    close = np.abs(terms.sum(axis=1)) < _CLOSE_FIT * np.sqrt((terms**2).sum(axis=1))
    by_chance = 2 * special.ndtr(_CLOSE_FIT) - 1
    return bool(close.any() and special.bdtrc(close.sum() - 1, len(close), by_chance) < _SELDOM)


def _columns(sample: OutcomeRows, feature: Feature) -> list[Floats]:
    if not feature.is_categorical:
        return [np.nan_to_num(feature.numbers[sample.rows], nan=np.nanmedian(feature.numbers))]
    codes = feature.codes[sample.rows]
    by_size = np.argsort(-np.bincount(codes), kind="stable")
    return [(codes == level).astype(float) for level in by_size[1 : 1 + _MOST_LEVELS_TRIED]]


def _remembers_rows(sample: OutcomeRows) -> bool:
    """A flexible model bends toward each training row, so the outcome lies beyond the bump at that row.

    On other rows, the outcomes show at most all of such a bump.
    """
    features = [one for one in _inputs(sample) if len(np.unique(one.numbers)) >= _LEAST_VALUES_NUDGED]
    if not features:
        return False
    nudged = pd.DataFrame({feature.name: _nudged(sample, feature) for feature in features})
    one_way, other_way = sample.context.sweep.each(np.tile(sample.rows, 2), nudged).reshape(2, -1)
    bumps = sample.outputs - (one_way + other_way) / 2
    if bumps.var() <= _SMOOTH * (one_way - other_way).var():
        return False
    return is_surely_over(sample.slope(Pattern(bumps, sample.everyone)), 1)


def _nudged(sample: OutcomeRows, feature: Feature) -> pd.Series:
    """Each row's value moved a little one way, then the other. Missing, special and extreme values stay."""
    regular = np.flatnonzero(np.isfinite(feature.numbers))
    by_rank = regular[np.argsort(feature.numbers[regular], kind="stable")]
    own = np.tile(sample.rows, 2)
    ranks = np.searchsorted(feature.numbers[by_rank], feature.numbers[own], side="left")
    ranks = (ranks + np.searchsorted(feature.numbers[by_rank], feature.numbers[own], side="right")) // 2
    ways = sample.context.random("nudge", feature.name).choice([-1, 1], len(sample.rows))
    step = round(_NUDGE * len(by_rank))
    moved = by_rank.take(ranks + np.concatenate([ways, -ways]) * step, mode="clip")
    moves = np.isfinite(feature.numbers[own]) & (np.minimum(ranks, len(by_rank) - ranks) > 2 * step)
    return feature.column.take(np.where(moves, moved, own)).reset_index(drop=True)
