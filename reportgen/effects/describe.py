"""From the measurements to what a result stores: each feature, the pairs and the overview."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from reportgen.arrays import Floats
from reportgen.effects.curves import FEWEST_ROWS_FOR_CURVES
from reportgen.effects.feature_effect import EffectBuilder
from reportgen.effects.interactions import measure_interactions
from reportgen.effects.measure import Measured
from reportgen.effects.pairs import WEAKEST_INTERACTION, pair_effect
from reportgen.effects.plan import shown_features
from reportgen.effects.scale import Scale
from reportgen.effects.traces import trace
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, silent, tracked
from reportgen.result.effects import Effect, Interaction, Overview, PairEffect, Skipped
from reportgen.stats import spread
from reportgen.sweep.plain import Sweep
from reportgen.wording import count


@dataclass(frozen=True)
class Description:
    overview: Overview | None = None
    effects: list[Effect] = field(default_factory=list)
    pairs: list[PairEffect] = field(default_factory=list)
    not_tested: list[str] = field(default_factory=list)


def describe(
    scored: ScoredData, sweep: Sweep, measured: Mapping[str, Measured], progress: Progress = silent
) -> Description:
    scale, shown = Scale.of(scored), shown_features(scored)
    builder = EffectBuilder(scored, sweep, scale, [one for one in measured.values() if one.ice])
    unexplained = scale.link(scored.scores)
    effects = []
    for one in tracked(list(measured.values()), "Computing curves", progress):
        fit = one.local.fit(scale.link)
        unexplained = unexplained - fit.at_rows()
        if one.ice:
            effects.append(builder.effect(trace(scored, one.feature, one.ice, scale), one.local, fit))
    if scored.spec.features is None:
        effects.sort(key=lambda effect: -round(effect.size / (scale.sd or 1), 9))
    else:
        effects.sort(key=lambda effect: shown.index(effect.feature))
    interactions, pairs = _pairs(scored, sweep, scale, measured, effects, progress)
    overview = Overview(
        scale="logit" if scale.is_logit else "output",
        mean_prediction=scale.mean,
        sample_rows=len(scored.draw.sample().rows),
        sampling=" ".join(_sampling(scored, bool(interactions), bool(pairs))),
        explained_share=_explained_share(scored, scale, unexplained),
        importance_loss=builder.importance.loss_name if builder.importance else None,
        interactions=interactions,
        skipped=[
            Skipped(feature=name, reason=f"Every row has the same value, {scored.features[name].levels[0]}.")
            for name in sorted(shown)
            if name not in measured
        ],
        not_shown=sorted(set(scored.features).difference(shown)),
    )
    return Description(overview, effects, pairs, list(_not_tested(scored, measured, overview)))


def _pairs(
    scored: ScoredData,
    sweep: Sweep,
    scale: Scale,
    measured: Mapping[str, Measured],
    effects: list[Effect],
    progress: Progress,
) -> tuple[list[Interaction], list[PairEffect]]:
    spec = scored.spec
    stated = [(first, second) for first, second in spec.pairs or () if {first, second} <= measured.keys()]
    # A feature interacts only as far as its ICE curves differ.
    ranked = sorted(
        effects, key=lambda effect: (-round(effect.heterogeneity / (scale.sd or 1), 9), effect.feature)
    )
    searched = combinations([effect.feature for effect in ranked[: spec.effects.interaction_features]], 2)
    candidates = stated + [pair for pair in searched if pair not in stated and pair[::-1] not in stated]
    interactions = measure_interactions(scored, sweep, scale, candidates, progress)
    if spec.pairs is None:
        strong = [one for one in interactions if one.strength > WEAKEST_INTERACTION * scale.sd]
        chosen = strong[: spec.effects.auto_pairs]
    else:
        chosen = [one for pair in stated for one in interactions if one.features == pair]
    pairs = []
    for one in tracked(chosen, "Computing pairs", progress):
        first, second = (measured[name].local for name in one.features)
        pairs.append(
            pair_effect(scored, sweep, scale, (first, second), one, "spec" if stated else "interaction")
        )
    return interactions, pairs


def _explained_share(scored: ScoredData, scale: Scale, unexplained: Floats) -> float | None:
    weights = scored.dataset.weights
    whole = float(spread(scale.link(scored.scores), weights))
    return 1 - float(spread(unexplained, weights) / whole) ** 2 if whole > scale.rounding_noise else None


def _sampling(scored: ScoredData, has_interactions: bool, has_pairs: bool) -> Iterator[str]:
    rows, total, working = (
        scored.draw.sample().rows,
        scored.scoring.data.rows_used,
        len(scored.dataset.table),
    )
    if len(rows) == total:
        yield f"Curves use all {count(total, 'row')}."
    else:
        how = ", stratified so that small groups are in it and weighted back" if scored.attributes else ""
        yield f"Curves use a seeded sample of {len(rows):,} of the {total:,} rows{how}."
        yield "ALE adds rows where a bin or a level would have few."
    if working < total:
        yield f"Grids, the counts beside curves and the search for proxies use a sample of {working:,} rows."
    effects = scored.spec.effects
    for used, what, size in (
        (has_pairs, "Two-feature PDPs use", effects.pair_rows),
        (has_interactions, "Interaction strengths use", effects.interaction_rows),
    ):
        if used and size != "all" and size < total:
            yield f"{what} {count(size, 'row')}."
    sampled = (np.bincount(a.codes[rows] + 1, minlength=len(a.groups) + 1)[1:] for a in scored.attributes)
    if any((sizes < FEWEST_ROWS_FOR_CURVES).any() for sizes in sampled):
        yield f"Groups with fewer than {FEWEST_ROWS_FOR_CURVES} of these rows have no curves of their own."


def _not_tested(scored: ScoredData, measured: Mapping[str, Measured], overview: Overview) -> Iterator[str]:
    spec = scored.spec
    for pair in spec.pairs or ():
        if constant := [spec.label_of(name) for name in pair if name not in measured]:
            names = " × ".join(map(spec.label_of, pair))
            yield f"The pair {names} was not examined, because {constant[0]} is the same in every row."
    if spec.effects.importance_curves and overview.importance_loss is None:
        yield "Importance curves were asked for, but need true outcomes (`data.target`)."
