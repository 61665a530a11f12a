"""A local linear model (LIME): least squares on the model's outputs for made-up people near one person.

They are drawn close to the person, so they need no kernel to weight them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.features import REGULAR, Feature
from reportgen.data.sampling import generator
from reportgen.explanations.explained_data import ExplainedData
from reportgen.result.case import LocalModel, Slope
from reportgen.stats import spread

LEAST_FIT = 0.7
_NEIGHBORS, _NEIGHBORS_PER_INPUT = 5_000, 20
_WIDTH = 0.5  # standard deviations
_OTHER_LEVEL = 0.25  # the chance that a level is replaced
_MOST_LEVELS = 12


@dataclass(frozen=True)
class _Varied:
    """One input among the neighbors."""

    feature: Feature
    values: pd.Series
    design: Floats  # neighbors by columns, which are zero for the person
    readout: Floats  # turns the columns' coefficients into the input's weight
    step: float | None = None


def local_model(data: ExplainedData, row: int) -> LocalModel:
    count = max(_NEIGHBORS, _NEIGHBORS_PER_INPUT * len(data.features))
    varied = [one for feature in data.features.values() if (one := _varied(data, feature, row, count))]
    settings = pd.DataFrame({one.feature.name: one.values for one in varied})
    outputs = data.explainer.game.scaled(data.sweep.each(np.full(count, row), settings))
    if np.ptp(outputs) <= 1e-12 * np.abs(outputs).max():
        return LocalModel(fit=None, withheld="The output does not change near this person.")
    design = np.hstack([one.design for one in varied])
    design, outputs = design - design.mean(axis=0), outputs - outputs.mean()
    sizes = design.std(axis=0)
    coefficients = np.linalg.lstsq(design / sizes, outputs, rcond=None)[0] / sizes
    # Adjusted, since many columns would otherwise seem to fit anything.
    unexplained = np.var(outputs - design @ coefficients) / np.var(outputs)
    fit = max(0.0, 1 - float(unexplained) * (count - 1) / (count - 1 - design.shape[1]))
    if fit < LEAST_FIT:
        why = "Near this person the model is too far from a straight line for its slopes to be trusted."
        return LocalModel(fit=fit, withheld=why)
    parts = np.split(coefficients, np.cumsum([len(one.readout) for one in varied])[:-1])
    ranked = sorted(zip(varied, parts, strict=True), key=lambda pair: -np.std(pair[0].design @ pair[1]))
    slopes = [
        Slope(feature=one.feature.name, value=one.readout @ part, step=one.step) for one, part in ranked
    ]
    return LocalModel(fit=fit, weights=slopes)


def _varied(data: ExplainedData, feature: Feature, row: int, count: int) -> _Varied | None:
    """None for an input that has no other value to take."""
    rng = generator(data.spec.seed, "lime", feature.name)
    return (_near_quantity if feature.codes[row] == REGULAR else _other_levels)(
        data, feature, row, count, rng
    )


def _near_quantity(
    data: ExplainedData, feature: Feature, row: int, count: int, rng: np.random.Generator
) -> _Varied | None:
    """A normal draw, moved to the nearest value that occurs, so that counts stay whole and in range."""
    own, observed = feature.numbers[row], data.observed(feature)
    values = np.union1d(observed.values, [own])
    if len(values) < 2:
        return None
    gap = np.abs(values[values != own] - own).min()
    drawn = rng.normal(own, max(_WIDTH * float(spread(observed.values, observed.weights)), gap / 2), count)
    numbers = values[np.searchsorted((values[1:] + values[:-1]) / 2, drawn)]
    moves = numbers - own
    step = 10.0 ** np.floor(np.log10(np.abs(moves[moves != 0]).mean()) + 1e-9)
    return _Varied(feature, feature.values_of_numbers(numbers), moves[:, None], np.ones(1), step)


def _other_levels(
    data: ExplainedData, feature: Feature, row: int, count: int, rng: np.random.Generator
) -> _Varied | None:
    """The person's level is set against the commonest others, and a missing number against the median."""
    if feature.is_categorical:
        weights = data.level_weights(feature) * (np.arange(len(feature.levels)) != feature.codes[row])
        levels = np.argsort(-weights, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(weights))]
        others, weights = feature.values_of_levels(levels), weights[levels]
    else:
        others, weights = feature.values_of_numbers(np.array([data.observed(feature).median()])), np.ones(1)
    if not len(others):
        return None
    # Each level is drawn equally often, so that a rare one is measured as well as a common one.
    picks = np.where(rng.random(count) < _OTHER_LEVEL, rng.integers(len(others), size=count), len(others))
    values = pd.concat([others, feature.column.take([row])]).take(picks).reset_index(drop=True)
    return _Varied(feature, values, np.eye(len(others) + 1)[picks, :-1], -weights / weights.sum())
