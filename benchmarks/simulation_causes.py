"""Forests, boosters and linear models, trained on worlds in which the cause of every flag is known."""

from dataclasses import replace

import numpy as np
from simulation_truth import output_at
from simulation_worlds import World, members, standard
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

TRAINING_ROWS, AUDITED_ROWS = 6_000, 10_000
ESTIMATORS = {
    "forest": lambda: RandomForestClassifier(40, min_samples_leaf=5, random_state=0),
    "booster": lambda: HistGradientBoostingClassifier(max_iter=60, random_state=0),
    "linear": lambda: LogisticRegression(max_iter=1000),
}


def true_support(world, flag, rng):
    """Whether the world's formula has the flagged pattern at all. The drawn outcomes play no part."""
    rows = world.people(5_000, rng)

    def merit(*changes):
        return world.merit(rows | dict(changes))

    def as_in(group):
        values = rows[flag.attribute][members(rows, flag.attribute, group)]
        return flag.attribute, rng.choice(values, len(rows["age"]))

    shuffled = flag.feature, rng.permutation(rows[flag.feature])
    if flag.check == "direct_effect":
        change = merit(as_in(flag.group)) - merit(as_in(flag.reference))
    elif flag.check == "subgroup_divergence":
        own, other = as_in(flag.group), as_in(flag.reference)
        change = merit(own, shuffled) - merit(own) - merit(other, shuffled) + merit(other)
    elif flag.check == "proxy":
        change = merit(shuffled) - merit()
    elif flag.check == "adverse_trend":
        change = _same_way_along_the_stretch(world, rows, flag)
    else:
        change = 0  # no formula has a zigzag
    return "in_outcomes" if np.abs(change).max() > 1e-9 else "not_in_outcomes"


def _same_way_along_the_stretch(world, rows, flag):
    """How far the formula moves as the model does, between the curve's points around the region."""
    curve = flag.chart.series[0].curve
    first = max(np.searchsorted(curve.x, flag.region.start, side="right") - 1, 0)
    last = min(np.searchsorted(curve.x, flag.region.end), len(curve.x) - 1)
    start, end = (output_at(world, rows, flag.feature, curve.x[node]).mean() for node in (first, last))
    return max((end - start) * np.sign(curve.y[last] - curve.y[first]), 0)


def fitted(classifier, inputs, outcomes):
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, classifier).fit(inputs, outcomes)


def _world(rng, **changes):
    fixed = {"attribute_inputs": True, "named_references": True, "weighted": False}
    world = World.draw(rng, ("logistic", "probit"))
    return replace(world, zips=min(world.zips, 21), **fixed | changes)


def _one_attribute(rng):
    return ("sex", "race")[rng.integers(2)]


def noise(rng):
    """Age, sex and race are inputs, and play no part in the outcome."""
    return _world(rng)


def penalty(rng):
    name, size = _one_attribute(rng), rng.uniform(0.4, 1)
    return _world(rng, harm=lambda rows: size * (rows[name] == 1))


def another_slope(rng):
    name, size = _one_attribute(rng), rng.uniform(0.5, 1)
    return _world(rng, harm=lambda rows: size * (rows[name] == 1) * standard(rows, "history"))


def penalty_from_62(rng):
    size = rng.uniform(0.6, 1.2)
    return _world(rng, harm=lambda rows: size * (rows["age"] >= 62))


def pure_proxy(rng):
    """The outcome depends on race. The model is not given it, and reads it from the ZIP code."""
    size, segregation = rng.uniform(1.2, 2), rng.uniform(0.8, 0.95)
    changes = {"attribute_inputs": False, "segregation": segregation}
    return _world(rng, harm=lambda rows: size * (rows["race"] == 1), **changes)


def real_factor(rng):
    """The sexes differ in credit history, which matters alike for both."""
    return _world(rng, attribute_inputs=False, history_gap=rng.uniform(0.7, 1.5))


def faint_bias(rng):
    """A small penalty or another slope for 7.5% of people, which noise in the other groups could hide."""
    size, is_slope = rng.uniform(0.3, 0.6), rng.random() < 0.5
    return _world(
        rng, harm=lambda rows: size * (rows["race"] == 2) * (standard(rows, "history") if is_slope else 1)
    )


CAUSES = (noise, penalty, another_slope, penalty_from_62, pure_proxy, real_factor, faint_bias)
