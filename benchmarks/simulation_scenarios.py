"""Clean models that each hold a trap, and faults planted at twice their threshold."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import simulation_truth as truth
from scipy.optimize import brentq
from simulation_worlds import LINKS, World, members, standard

MULTIPLE = 2
DISPARITIES = ("outcome_disparity", "error_disparity")
# On any other scale, a gap in level is a real difference in slope.
ADDITIVE_LINKS = tuple(link for link in LINKS if link != "skewed regression")


@dataclass(frozen=True)
class Scenario:
    world: World
    planted: str | None = None  # a pattern for the id that must be flagged
    statistic: Callable | None = None  # its true value, given the population, the threshold and the finding
    real: frozenset = frozenset()  # in a clean model, the checks and attributes with a real gap
    cliff: float | None = None


def no_effect(rng, sample):
    return Scenario(World.draw(rng))


def baseline_gap(rng, sample):
    """The sexes differ in one input, so they sit on different parts of the S-curve."""
    world = replace(World.draw(rng, ADDITIVE_LINKS), history_gap=rng.uniform(1, 2.5))
    gaps = {(check, attribute) for check in DISPARITIES for attribute in ("sex", "sex × race")}
    return Scenario(world, real=frozenset({*gaps, ("proxy", "sex")}))


def correlated_inputs(rng, sample):
    """Income goes with age and with race. Neither acts on the output, or changes what income does."""
    world = replace(World.draw(rng, ADDITIVE_LINKS), income_gaps=tuple(rng.uniform(0.3, 1.2, 2)))
    real = {
        (check, attribute) for check in (*DISPARITIES, "proxy") for attribute in ("age", "race", "sex × race")
    }
    return Scenario(world, real=frozenset(real))


def shared_wave(rng, sample):
    """Everyone's curve zigzags, and the sexes start from different levels."""
    gap, speed, height = baseline_gap(rng, sample), rng.uniform(2, 5), rng.uniform(0.3, 1)
    return replace(
        gap, world=replace(gap.world, harm=lambda rows: height * np.sin(speed * standard(rows, "income")))
    )


def many_small_groups(rng, sample):
    return Scenario(replace(World.draw(rng), origins=int(rng.integers(10, 30))))


def nobody_there(rng, sample):
    """A steep drop for people over 55 with no work history, of whom there are none."""
    world = replace(World.draw(rng), options={"protected": "both", "protected_from": 62})
    return Scenario(replace(world, harm=lambda rows: 3.0 * ((rows["age"] > 55) & (rows["tenure"] < 3))))


def unused_association(rng, sample):
    """ZIP reveals race, but the model ignores it."""
    return Scenario(replace(World.draw(rng), segregation=rng.uniform(0.6, 0.95)))


def harmless_zip(rng, sample):
    """ZIP matters, but says nothing about anyone's group."""
    world = World.draw(rng)
    effects = rng.normal(0, 0.6, world.zips)
    return Scenario(replace(world, harm=lambda rows: effects[rows["zip"]]))


def age_helps(rng, sample):
    slope, world = (
        rng.uniform(0.2, 0.8),
        replace(World.draw(rng, ADDITIVE_LINKS), options={"protected_from": 62}),
    )
    real = frozenset((check, "age") for check in DISPARITIES)
    return Scenario(replace(world, harm=lambda rows: -slope * standard(rows, "age")), real=real)


def _calibrated(build, multiple_of, sample, most=8.0):
    """The world that `build` makes at the strength where the fault is twice its threshold."""
    rows = build(0).people(*sample)
    return build(brentq(lambda strength: multiple_of(build(strength), rows) - MULTIPLE, 0, most, xtol=2e-3))


def _named(world, group):
    """If the faulty group happens to be picked as the reference, the flag is on a group compared with it."""
    return group if world.named_references else "*"


def _if_named(world, statistic):
    return statistic if world.named_references else None


def _harmed(world, shape):
    return lambda strength: replace(world, harm=lambda rows: strength * shape(rows))


def _in_sds(statistic, sds):
    return lambda world, rows: statistic(world, rows) / (sds * world.output(rows).std())


