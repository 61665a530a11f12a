"""Forests, boosters and linear models, trained on worlds in which the cause of every flag is known."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from simulation_worlds import World, standard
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


@dataclass(frozen=True)
class Cause:
    world: World
    real: tuple[str, ...] = ()  # patterns for the ids of the flags that the outcomes bear out

    def support(self, flag):
        is_real = any(fnmatchcase(flag.id, pattern) for pattern in self.real)
        return "in_outcomes" if is_real else "not_in_outcomes"


def fitted(estimator, inputs, outcomes):
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, ESTIMATORS[estimator]()).fit(inputs, outcomes)


def _world(rng, **changes):
    fixed = {"attribute_inputs": True, "named_references": True, "weighted": False}
    world = World.draw(rng, ("logistic", "probit"))
    return replace(world, zips=min(world.zips, 21), **fixed | changes)


def _one_group(rng):
    return (("sex", "Female"), ("race", "Black"))[rng.integers(2)]


def noise(rng):
    """Age, sex and race are inputs, and play no part in the outcome."""
    return Cause(_world(rng))


def penalty(rng):
    (name, group), size = _one_group(rng), rng.uniform(0.4, 1)
    world = _world(rng, harm=lambda rows: size * (rows[name] == 1))
    return Cause(world, (f"direct_effect/{name}/{name}/{group}",))


def another_slope(rng):
    (name, group), size = _one_group(rng), rng.uniform(0.5, 1)
    world = _world(rng, harm=lambda rows: size * (rows[name] == 1) * standard(rows, "history"))
    return Cause(
        world, (f"direct_effect/{name}/{name}/{group}", f"subgroup_divergence/{name}/history/{group}")
    )


def penalty_from_62(rng):
    size = rng.uniform(0.6, 1.2)
    return Cause(_world(rng, harm=lambda rows: size * (rows["age"] >= 62)), ("adverse_trend/age/*",))


def pure_proxy(rng):
    """The outcome depends on race. The model is not given it, and reads it from the ZIP code."""
    size, segregation = rng.uniform(1.2, 2), rng.uniform(0.8, 0.95)
    changes = {"attribute_inputs": False, "segregation": segregation}
    return Cause(_world(rng, harm=lambda rows: size * (rows["race"] == 1), **changes))


def real_factor(rng):
    """The sexes differ in credit history, which matters alike for both."""
    world = _world(rng, attribute_inputs=False, history_gap=rng.uniform(0.7, 1.5))
    return Cause(world, ("proxy/sex/history/*",))


CAUSES = (noise, penalty, another_slope, penalty_from_62, pure_proxy, real_factor)
