"""Who gains and who loses when the chosen model replaces the audited one."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.groups import Grouping
from reportgen.intake.scored_data import ScoredData
from reportgen.refit.yardstick import GroupMeans, Measured, Yardstick
from reportgen.result.refits import GroupSwap


def people_in(scored: ScoredData) -> Floats:
    """How many of all rows each working row stands for."""
    weights = scored.dataset.weights
    return weights * scored.tally.rows.sum() / weights.sum()


def swaps(scored: ScoredData, audited: Yardstick, before: Measured, after: Measured) -> Iterator[GroupSwap]:
    gained = people_in(scored) * (after.favored - before.favored)
    for grouping in scored.attributes:
        columns = {
            "swapped_in": grouping.sums(gained.clip(min=0)).round().astype(int),
            "swapped_out": grouping.sums((-gained).clip(min=0)).round().astype(int),
        }
        for when, measured in (("before", before), ("after", after)):
            columns |= {
                f"{name}_{when}": means for name, means in _rates(grouping, audited, measured).items()
            }
        for code, group in enumerate(grouping.groups):
            figures = {name: values[code].item() for name, values in columns.items()}
            yield GroupSwap(attribute=grouping.name, group=group, **figures)


def _rates(grouping: Grouping, audited: Yardstick, measured: Measured) -> dict[str, Floats]:
    of_groups = GroupMeans(grouping, audited.rows.weights)

    def means(values: Floats, among: Floats | bool = True) -> Floats:
        """A ratio of two means over the whole group, since probabilities need not fit a part of it."""
        parts, wholes = np.nan_to_num(values) * among, np.ones(len(values)) * among
        return np.array([(of_groups.of(parts, g) / of_groups.of(wholes, g)).value for g in grouping.groups])

    rates = {"rate": means(measured.favored).clip(0, 1)}
    if audited.is_regression:
        return rates | {
            "mean_error": means(np.abs(audited.target - measured.scores), ~np.isnan(audited.target))
        }
    return rates | {
        "wrongly_against": means(1 - measured.favored, audited.deserves == 1).clip(0, 1),
        "wrongly_for": means(measured.favored, audited.deserves == 0).clip(0, 1),
    }
