"""What is worth a fit, the most promising first."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, zip_longest

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.labels import name_finder
from reportgen.effects.association import Associations
from reportgen.errors import InputError, suggest
from reportgen.intake.scored_data import ScoredData
from reportgen.refit.changes import Change
from reportgen.refit.gaps import Gaps
from reportgen.refit.refitter import Refitter
from reportgen.refit.yardstick import Yardstick

STRENGTHS = (1.0, 2.0, 1.5, 3.0, 0.5, 2.5)  # in the order in which a small budget tries them
_CORRELATED = 0.5
_LARGEST_GROUP = 4
_GROUP_LEADERS = 5
_CLEAR_TREND = 0.7


def kept_inputs(scored: ScoredData) -> set[str]:
    """`alternatives.keep` as own inputs: to keep a derived input is to keep what it follows from."""
    spec, derivations = scored.spec, scored.derivations
    finder, kept = name_finder(derivations.columns), set[str]()
    for name in spec.alternatives.keep if spec.alternatives and scored.predictor else ():
        if (place := finder.one(name)) is None:
            cause = f"{name!r} is not an input of the model."
            raise InputError(
                spec.problem(("alternatives", "keep"), cause, suggest(name, derivations.columns))
            )
        kept.update(derivations.roots(derivations.columns[place]))
    return kept


def inputs_behind(scored: ScoredData, attributes: Iterable[str]) -> frozenset[str]:
    """The own inputs through which the model reads these attributes."""
    derivations = scored.derivations
    return frozenset(
        root for name in attributes if name in derivations.columns for root in derivations.roots(name)
    )


def trends(scored: ScoredData, effects: Mapping[str, Floats]) -> dict[str, int]:
    """The way that the spec expects each quantity to act, or else the way that it mostly does."""
    found = {}
    for name, effect in effects.items():
        feature = scored.features[name]
        if feature.kind != "numeric" or name not in scored.derivations.inputs:
            continue
        agreement = pd.Series(feature.numbers).corr(pd.Series(effect), "spearman") if np.ptp(effect) else 0
        if expected := feature.options.expect_output:
            found[name] = 1 if expected == "increasing" else -1
        elif abs(agreement) >= _CLEAR_TREND and name not in scored.spec.sensitive_attributes:
            found[name] = int(np.sign(agreement))
    return found


def proposals(
    refitter: Refitter, gaps: Gaps, audited: Yardstick, effects: Mapping[str, Floats]
) -> list[Change]:
    """`effects` holds each input's ALE at the audited rows. The kinds take turns, so a budget tries each."""
    scored, kept = refitter.scored, kept_inputs(refitter.scored)
    widening = {
        name: _widening(effect, gaps, audited)
        for name, effect in effects.items()
        if name in scored.derivations.own_inputs and name not in kept
    }
    ranked = sorted(widening, key=lambda name: -widening[name])
    drops = (Change(frozenset([name])) for name in ranked)
    groups = map(Change, _groups(scored, [name for name in ranked if widening[name] > 0], set(ranked)))
    reweighed = _reweighed(scored, gaps, kept)
    turns = zip_longest(drops, reweighed, drops, reweighed, groups, _other_settings(refitter))
    return [change for change in dict.fromkeys(chain(*turns)) if change and leaves_an_input(scored, change)]


def leaves_an_input(scored: ScoredData, change: Change) -> bool:
    derivations = scored.derivations
    return any(change.dropped.isdisjoint(derivations.roots(name)) for name in derivations.inputs)


def _widening(effect: Floats, gaps: Gaps, audited: Yardstick) -> float:
    """How far an input puts the groups with a gap behind, in mean output. Rounded, so that noise ties."""
    means = (audited.both_means(effect, contrast) for contrast in gaps.to_close)
    leads = [audited.sign * (reference.value - own.value) for own, reference in means]
    return float(f"{np.dot(gaps.shares, leads):.6g}")


def _groups(scored: ScoredData, widening: list[str], droppable: set[str]) -> Iterator[frozenset[str]]:
    """A model makes up for one input with those that go with it, so they are also dropped together."""
    associations = Associations(scored.features, scored.dataset.weights)
    for count, name in enumerate(widening[:_GROUP_LEADERS], 1):
        partners = (one.name for one in associations.partners(scored.features[name], _CORRELATED))
        group = [name, *(partner for partner in partners if partner in droppable)][:_LARGEST_GROUP]
        yield from (frozenset(one) for one in (group, widening[:count]) if len(one) > 1)
    if attributes := inputs_behind(scored, scored.spec.sensitive_attributes) & droppable:
        yield attributes


def _reweighed(scored: ScoredData, gaps: Gaps, kept: set[str]) -> Iterator[Change]:
    """A reweighed model that could read the attribute would learn a cutoff for each group, so it may not."""
    reading = {one.grouping.name: inputs_behind(scored, one.grouping.parts) for one in gaps.to_close}
    for strength in STRENGTHS:
        for name, inputs in reading.items():
            if kept.isdisjoint(inputs):
                yield Change(inputs, reweighed=((name, strength),))


def _other_settings(refitter: Refitter) -> Iterator[Change]:
    if cloner := refitter.cloner:
        if cloner.can_be_monotone and refitter.trends:
            yield Change(monotone=True)
        yield from (Change(simpler=step) for step in range(1, len(cloner.simpler) + 1))
