"""Counts scored rows into buckets by groups, class and score bin, and adds up those of many partitions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.moments import MOMENTS, moments_by
from reportgen.data.slices import Slices
from reportgen.data.tally import Tally
from reportgen.intake.decision import weighted_median

_MOST_BINS = 1_000
_FEWEST_BINS = 50
_MOST_BUCKETS = 1_000_000
_NO_TARGET = -1
_CUT_QUANTILES = np.linspace(0.01, 0.99, 50)
_EXTREMES = {"lowest": "min", "highest": "max", "lowest_residual": "min", "highest_residual": "max"}


@dataclass(frozen=True)
class ScoreBins:
    edges: Floats
    center: float  # squares are summed about this, so that a variance keeps its digits
    cutoffs: tuple[float, ...]  # the decision's; none while it is a median yet to be found
    exact_cuts: Floats  # scores below, at and above one of these never share a bin
    unbinned: tuple[float, float] = (np.inf, np.inf)  # each score in this range is a bin of its own

    @classmethod
    def from_pilot(cls, scores: Floats, cutoffs: tuple[float, ...], combinations: int) -> "ScoreBins":
        """Half the edges follow these scores' quantiles, and half are even, in case other rows differ."""
        bins = np.clip(_MOST_BUCKETS // (2 * combinations), _FEWEST_BINS, _MOST_BINS)
        shares = np.linspace(0, 1, bins // 2)
        edges = [np.array([-np.inf]), np.quantile(scores, shares), scores.min() + np.ptp(scores) * shares]
        # Rates can be given at these other thresholds too. They are rounded, so that none is a row's score.
        decimals = 2 - int(np.floor(np.log10(scores.std() or 1)))
        cuts = np.union1d(np.quantile(scores, _CUT_QUANTILES).round(decimals), cutoffs)
        edges += [cuts, np.nextafter(cuts, np.inf)]
        return cls(np.unique(np.concatenate(edges)), float(np.median(scores)), cutoffs, cuts)

    def of(self, scores: Floats) -> Floats:
        """Each score's bin, by its lower edge."""
        lower = self.edges[np.searchsorted(self.edges, scores, side="right") - 1]
        return np.where((scores >= self.unbinned[0]) & (scores <= self.unbinned[1]), scores, lower)


def bucket_index(
    scores: Floats, target: Floats | None, codes: Sequence[Ints], bins: ScoreBins, classes: bool
) -> pd.MultiIndex:
    """Each row's bucket: its bin, its class and the code of each grouping, then of each kind of slice."""
    outcome = np.full(len(scores), np.nan) if target is None else target
    kind = np.where(np.isnan(outcome), _NO_TARGET, outcome if classes else 0)
    return pd.MultiIndex.from_arrays([bins.of(scores), kind, *codes])


def count_buckets(
    scores: Floats,
    weights: Floats,
    target: Floats | None,
    index: pd.MultiIndex,
    bins: ScoreBins,
) -> pd.DataFrame:
    """Sums and extremes."""
    outcome = np.full(len(scores), np.nan) if target is None else target
    residual, offset = outcome - scores, scores - bins.center
    means = {
        "score": offset,
        "square": offset**2,
        "target": outcome,
        "absolute": abs(residual),
        "squared": residual**2,
    }
    columns = {"rows": 1, "weight": weights, "weight_squared": weights**2}
    columns |= {name: weights * values for name, values in means.items()}
    columns |= {
        "lowest": scores,
        "highest": scores,
        "lowest_residual": residual,
        "highest_residual": residual,
    }
    return add_buckets([pd.DataFrame(columns, index)])


def count_moments(
    scores: Floats, weights: Floats, target: Floats | None, index: pd.MultiIndex, probabilities: Floats
) -> pd.DataFrame:
    """Each bucket's moments of the probabilities, laid out in one row."""
    places, buckets = index.factorize()
    moments = moments_by(places, len(buckets), probabilities, weights, scores, target)
    return pd.DataFrame(moments.reshape(len(buckets), moments[:1].size), buckets)


def add_moments(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    moments = pd.concat(parts)
    return moments.groupby(level=list(range(moments.index.nlevels))).sum()


def moments_of(buckets: pd.DataFrame, moments: Mapping[str, pd.DataFrame]) -> dict[str, Floats]:
    """As a tally holds them."""
    shaped = {}
    for key, sums in moments.items():
        width = math.isqrt(sums.shape[1] // len(MOMENTS))
        shaped[key] = sums.reindex(buckets.index).to_numpy().reshape(-1, len(MOMENTS), width, width)
    return shaped


def add_buckets(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    buckets = pd.concat(parts)
    grouped = buckets.groupby(level=list(range(buckets.index.nlevels)))
    return grouped.agg({name: _EXTREMES.get(name, "sum") for name in buckets})


def around_median(buckets: pd.DataFrame) -> tuple[float, float]:
    """The range of the scores in the one or two bins that hold the middle of the weight."""
    bins = buckets.groupby(level=0).agg({"weight": "sum", "lowest": "min", "highest": "max"})
    shares = bins["weight"].cumsum().to_numpy() / bins["weight"].sum()
    first, last = np.searchsorted(shares, [0.5 - 1e-9, 0.5 + 1e-9])
    return float(bins["lowest"].iloc[first]), float(bins["highest"].iloc[last])


def most_auc_error(buckets: pd.DataFrame) -> float:
    """The share of pairs of a positive and a negative row whose order the bins hide."""
    extremes = buckets.groupby(level=0).agg({"lowest": "min", "highest": "max"})
    weights = buckets["weight"].groupby(level=[0, 1]).sum().unstack().reindex(columns=[0, 1]).fillna(0)
    hidden = weights[extremes["lowest"] < extremes["highest"]].prod(axis=1).sum()
    return float(hidden / weights.sum().prod()) if hidden else 0.0


def tally_of(
    buckets: pd.DataFrame, names: Sequence[str], slices: Slices, bins: ScoreBins, has_target: bool
) -> Tally:
    """`names` are those of the groupings, and `slices` has the labels of each kind."""

    def mean(name: str) -> Floats:
        return (buckets[name] / buckets["weight"]).to_numpy()

    def of_target(name: str) -> Floats | None:
        unknown = buckets.index.get_level_values(1) == _NO_TARGET
        return np.where(unknown, np.nan, mean(name)) if has_target else None

    # Rounding must not carry a mean across the cut.
    score = (bins.center + mean("score")).clip(buckets["lowest"].to_numpy(), buckets["highest"].to_numpy())
    cutoffs = bins.cutoffs or weighted_median(score, buckets["weight"].to_numpy())
    residuals = float(buckets["lowest_residual"].min()), float(buckets["highest_residual"].max())
    return Tally(
        rows=buckets["rows"].to_numpy(),
        weight=buckets["weight"].to_numpy(),
        weight_squared=buckets["weight_squared"].to_numpy(),
        score=score,
        score_variance=(mean("square") - mean("score") ** 2).clip(min=0),
        target=of_target("target"),
        absolute_error=of_target("absolute"),
        squared_error=of_target("squared"),
        codes={name: buckets.index.get_level_values(2 + at).to_numpy() for at, name in enumerate(names)},
        score_range=(float(buckets["lowest"].min()), float(buckets["highest"].max())),
        residual_range=None if np.isnan(residuals[0]) else residuals,
        exact_cuts=np.union1d(bins.exact_cuts, cutoffs),
        slices={
            kind: pd.Categorical.from_codes(buckets.index.get_level_values(level), labels.categories)
            for level, (kind, labels) in enumerate(slices.items(), start=2 + len(names))
        },
    )
