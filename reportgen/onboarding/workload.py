"""How many rows each part of a run will ask the model about, counted from a trial on a few."""

from dataclasses import dataclass, replace
from math import comb

import numpy as np

from reportgen.data.features import REGULAR, Feature
from reportgen.effects.grids import points_for, shown_features
from reportgen.effects.ice import MOST_LEVELS_SHOWN
from reportgen.explanations.changeable import changeable_inputs
from reportgen.explanations.counterfactuals import Search
from reportgen.explanations.explained_data import ExplainedData
from reportgen.explanations.sage import sage_predictions
from reportgen.explanations.shapley.enumeration import enumeration_cost
from reportgen.explanations.shapley.explainer import FOR_AN_AUDIT
from reportgen.explanations.shapley.permutations import sampling_cost
from reportgen.intake.scored_data import WORKING_ROWS, ScoredData, curve_rows
from reportgen.sweep.plain import Sweep

# For each row and feature: both ends of its bin; the same with finer bins, and three donors.
_FOR_ALE, _FOR_FINER_BINS, _FOR_IMPORTANCE = 2, 2, 3
_POINTS_OF_A_MAP = 170
_ROWS_OF_A_CHECK = 2_000
_CALLS_OF_A_SEARCH = 50


@dataclass(frozen=True)
class Workload:
    rows: int
    sample_rows: int = 0
    features: int = 0  # that get curves
    people: int = 0  # whose outputs are explained
    pair_calls: int = 0
    recourse_calls: int = 0
    # The rest are rows that the model, or a fast path, is asked about.
    curves: int = 0
    importance: int = 0
    pairs: int = 0
    checks: int = 0
    explaining: int = 0
    recourse: int = 0

    @property
    def asked(self) -> int:
        parts = self.curves, self.importance, self.pairs, self.checks, self.explaining, self.recourse
        return self.rows + sum(parts)


def workload(scored: ScoredData, sweep: Sweep | None, rows: int) -> Workload:
    """`scored` has the trial's rows, and a run will audit `rows`."""
    if sweep is None:
        return Workload(rows)
    spec, effects = scored.spec, scored.spec.effects
    varying = {name: feature for name, feature in scored.features.items() if not feature.is_constant}
    shown = [varying[name] for name in shown_features(scored) if name in varying]
    sample = min(curve_rows(spec, rows, len(scored.features)), rows)
    whole = replace(scored.scoring, data=scored.scoring.data.model_copy(update={"rows_used": rows}))
    stepped = rows if replace(scored, scoring=whole).steps_every_row else sample
    points = [_points(scored, feature) for feature in shown]
    values = [len(np.unique(feature.numbers[feature.codes == REGULAR])) for feature in shown]
    continuous = sum(count > effects.grid_points for count in values)
    has_target = scored.dataset.target is not None

    strongest, compared = (
        min(effects.interaction_features, len(shown)),
        _capped(effects.interaction_rows, rows),
    )
    maps = len(spec.pairs) if spec.pairs is not None else min(effects.auto_pairs, comb(strongest, 2))
    dependences = (strongest + comb(strongest, 2)) * (strongest > 1) + 3 * len(spec.pairs or ())
    distinct = np.mean([min(max(*sizes), compared) for sizes in zip(values, points, strict=True)] or [0])
    per_map = _capped(effects.pair_rows, rows) * _POINTS_OF_A_MAP
    people, explaining = _explaining(scored, sweep, rows)
    recourse = _recourse(scored, sweep, rows)
    return Workload(
        rows=rows,
        sample_rows=sample,
        features=len(shown),
        people=people,
        pair_calls=dependences + 2 * maps,
        recourse_calls=_CALLS_OF_A_SEARCH * bool(recourse),
        curves=sample * sum(points) + stepped * _FOR_ALE * len(varying),
        importance=continuous * (stepped * _FOR_FINER_BINS + sample * _FOR_IMPORTANCE * has_target),
        pairs=round(dependences * compared * distinct) + maps * per_map,
        checks=min(rows, _ROWS_OF_A_CHECK) * sum(len(grouping.groups) for grouping in scored.attributes),
        explaining=explaining,
        recourse=recourse,
    )


def _capped(wanted: int | str, rows: int) -> int:
    return min(rows, WORKING_ROWS if isinstance(wanted, str) else wanted)


def _points(scored: ScoredData, feature: Feature) -> int:
    if feature.is_categorical:
        return min(len(feature.levels), 2 * MOST_LEVELS_SHOWN)  # some stand in for those not shown
    return len(points_for(scored, feature, scored.spec.effects.grid_points)) + len(feature.levels)


def _declined(scored: ScoredData, rows: int, per_group: int) -> int:
    """About how many unfavorable decisions are sampled, with up to so many from each group."""
    if not scored.decision.favorable:
        return 0
    unfavorable, scale = ~scored.favored(scored.scores), rows / len(scored.scores)
    strata = [one.strata() + 1 for one in scored.recorded_attributes] or [np.zeros(len(unfavorable), int)]
    return round(
        max(np.minimum(scale * np.bincount(codes[unfavorable]), per_group).sum() for codes in strata)
    )


def _explaining(scored: ScoredData, sweep: Sweep, rows: int) -> tuple[int, int]:
    """People and predictions. An unfavorable decision is explained from two baselines."""
    if not (settings := scored.spec.explanations):
        return 0, 0
    players, everyone = len(scored.derivations.own_inputs), _capped(settings.rows, rows)
    declined = _declined(scored, rows, rows if isinstance(settings.rows, str) else everyone // 3)
    people = min(everyone + declined, rows) + declined
    sampling = sampling_cost(players, FOR_AN_AUDIT.draws)
    enumerating = enumeration_cost(players, _capped(settings.background_rows, rows))
    each = enumerating if enumerating <= max(FOR_AN_AUDIT.enumerated, sampling) else sampling
    accuracy = sage_predictions(players) if scored.dataset.target is not None else 0
    return people, people * each * sweep.calls_predict + accuracy


def _recourse(scored: ScoredData, sweep: Sweep, rows: int) -> int:
    if not ((settings := scored.spec.explanations) and settings.changeable):
        return 0
    data = ExplainedData.of(scored)
    changes = Search(data, changeable_inputs(data), sweep).changes_tried
    return _declined(scored, rows, _capped(settings.rows, rows)) * changes