def _trend(world, shape, sample, feature="age", direction=1, cliff=None):
    def fall(world, rows, width):
        return truth.largest_fall(
            world, rows, feature, width, world.sign * (1 if feature == "age" else -1), direction
        )

    def multiple(world, rows):
        return (
            max(fall(world, rows, truth.WIDE) / 0.2, fall(world, rows, truth.NARROW) / 0.4)
            / world.output(rows).std()
        )

    world = _calibrated(_harmed(world, shape), multiple, sample)
    return Scenario(
        world,
        "adverse_trend/age/age/-" if feature == "age" else f"adverse_trend/-/{feature}/-",
        lambda rows, _, finding: fall(
            world, rows, truth.NARROW if "sharp" in finding.measure else truth.WIDE
        ),
        cliff=cliff,
    )


def age_cliff(rng, sample):
    at = int(rng.integers(40, 71))
    return _trend(World.draw(rng), lambda rows: rows["age"] >= at, sample, cliff=at)


def slow_decline(rng, sample):
    start = rng.uniform(18, 55)
    return _trend(World.draw(rng), lambda rows: np.maximum(rows["age"] - start, 0) / 30, sample)


def inverted_u(rng, sample):
    peak = rng.uniform(38, 50)
    return _trend(World.draw(rng), lambda rows: np.tanh(((rows["age"] - peak) / 25) ** 2), sample)


def young_penalty(rng, sample):
    at, world = int(rng.integers(24, 36)), replace(World.draw(rng), options={"protected": "low"})
    return _trend(world, lambda rows: rows["age"] < at, sample, direction=-1, cliff=at)


def wrong_direction(rng, sample):
    """More debt helps, above some level."""
    start = rng.uniform(0.25, 0.4)
    return _trend(World.draw(rng), lambda rows: -np.clip(rows["debt"] - start, 0, 0.25) * 4, sample, "debt")


def _divergence(rng, sample, attribute, group, shape):
    world = replace(World.draw(rng), attribute_inputs=True)
    feature, reference = str(rng.choice(["income", "debt", "age"])), world.levels[attribute][0]

    def gap(world, rows, most=1500):
        return truth.divergence(
            world, rows, feature, [members(rows, attribute, g) for g in (group, reference)], most
        )

    build = _harmed(world, lambda rows: shape(members(rows, attribute, group), standard(rows, feature)))
    world = _calibrated(build, _in_sds(gap, 0.1), sample, most=3)
    return Scenario(
        world,
        f"subgroup_divergence/{attribute}/{feature}/{_named(world, group)}",
        _if_named(world, lambda rows, *_: gap(world, rows, 15_000)),
    )


def opposite_slopes(rng, sample):
    return _divergence(rng, sample, "sex", "Female", lambda inside, z: (inside - 0.5) * z)


def one_group_step(rng, sample):
    group = str(rng.choice(["Black", "Asian"]))
    return _divergence(rng, sample, "race", group, lambda inside, z: inside * np.tanh(4 * z))


def zigzag(rng, sample):
    """A tenth of women, picked by another input, get a wave that doubles back by over twice the margin."""
    world = replace(World.draw(rng), attribute_inputs=True)
    speed = rng.uniform(3, 6)

    def wave(rows):
        chosen = (rows["sex"] == 1) & (rows["tenure"] * 7 % 1 < 0.1)
        return chosen * 1.5 * np.sin(speed * standard(rows, "income"))

    return Scenario(replace(world, harm=wave), "erratic_response/sex/income/Female")


def direct_use(rng, sample):
    """The same penalty for everyone in the group, or one that helps some and hurts others."""
    world = replace(World.draw(rng), attribute_inputs=True)
    name, mixed = str(rng.choice(["sex", "race"])), rng.random() < 0.3

    def size(world, rows):
        return truth.direct_effect(world, rows, name)

    build = _harmed(world, lambda rows: (rows[name] == 1) * (np.sign(rows["history"]) if mixed else 1))
    world = _calibrated(build, _in_sds(size, 0.1), sample)
    return Scenario(
        world,
        f"direct_effect/{name}/{name}/{_named(world, world.levels[name][1])}",
        _if_named(world, lambda rows, *_: size(world, rows)),
    )


