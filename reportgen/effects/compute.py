"""From the measurements to what a result stores: each feature, the pairs and the overview."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.features import Feature
from reportgen.derived.messages import curve_notes
from reportgen.effects import curves
from reportgen.effects.ale import AleFit, LocalEffects
from reportgen.effects.association import Associations
from reportgen.effects.caveats import CaveatFinder, with_finer_bins
from reportgen.effects.grids import bin_of, shown_features, stated_order, values_of
from reportgen.effects.ice import MOST_LEVELS_SHOWN, IceCurves, ice_curves, pooled_name
from reportgen.effects.importance import Importance
from reportgen.effects.measure import FeatureResponse
from reportgen.effects.pairs import WEAKEST_INTERACTION, measure_interactions, pair_effect
from reportgen.effects.scale import CurveScale
from reportgen.effects.steps import largest_step
from reportgen.effects.summaries import SplitFinder, StepFinder, curve_summary
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, one_step, silent, tracked
from reportgen.result.effects import Effect, IceLines, Interaction, Overview, PairEffect, Skipped
from reportgen.stats import MIN_ROWS, spread
from reportgen.sweep.plain import Sweep
from reportgen.wording import count, number


@dataclass(frozen=True)
class EffectResults:
    overview: Overview | None = None
    effects: list[Effect] = field(default_factory=list)
    pairs: list[PairEffect] = field(default_factory=list)
    not_tested: list[str] = field(default_factory=list)


def compute_effects(
    scored: ScoredData, sweep: Sweep, measured: Mapping[str, FeatureResponse], progress: Progress = silent
) -> EffectResults:
    scale, shown = CurveScale.of(scored), shown_features(scored)
    with one_step("Measuring importance and finer bins", progress):
        builder = EffectBuilder(scored, sweep, scale, [one for one in measured.values() if one.ice])
    unexplained = scale.link(scored.scores)
    effects = []
    for one in tracked(list(measured.values()), "Computing curves", progress):
        fit = one.local.fit(scale.link)
        if not scored.derivations.is_derived(one.feature.name):  # or it would count twice
            unexplained = unexplained - fit.at_rows()
        if one.ice:
            effects.append(builder.effect(ice_curves(scored, one.feature, one.ice, scale), one.local, fit))
    if scored.spec.features is None:
        effects.sort(key=lambda effect: -scale.in_sds(effect.size))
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
    return EffectResults(overview, effects, pairs, list(_not_tested(scored, measured, overview)))


def _pairs(
    scored: ScoredData,
    sweep: Sweep,
    scale: CurveScale,
    measured: Mapping[str, FeatureResponse],
    effects: list[Effect],
    progress: Progress,
) -> tuple[list[Interaction], list[PairEffect]]:
    spec = scored.spec
    stated = [(first, second) for first, second in spec.pairs or () if {first, second} <= measured.keys()]
    # A feature interacts only as far as its ICE curves differ.
    ranked = sorted(effects, key=lambda effect: (-scale.in_sds(effect.heterogeneity), effect.feature))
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
        both = (measured[one.features[0]].local, measured[one.features[1]].local)
        pairs.append(pair_effect(scored, sweep, scale, both, one, "spec" if stated else "interaction"))
    return interactions, pairs


def _explained_share(scored: ScoredData, scale: CurveScale, unexplained: Floats) -> float | None:
    weights = scored.dataset.weights
    whole = float(spread(scale.link(scored.scores), weights))
    return 1 - float(spread(unexplained, weights) / whole) ** 2 if whole > scale.rounding_noise else None


def _sampling(scored: ScoredData, has_interactions: bool, has_pairs: bool) -> Iterator[str]:
    rows = scored.draw.sample().rows
    total, working = scored.scoring.data.rows_used, len(scored.dataset.table)
    if len(rows) == total:
        yield f"Curves use all {count(total, 'row')}."
    else:
        how = ", stratified so that small groups are in it and weighted back" if scored.attributes else ""
        yield f"Curves use a seeded sample of {len(rows):,} of the {total:,} rows{how}."
        if scored.steps_every_row:
            yield "One-feature ALE, and so the parts of a gap, use every row."
        else:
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
    if any((grouping.take(rows).sizes() < MIN_ROWS).any() for grouping in scored.attributes):
        yield f"Groups with fewer than {MIN_ROWS} of these rows have no curves of their own."


def _not_tested(
    scored: ScoredData, measured: Mapping[str, FeatureResponse], overview: Overview
) -> Iterator[str]:
    spec = scored.spec
    for pair in spec.pairs or ():
        if constant := [spec.label_of(name) for name in pair if name not in measured]:
            names = " × ".join(map(spec.label_of, pair))
            yield f"The pair {names} was not examined, because {constant[0]} is the same in every row."
    if spec.effects.importance_curves and overview.importance_loss is None:
        yield "Importance curves were asked for, but need true outcomes (`data.target`)."


class EffectBuilder:
    """Builds each feature's stored `Effect`, and holds the work that the features share."""

    def __init__(
        self, scored: ScoredData, sweep: Sweep, scale: CurveScale, shown: Sequence[FeatureResponse]
    ) -> None:
        self._scored, self._sweep, self._scale = scored, sweep, scale
        associations = Associations(scored.features, scored.dataset.weights)
        finer = with_finer_bins(scored, sweep, [one.local.axis for one in shown])
        self._caveats = CaveatFinder(scored, sweep, scale, associations, finer)
        self._splits = SplitFinder(scored.features, scored.draw.sample().rows)
        self.importance = Importance.of(scored, sweep, shown)

    def effect(self, ice: IceCurves, local: LocalEffects, fit: AleFit) -> Effect:
        scored, scale, feature, importance = self._scored, self._scale, ice.feature, self.importance
        weights = scored.dataset.weights
        view = None if feature.is_categorical else curves.drawn_range(feature, values_of(scored, feature))
        wants_curves = scored.spec.effects.importance_curves
        return Effect(
            feature=feature.name,
            label=feature.label,
            unit=feature.options.unit,
            kind=feature.kind,
            pdp=curves.pdp_curve(ice, scale),
            ice=IceLines(lines=ice.matrix[ice.lines].tolist(), anchor=ice.anchor),
            centered_pdp=curves.mean_curve(ice.x, ice.centered, ice.sample.weights),
            derivative=curves.derivative(ice),
            ale=curves.ale_curve(ice, fit),
            ale_shifted=curves.ale_curve(ice, fit, shift=scale.mean),
            special=curves.special_points(scored, ice, fit, scale),
            by_group=curves.group_curves(scored, ice, local, scale),
            distribution=curves.distribution(ice, weights),
            pooled_level=pooled_name(ice.raw),
            size=scale.above_noise(float(spread(fit.at_rows(), weights))),
            heterogeneity=scale.above_noise(ice.heterogeneity),
            permutation_importance=importance.permutation(ice) if importance else None,
            importance_curves=importance.curves(ice) if importance and wants_curves else None,
            reading=curve_summary(ice, fit, scale, view, self._step_finder(feature)),
            caveats=self._caveats.about(ice, fit),
            split=self._splits.split(ice, scale),
            notes=list(self._notes(ice, fit)),
        )

    def _step_finder(self, feature: Feature) -> StepFinder | None:
        """It costs model calls, so it is for the inputs whose steps a flag may place too."""
        if feature.name in self._scored.spec.sensitive_attributes or feature.options.expect_output:
            return partial(largest_step, self._sweep, feature, self._scored.dataset.weights)
        return None

    def _notes(self, ice: IceCurves, fit: AleFit) -> Iterator[str]:
        feature, raw, edges = ice.feature, ice.raw, fit.axis.edges
        yield from curve_notes(self._scored.spec, self._scored.derivations, feature.name)
        if raw.pooled:
            chosen = "that the spec lists" if feature.options.grid else "with the most rows times effect"
            yield (
                f"Of {len(feature.levels):,} levels, the figures show the {len(raw.levels)} {chosen}, "
                f"and pool the rest as “{pooled_name(raw)}”."
            )
        if unexamined := len(feature.levels) - len(fit.axis.levels):
            yield f"ALE covers the {len(fit.axis.levels):,} largest levels, and leaves out {unexamined:,}."
        many = feature.is_categorical and len(feature.levels) > MOST_LEVELS_SHOWN
        if many and (unexamined or stated_order(self._scored.spec, feature) is None):
            yield "With so many levels, ALE steps through them in order of effect, and not of similarity."
        if feature.options.ale_edges:
            inside = (feature.numbers >= edges[0]) & (feature.numbers <= edges[-1])
            if (~inside & ~np.isnan(feature.numbers)).any():
                yield "Rows outside the spec’s `ale_edges` add nothing to the shape of the ALE curve."
            if empty := len(edges) - 1 - len(np.unique(bin_of(feature.numbers[inside], edges))):
                yield f"The spec’s `ale_edges` leave {count(empty, 'bin')} empty; the nearest rows stand in."
        if self._scale.is_logit and np.isin(raw.matrix, (0, 1)).any():
            yield (
                "Probabilities of exactly 0 or 1 have no log-odds, and are drawn as if they were "
                f"{number(self._scale.floor, 2)} away from that."
            )
