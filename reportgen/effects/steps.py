"""Placing a step between two neighboring values. Readings and flags share this, so they name one place."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.features import Feature
from reportgen.sweep.plain import Sweep

_ZOOM_POINTS, _ZOOM_ROWS = 12, 100


@dataclass(frozen=True)
class Step:
    at: float  # the lowest value on its upper side
    below: float  # the highest value seen on its lower side
    share: float  # of the change over the stretch that was searched


def largest_step(sweep: Sweep, feature: Feature, weights: Floats, low: float, high: float) -> Step:
    """Between two neighboring values of the data from `low` to `high`, for the rows nearest to them."""
    distances = np.abs(feature.numbers - (low + high) / 2)
    rows = np.sort(np.argsort(distances, kind="stable")[: min(_ZOOM_ROWS, np.isfinite(distances).sum())])
    observed, whole, part = np.unique(feature.numbers), None, 1.0
    while len(between := observed[(observed >= low) & (observed <= high)]) > 2:
        path = np.unique(between[np.linspace(0, len(between) - 1, _ZOOM_POINTS).round().astype(int)])
        (outputs,) = walk(sweep, feature, [rows], [path])
        changes = np.diff(np.average(outputs, axis=0, weights=weights[rows]))
        whole = whole or changes.sum() or math.inf
        step = int((changes / whole).argmax())
        low, high, part = path[step], path[step + 1], changes[step] / whole
    return Step(_roundest(low, high), low, float(min(part, 1)))


def _roundest(low: float, high: float) -> float:
    """A rule set at 60 lies between observed values such as 59.98 and 60.01."""
    if float(low).is_integer() and float(high).is_integer() and high - low == 1:
        return high
    for decimals in range(-15, 16):
        candidate = round(math.floor(high * 10.0**decimals) / 10.0**decimals, decimals)
        if low < candidate <= high:
            return candidate
    return high


def walk(sweep: Sweep, feature: Feature, rows: list[Ints], paths: list[Floats]) -> list[Floats]:
    """Each set of rows at each value of its own path, in one sweep."""
    pairs = list(zip(rows, paths, strict=True))
    asked = np.concatenate([np.repeat(some, len(path)) for some, path in pairs])
    values = np.concatenate([np.tile(path, len(some)) for some, path in pairs])
    outputs = sweep.each(asked, feature.values_of_numbers(values).to_frame(feature.name))
    parts = np.split(outputs, np.cumsum([len(some) * len(path) for some, path in pairs])[:-1])
    return [part.reshape(len(some), len(path)) for part, (some, path) in zip(parts, pairs, strict=True)]
