"""Everything that is stored about one feature's effect."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.effects import curves
from reportgen.effects.ale import AleFit, LocalEffects
from reportgen.effects.association import Associations
from reportgen.effects.caveats import CaveatFinder, with_finer_bins
from reportgen.effects.curve_summary import reading
from reportgen.effects.distribution import distribution, drawn_range
from reportgen.effects.grids import Observed, bin_of
from reportgen.effects.ice import MOST_LEVELS_SHOWN
from reportgen.effects.importance import Importance
from reportgen.effects.measure import Measured
from reportgen.effects.plan import stated_order
from reportgen.effects.scale import Scale
from reportgen.effects.split import Splitter
from reportgen.effects.traces import Traces, pooled_name
from reportgen.intake.scored_data import ScoredData
from reportgen.result.effects import Effect, IceLines
from reportgen.stats import spread
from reportgen.sweep.plain import Sweep
from reportgen.wording import count, number


class EffectBuilder:
    def __init__(self, scored: ScoredData, sweep: Sweep, scale: Scale, shown: Sequence[Measured]) -> None:
        self._subject, self._scale = scored, scale
        associations = Associations(scored.features, scored.dataset.weights)
        finer = with_finer_bins(scored, sweep, [one.local.axis for one in shown])
        self._doubts = CaveatFinder(scored, sweep, scale, associations, finer)
        self._splitter = Splitter(scored.features, scored.draw.sample().rows)
        self.importance = Importance.of(scored, sweep, shown)

    def effect(self, traces: Traces, local: LocalEffects, fit: AleFit) -> Effect:
        scored, scale, feature, importance = self._subject, self._scale, traces.feature, self.importance
        weights = scored.dataset.weights
        view = None if feature.is_categorical else drawn_range(feature, Observed.of(feature.numbers, weights))
        wants_curves = scored.spec.effects.importance_curves
        return Effect(
            feature=feature.name,
            label=feature.label,
            unit=feature.options.unit,
            kind=feature.kind,
            pdp=curves.pdp_curve(traces, scale),
            ice=IceLines(lines=traces.matrix[traces.lines].tolist(), anchor=traces.anchor),
            centered_pdp=curves.mean_curve(traces.x, traces.centered, traces.sample.weights),
            derivative=curves.derivative(traces),
            ale=curves.ale_curve(traces, fit),
            ale_shifted=curves.ale_curve(traces, fit, shift=scale.mean),
            special=curves.special_points(scored, traces, fit, scale),
            by_group=curves.group_curves(scored, traces, local, scale),
            distribution=distribution(traces, weights),
            pooled_level=pooled_name(traces.ice),
            size=self._above_noise(float(spread(fit.at_rows(), weights))),
            heterogeneity=self._above_noise(traces.heterogeneity),
            permutation_importance=importance.permutation(traces) if importance else None,
            importance_curves=importance.curves(traces) if importance and wants_curves else None,
            reading=reading(traces, fit, scale, view),
            caveats=self._doubts.about(traces, fit),
            split=self._splitter.split(traces, scale),
            notes=list(self._notes(traces, fit)),
        )

    def _above_noise(self, size: float) -> float:
        return size if size > self._scale.rounding_noise else 0.0

    def _notes(self, traces: Traces, fit: AleFit) -> Iterator[str]:
        feature, ice, edges = traces.feature, traces.ice, fit.axis.edges
        if ice.pooled:
            chosen = "that the spec lists" if feature.options.grid else "with the most rows times effect"
            yield (
                f"Of {len(feature.levels):,} levels, the figures show the {len(ice.levels)} {chosen}, "
                f"and pool the rest as “{pooled_name(ice)}”."
            )
        if unexamined := len(feature.levels) - len(fit.axis.levels):
            yield f"ALE covers the {len(fit.axis.levels):,} largest levels, and leaves out {unexamined:,}."
        many = feature.is_categorical and len(feature.levels) > MOST_LEVELS_SHOWN
        if many and (unexamined or stated_order(self._subject.spec, feature) is None):
            yield "With so many levels, ALE steps through them in order of effect, and not of similarity."
        if feature.options.ale_edges:
            inside = (feature.numbers >= edges[0]) & (feature.numbers <= edges[-1])
            if (~inside & ~np.isnan(feature.numbers)).any():
                yield "Rows outside the spec’s `ale_edges` add nothing to the shape of the ALE curve."
            if empty := len(edges) - 1 - len(np.unique(bin_of(feature.numbers[inside], edges))):
                yield f"The spec’s `ale_edges` leave {count(empty, 'bin')} empty; the nearest rows stand in."
        if self._scale.is_logit and np.isin(ice.matrix, (0, 1)).any():
            yield (
                "Probabilities of exactly 0 or 1 have no log-odds, and are drawn as if they were "
                f"{number(self._scale.floor, 2)} away from that."
            )
