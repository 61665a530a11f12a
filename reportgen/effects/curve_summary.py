"""A feature's ALE curve in plain words: its shape, its peak and its size."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.effects.ale import AleFit
from reportgen.effects.curves import FEWEST_ROWS_FOR_CURVES, ale_places
from reportgen.effects.scale import Scale
from reportgen.effects.traces import Traces
from reportgen.wording import feature_value, level_name

_NEGLIGIBLE = 0.03  # of the output's standard deviation
_TURN = 0.2  # of the curve's range: smaller reversals are not told
_ONE_STEP = 0.7  # of the curve's range
_SETTLED = 0.08  # of the curve's range


def reading(traces: Traces, fit: AleFit, scale: Scale, view: tuple[float, float] | None) -> str:
    """`view` is the drawn range of a numeric feature."""
    feature, output = traces.feature, f"the {scale.units.name}"
    whole = float(np.ptp(fit.values))
    if max(whole, np.ptp(traces.matrix, axis=1).max()) <= scale.rounding_noise:
        return f"Changing {feature.label} changes nothing in {output}."
    if whole <= _NEGLIGIBLE * scale.sd:
        how = f"by {scale.amount(whole)} at most" if whole > scale.rounding_noise else "not at all"
        return f"On average, {feature.label} hardly matters: it moves {output} {how}."
    if view is None:
        return _levels_reading(traces, fit, scale)
    edges = fit.axis.edges
    x = np.unique(edges.clip(*view))
    y = np.interp(x, edges, fit.values[: len(edges)])
    opening = "Among otherwise similar rows" + (
        ", and outliers aside" if x[0] > edges[0] or x[-1] < edges[-1] else ""
    )
    if np.ptp(y) <= _NEGLIGIBLE * scale.sd:
        return (
            f"{opening}, {output} hardly moves with {feature.label}. "
            f"Missing, special or outlying values move it by up to {scale.amount(whole)}."
        )
    at = [feature_value(value, feature.options.unit) for value in feature.shown(x)]
    return (
        f"{opening}, {output} {_shape(feature.label, x, y, at)}. It is highest {_where(y, at)} "
        f"and lowest {_where(-y, at)}, {_span(y, scale)}."
    )


def _levels_reading(traces: Traces, fit: AleFit, scale: Scale) -> str:
    x, mixes = ale_places(traces, fit)
    y = mixes @ fit.values
    rows = dict(zip(traces.feature.levels, np.bincount(traces.feature.codes), strict=True))
    common = [index for index, level in enumerate(x) if rows.get(str(level), 0) >= FEWEST_ROWS_FOR_CURVES]
    among = ", and of the levels shown" if traces.ice.pooled else ""
    if len(common) > 1 and _NEGLIGIBLE * scale.sd < np.ptp(y[common]) < np.ptp(y):
        x, y, among = [x[index] for index in common], y[common], ", and rare levels aside"
    highest, lowest = (level_name(str(x[index])) for index in (y.argmax(), y.argmin()))
    return (
        f"Among otherwise similar rows{among}, the {scale.units.name} is highest where "
        f"{traces.feature.label} is {highest} and lowest where it is {lowest}, "
        f"{_span(y, scale)}."
    )


def _span(y: Floats, scale: Scale) -> str:
    """Each step is measured on other rows, so their sum can pass what any probability could differ by."""
    span = float(np.ptp(y))
    if scale.units.probability and not scale.is_logit and span > 1:
        return "and the steps between add up to more than the whole scale"
    return f"a difference of {scale.amount(span)}"


def _shape(label: str, x: Floats, y: Floats, at: list[str]) -> str:
    turns = _turning_points(y)
    first, second = ("rises", "falls") if y[turns[1]] > y[turns[0]] else ("falls", "rises")
    if len(turns) == 3:
        return f"{first} with {label} up to {at[turns[1]]}, and then {second}"
    if len(turns) > 3:
        return f"goes up and down with {label}"
    steps = np.abs(np.diff(y))
    steepest = int(steps.argmax())
    narrow = x[steepest + 1] - x[steepest] < np.ptp(x) / 4
    if steps[steepest] >= _ONE_STEP * np.ptp(y) and narrow:
        return f"{first} with {label}, mostly in one step between {at[steepest]} and {at[steepest + 1]}"
    settled = int(np.flatnonzero(np.abs(y - y[-1]) > _SETTLED * np.ptp(y))[-1]) + 1
    if x[-1] - x[settled] > np.ptp(x) / 3:
        return f"{first} with {label}, and levels off from {at[settled]}"
    return f"{first} with {label}"


def _turning_points(y: Floats) -> list[int]:
    """Where each leg of the curve starts and ends, ignoring small reversals."""
    least = _TURN * np.ptp(y)
    moved = int(np.argmax(np.maximum.accumulate(y) - np.minimum.accumulate(y) > least))
    direction = np.sign(y[moved] - y[moved - 1])
    turns = [int(np.argmin(direction * y[:moved])), moved]
    for index in range(moved + 1, len(y)):
        onward = direction * (y[index] - y[turns[-1]])
        if onward > 0:
            turns[-1] = index
        elif onward < -least:
            turns.append(index)
            direction = -direction
    return turns


def _where(y: Floats, at: list[str]) -> str:
    """The peak, or the plateau around it."""
    level = y >= y.max() - 1e-9 * np.ptp(y)
    start = end = int(level.argmax())
    while end + 1 < len(y) and level[end + 1]:
        end += 1
    return f"at {at[start]}" if start == end else f"from {at[start]} to {at[end]}"
