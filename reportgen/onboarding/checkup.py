"""Tries a spec on a few rows: every problem at once, or what a run will do and how long it will take."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.audit.branding import read_logo, require_templates
from reportgen.checks.blind_spots import blind_spots
from reportgen.data.formats.parquet import open_dataset
from reportgen.effects.grids import plan_problems, shown_features
from reportgen.errors import InputError, Problem
from reportgen.explanations.summary import explanation_problems
from reportgen.groups.comparisons import Population
from reportgen.intake.decision import median_problems
from reportgen.intake.other_rows import read_refit_data
from reportgen.intake.preparing import collecting, group_problems, load_and_match, train_if_asked
from reportgen.intake.scored_data import ScoredData, scored_data_of
from reportgen.intake.scoring import Scoring, scoring_of, thinned
from reportgen.intake.sources import data_source
from reportgen.intake.workers import job_count
from reportgen.models.importing import import_object
from reportgen.refit.run import RefitPlan
from reportgen.spec import Spec
from reportgen.sweep.opening import open_sweep

_CHECKED_ROWS = 2_000
_FOLDER_ROWS = 200_000
_TIMED_ROWS = 200
# Seconds to start, and to draw and lay out one feature or attribute, on a laptop's core.
_STARTUP, _PER_SECTION = 5.0, {"html": 0.5, "pdf": 1.0}


@dataclass(frozen=True)
class Checkup:
    scoring: Scoring
    decision: str
    rows: int  # that a run will audit
    seconds: float
    warnings: list[str]  # where a run's checks will see nothing


def check_spec(spec: Spec, data: Path | None = None) -> Checkup:
    problems = _file_problems(spec)
    scored, started = None, time.perf_counter()
    with collecting(problems):
        matched = load_and_match(spec, None, data, _FOLDER_ROWS)
        reading = time.perf_counter() - started
        problems += (of_groups := group_problems(matched.spec, matched.dataset.table))
        scoring = scoring_of(thinned(train_if_asked(matched, most_rows=_CHECKED_ROWS), _CHECKED_ROWS))
        changes: dict[str, Any] = {"execution": scoring.spec.execution.model_copy(update={"dask": None})}
        if of_groups:  # the features can be checked all the same
            changes |= {"sensitive_attributes": {}, "intersections": ()}
        scored = scored_data_of(replace(scoring, spec=scoring.spec.model_copy(update=changes)))
        problems += median_problems(scored.spec, scored.decision, scored.tally.score_range)
        problems += plan_problems(scored) + explanation_problems(scored)
        if not of_groups:
            scored = replace(scored, scoring=replace(scored.scoring, refit_data=read_refit_data(scoring)))
            plan = RefitPlan.of(scored)
            training_rows = len(matched.dataset.table) * (1 - _audited_share(spec))
            fitting = plan.trial_seconds(round(training_rows))
    if problems or scored is None:
        raise InputError(*dict.fromkeys(problems))
    source = data_source(spec, data)
    scale = open_dataset(source).count_rows() / scoring.data.rows_read if Path(source).is_dir() else 1
    rows = round(scale * len(matched.dataset.table) * _audited_share(spec))
    audits = 1 + (spec.refit.repeats if spec.refit and plan.refitter else 0)
    seconds = scale * reading + audits * _model_seconds(scored, rows) + _report_seconds(scored)
    seconds += fitting / (job_count(spec) if plan.refitter and plan.refitter.cloner else 1)
    decision, tried = scored.decision.text, len(scoring.scores)
    if scored.decision.basis == "median" and scored.decision.favorable and tried < rows:
        decision += f" That figure comes from a trial of {tried:,} rows, so a run's will differ."
    with open_sweep(scored) as sweep:
        spots = blind_spots(Population(scored), sweep, matched.dataset.table)
    trial = f" (From a trial of {tried:,} rows.)" if tried < rows else ""
    warnings = [spot.cause + trial for spot in spots]
    if plan.obstacle:
        warnings.append(f"{plan.obstacle.cause} Only the challengers will be compared. {plan.obstacle.fix}")
    return Checkup(scoring, decision, rows, seconds, warnings)


def _audited_share(spec: Spec) -> float:
    return spec.model.train.test_share if spec.model.train else 1


def _file_problems(spec: Spec) -> list[Problem]:
    problems: list[Problem] = []
    for index, check in enumerate(spec.custom_checks):
        with collecting(problems):
            import_object(spec, ("custom_checks", index, "callable"), check.callable)
    for test in (read_logo, require_templates):
        with collecting(problems):
            test(spec)
    return problems


def _model_seconds(scored: ScoredData, rows: int) -> float:
    """Times the scoring and one small sweep, and scales them up to all that a run asks of the model."""
    scoring, effects = scored.scoring, scored.spec.effects
    features = [scored.features[name] for name in shown_features(scored)]
    if scoring.predictor is None or not features:
        return 0.0
    started = time.perf_counter()
    scoring.predictor(scoring.dataset.table)
    per_row = (time.perf_counter() - started) / len(scoring.dataset.table)
    timed = np.arange(min(_TIMED_ROWS, len(scoring.dataset.table)))
    with open_sweep(scored) as sweep:
        for feature in (features[0], features[-1]):  # the first call pays for setting up
            settings = feature.column.iloc[: effects.grid_points].reset_index(drop=True).to_frame()
            started = time.perf_counter()
            answers = sweep.across(timed, settings).size if sweep else 1
        per_answer = min(per_row, (time.perf_counter() - started) / answers)

    def capped(wanted: int | str) -> int:
        return rows if isinstance(wanted, str) else min(wanted, rows)

    points = sum(min(len(f.levels) + effects.grid_points * (not f.is_categorical), 100) + 6 for f in features)
    strongest = min(effects.interaction_features, len(features))
    pairs = len(scored.spec.pairs) if scored.spec.pairs is not None else effects.auto_pairs
    asked = (
        len(scored.draw.sample().rows) * points
        + capped(effects.interaction_rows) ** 2 * strongest * (strongest + 1) / 4
        + capped(effects.pair_rows) * pairs * 150
    )
    return rows * per_row + asked * per_answer


def _report_seconds(scored: ScoredData) -> float:
    sections = len(shown_features(scored)) + len(scored.groupings)
    return _STARTUP + sections * sum(_PER_SECTION.get(form, 0) for form in scored.spec.report.formats)