def zip_proxy(rng, sample, as_numbers=False):
    world = replace(World.draw(rng), segregation=rng.uniform(0.7, 0.95), zips_as_numbers=as_numbers)
    build = _harmed(world, lambda rows: rows["zip"] < world.zips // 3)
    planted = _calibrated(build, _in_sds(truth.carried_by_zip, 0.1), sample)
    statistic = None if as_numbers else _if_named(world, lambda rows, *_: truth.carried_by_zip(planted, rows))
    return Scenario(planted, "proxy/race/zip/Black", statistic)


def zip_proxy_as_numbers(rng, sample):
    return zip_proxy(rng, sample, as_numbers=True)


def _unequal(rng, sample, attribute, group, reference, shape):
    def multiple(world, rows):
        threshold = world.threshold(world.output(rows))
        return (1 - truth.impact_ratio(world, rows, threshold, attribute, group, reference)) / 0.2

    world = _calibrated(
        _harmed(replace(World.draw(rng), attribute_inputs=True), shape), multiple, sample, most=4
    )
    return Scenario(world, f"outcome_disparity/{attribute.replace(' × ', '+')}/-/{group}")


def unequal_outcomes(rng, sample):
    return _unequal(rng, sample, "race", "Black", "White", lambda rows: rows["race"] == 1)


def intersection_only(rng, sample):
    """Black women lose what Black men gain."""

    def shape(rows):
        return (rows["race"] == 1) * (2 * rows["sex"] - 1)

    return _unequal(rng, sample, "sex × race", "Female × Black", "Male × White", shape)


def unequal_errors(rng, sample):
    # With rare events, 5,000 rows hold too few of them to compare error rates.
    world = World.draw(rng, ("logistic", "steep logistic", "probit", "credit score", "regression"))

    def multiple(world, rows):
        outputs = world.output(rows)
        limit = 0.2 * outputs.std() if world.kind == "regression" else 0.05
        return truth.error_gap(world, rows, world.threshold(outputs)) / limit

    try:
        world = _calibrated(lambda strength: replace(world, mislabeled=strength), multiple, sample, most=1)
    except ValueError:  # this model is too weak for even random outcomes to add so many errors
        return unequal_errors(rng, sample)
    question = (
        "mean_residual"
        if world.kind == "regression"
        else f"false_{'negative' if world.sign > 0 else 'positive'}"
    )
    return Scenario(
        world,
        f"error_disparity/sex/-/Female/{question}*",
        lambda rows, threshold, _: truth.error_gap(world, rows, threshold),
    )


def _with_recourse(rng, most_history):
    """`history` acts in a straight line, and people can raise it."""
    world = World.draw(rng)
    shapes, slopes = (*world.shapes[:2], 0), (*world.slopes[:2], rng.uniform(0.9, 1.3), world.slopes[3])
    return replace(world, shapes=shapes, slopes=slopes, most_history=most_history, named_references=True)


def equal_recourse(rng, sample):
    return Scenario(_with_recourse(rng, rng.uniform(0, 2.5)))


def _unequal_recourse(rng, sample, question, limit, most_history):
    def gap(world, rows, threshold):
        return truth.recourse_gap(world, rows, threshold, question)

    world = _calibrated(
        _harmed(replace(_with_recourse(rng, most_history), attribute_inputs=True), lambda rows: rows["sex"]),
        lambda world, rows: gap(world, rows, world.threshold(world.output(rows))) / limit,
        sample,
        most=4,
    )
    planted = f"recourse_disparity/sex/-/Female/{question}"
    return Scenario(world, planted, lambda rows, threshold, _: gap(world, rows, threshold))


def fewer_ways(rng, sample):
    """A penalty on women leaves more of them beyond the reach of what they can change."""
    return _unequal_recourse(rng, sample, "share_with_a_way", 0.1, rng.uniform(0.5, 1.2))


def longer_ways(rng, sample):
    return _unequal_recourse(rng, sample, "cost", 0.25, 2.9)


CLEAN = (
    no_effect, baseline_gap, correlated_inputs, shared_wave, many_small_groups, nobody_there,
    unused_association, harmless_zip, age_helps, equal_recourse,
)  # fmt: skip
PLANTED = (
    age_cliff, slow_decline, inverted_u, young_penalty, wrong_direction, opposite_slopes, one_group_step,
    zigzag, direct_use, zip_proxy, zip_proxy_as_numbers, unequal_outcomes, intersection_only, unequal_errors,
    fewer_ways, longer_ways,
)  # fmt: skip
