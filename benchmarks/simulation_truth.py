"""Each statistic's true value, from a large population. Nothing here uses reportgen."""

import numpy as np
from scipy.special import expit, logit
from simulation_worlds import members

WIDE, NARROW = 0.2, 0.05
S_CURVES = (
    (logit, expit),
    (lambda p: np.log(-np.log(1 - p)), lambda z: 1 - np.exp(-np.exp(z))),
    (lambda p: np.log(-np.log(p)), lambda z: np.exp(-np.exp(z))),
)


def subset(rows, chosen):
    return {name: column[chosen] for name, column in rows.items()}


def output_at(world, rows, name, values):
    return world.output(rows | {name: np.broadcast_to(values, rows[name].shape)})


def ale(world, rows, name, edges):
    """Apley's curve at these edges, centered over the rows."""
    bins = (np.searchsorted(edges, rows[name]) - 1).clip(0, len(edges) - 2)
    changes = output_at(world, rows, name, edges[bins + 1]) - output_at(world, rows, name, edges[bins])
    curve = np.cumsum(
        [0, *np.bincount(bins, changes, len(edges) - 1) / np.bincount(bins, None, len(edges) - 1).clip(1)]
    )
    return curve - np.interp(rows[name], edges, curve).mean()


def largest_fall(world, rows, name, width, sign, direction=1):
    edges = np.unique(np.quantile(rows[name], np.linspace(0, 1, 401), method="nearest"))
    effects = sign * np.interp(np.sort(rows[name])[::direction], edges, ale(world, rows, name, edges))
    sums, window = np.cumsum([0, *effects[:: max(len(effects) // 4000, 1)]]), width * min(len(effects), 4000)
    averages = (sums[round(window) :] - sums[: -round(window)]) / round(window)
    return (np.maximum.accumulate(averages) - averages).max()


def divergence(world, rows, name, masks, most=8000):
    grid = np.quantile(rows[name], (np.arange(30) + 0.5) / 30)
    cells = np.searchsorted((grid[1:] + grid[:-1]) / 2, rows[name])
    focus = np.minimum(*(np.bincount(cells[mask], minlength=30) / mask.sum() for mask in masks))
    focus /= focus.sum()
    sides = [subset(rows, np.flatnonzero(mask)[:most]) for mask in masks]
    scales = [[np.column_stack([output_at(world, side, name, x) for x in grid]) for side in sides]]
    if world.kind == "probability":
        chances = [curves.clip(1e-9, 1 - 1e-9) for curves in scales[0]]
        say = [(p * (1 - p)) @ focus * mask.sum() / len(p) for p, mask in zip(chances, masks, strict=True)]
        for link, inverse in S_CURVES:
            linked = [link(p) for p in chances]
            shared = np.average(np.vstack(linked), axis=0, weights=np.concatenate(say))
            fitted = [inverse((one @ focus)[:, None] + shared - shared @ focus) for one in linked]
            scales.append([p - one for p, one in zip(chances, fitted, strict=True)])
    gaps = [own.mean(axis=0) - other.mean(axis=0) for own, other in scales]
    return min(np.abs(gap - gap @ focus) @ focus for gap in gaps)


def direct_effect(world, rows, name):
    """Of level 1 against level 0."""
    own = subset(rows, rows[name] == 1)
    return np.abs(world.output(own) - output_at(world, own, name, 0)).mean()


def carried_by_zip(world, rows):
    """The marked codes act alike, so ALE is one step, taken by the rows on either side of it."""
    marked, last = rows["zip"] < world.zips // 3, world.zips - 1
    changes = output_at(world, rows, "zip", 0) - output_at(world, rows, "zip", last)
    sizes = marked.sum() / (world.zips // 3), (~marked).sum() / (world.zips - world.zips // 3)
    step = np.average([changes[marked].mean(), changes[~marked].mean()], weights=sizes)
    return abs(step * (marked[rows["race"] == 1].mean() - marked[rows["race"] == 0].mean()))


def favored(world, outputs, threshold):
    return outputs >= threshold if world.favorable == "high" else outputs < threshold


def impact_ratio(world, rows, threshold, attribute, group, reference):
    decisions = favored(world, world.output(rows), threshold)
    return (
        decisions[members(rows, attribute, group)].mean()
        / decisions[members(rows, attribute, reference)].mean()
    )


def error_gap(world, rows, threshold):
    """Women against men: in wrong unfavorable decisions or, for regression, in the mean residual."""
    outputs, expected, women = world.output(rows), world.expected_outcome(rows), rows["sex"] == 1
    if world.kind == "regression":
        return world.sign * ((expected - outputs)[women].mean() - (expected - outputs)[~women].mean())
    deserving, denied = expected if world.sign > 0 else 1 - expected, ~favored(world, outputs, threshold)
    return np.subtract(*(np.average(denied[side], weights=deserving[side]) for side in (women, ~women)))


def recourse_gap(world, rows, threshold, question):
    """Women against men, among the declined. More `history` never hurts, so bisection finds each way."""
    rows = subset(rows, ~favored(world, world.output(rows), threshold))
    near, far = rows["history"], np.maximum(rows["history"], world.most_history)
    has_a_way, women = favored(world, output_at(world, rows, "history", far), threshold), rows["sex"] == 1
    if question == "share_with_a_way":
        return has_a_way[~women].mean() - has_a_way[women].mean()
    for _ in range(14):
        middle = (near + far) / 2
        turns = favored(world, output_at(world, rows, "history", middle), threshold)
        near, far = np.where(turns, near, middle), np.where(turns, middle, far)
    lengths = far - rows["history"]  # its standard deviation is 1
    return lengths[has_a_way & women].mean() - lengths[has_a_way & ~women].mean()
