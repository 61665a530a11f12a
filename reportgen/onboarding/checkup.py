"""Tries a spec on a few rows: every problem at once, or what a run will do and how long it will take."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.audit.branding import read_logo, require_templates
from reportgen.checks.blind_spots import blind_spots
from reportgen.data.formats.parquet import open_dataset
from reportgen.effects.grids import plan_problems
from reportgen.errors import InputError, Problem
from reportgen.explanations.summary import explanation_problems
from reportgen.groups.comparisons import Population
from reportgen.intake.decision import median_problems
from reportgen.intake.other_rows import read_refit_data
from reportgen.intake.preparing import collecting, group_problems, load_and_match, train_if_asked
from reportgen.intake.scored_data import scored_data_of
from reportgen.intake.scoring import Scoring, data_record, scoring_of, thinned
from reportgen.intake.sources import data_source
from reportgen.models.importing import import_object
from reportgen.onboarding.model_speed import model_speed
from reportgen.onboarding.run_time import RunTime, run_time
from reportgen.onboarding.workload import workload
from reportgen.progress import Progress, one_step, silent
from reportgen.refit.run import RefitPlan
from reportgen.spec import Spec
from reportgen.sweep.opening import open_sweep

_CHECKED_ROWS = 2_000
_FOLDER_ROWS = 200_000


@dataclass(frozen=True)
class Checkup:
    scoring: Scoring
    decision: str
    rows: int  # that a run will audit
    estimate: RunTime
    warnings: list[str]  # where a run's checks will see nothing


def check_spec(spec: Spec, data: Path | None = None, progress: Progress = silent) -> Checkup:
    problems = _file_problems(spec)
    scored, started = None, time.perf_counter()
    with collecting(problems):
        with one_step("Reading", progress):
            matched = load_and_match(spec, None, data, _FOLDER_ROWS)
        reading = time.perf_counter() - started
        problems += (of_groups := group_problems(matched.spec, matched.dataset.table))
        trained = train_if_asked(matched, progress, _CHECKED_ROWS)
        scoring = scoring_of(thinned(trained, _CHECKED_ROWS), progress=progress)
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
            with one_step("Trying a refit", progress):
                fitting = plan.trial_seconds(round(training_rows))
    if problems or scored is None:
        raise InputError(*dict.fromkeys(problems))
    source = data_source(spec, data)
    scale = open_dataset(source).count_rows() / scoring.data.rows_read if Path(source).is_dir() else 1
    rows = round(scale * len(matched.dataset.table) * _audited_share(spec))
    decision, tried = scored.decision.text, len(scoring.scores)
    if scored.decision.basis == "median" and scored.decision.favorable and tried < rows:
        decision += f" That figure comes from a trial of {tried:,} rows, so a run's will differ."
    with one_step("Timing the model", progress), open_sweep(scored) as sweep:
        work, speed = workload(scored, sweep, rows), model_speed(scored, sweep)
        spots = blind_spots(Population(scored), sweep, matched.dataset.table)
    trial = f" (From a trial of {tried:,} rows.)" if tried < rows else ""
    warnings = [spot.cause + trial for spot in spots]
    if plan.obstacle:
        warnings.append(f"{plan.obstacle.cause} Only the challengers will be compared. {plan.obstacle.fix}")
    estimate = run_time(scored, work, speed, plan, scale * reading, fitting)
    # The notes count the rows that were read, and not those of the trial.
    scoring = replace(scoring, data=data_record(scoring.spec, scoring.as_read, trained.dataset))
    return Checkup(scoring, decision, rows, estimate, warnings)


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
