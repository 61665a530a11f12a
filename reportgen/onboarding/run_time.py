"""How long a run will take, part by part, and the keys that would shorten it."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.intake.scored_data import ScoredData
from reportgen.intake.workers import job_count
from reportgen.onboarding.model_speed import ModelSpeed
from reportgen.onboarding.workload import Workload
from reportgen.refit.run import RefitPlan
from reportgen.wording import count, duration, listing, number

_LONG_RUN = 120  # seconds, from which the parts are listed
_WORTH_LISTING = 0.05  # of the whole
# The audit's own work, in seconds on one core of the machine in docs/performance.md.
_STARTUP, _PER_ROW = 3.0, 1e-5
_CURVES_PER_FEATURE, _CURVES_PER_GROUP, _CURVES_PER_POINT = 0.04, 0.004, 3e-7
_CHECKS_PER_GROUP, _CHECKS_PER_POINT = 0.008, 6e-7
_PER_PERSON_EXPLAINED, _PER_CHANGE_TRIED = 0.003, 4e-7
_PER_DOCUMENT, _PER_FEATURE_PAGE, _PER_FEATURE_DRAWN = 2.5, 0.25, 0.035
_USUAL_FEATURE_PAGES = 20


@dataclass(frozen=True)
class Part:
    name: str
    seconds: float
    remedy: str = ""


@dataclass(frozen=True)
class RunTime:
    parts: list[Part]
    excludes_training: bool
    on_the_model: str  # how slow it is and what would help, if it takes most of the time

    @property
    def seconds(self) -> float:
        return sum(part.seconds for part in self.parts)

    def lines(self) -> Iterator[str]:
        training = ", plus the time to train" * self.excludes_training
        yield f"A run should take about {duration(self.seconds)}{training}."
        if self.seconds < _LONG_RUN:
            return
        for part in sorted(self.parts, key=lambda part: -part.seconds):
            if part.seconds >= _WORTH_LISTING * self.seconds:
                remedy = part.remedy and f" To shorten it, {part.remedy}."
                yield f"- {part.name}: {duration(part.seconds)}.{remedy}"
        if self.on_the_model:
            yield self.on_the_model


def run_time(
    scored: ScoredData, work: Workload, speed: ModelSpeed, plan: RefitPlan, reading: float, fitting: float
) -> RunTime:
    """`reading` and `fitting` are the seconds that those will take, as scaled up from their trials."""
    spec, effects = scored.spec, scored.spec.effects
    groups = sum(len(grouping.groups) for grouping in scored.attributes)
    scoring, explaining = speed.predicting(work.rows, 1), speed.predicting(work.explaining, 0)
    curves, importance = (
        speed.sweeping(work.curves, 2 * work.features),
        speed.sweeping(work.importance, work.features),
    )
    pairs, recourse = (
        speed.sweeping(work.pairs, work.pair_calls),
        speed.sweeping(work.recourse, work.recourse_calls),
    )
    asked_by_checks = speed.sweeping(work.checks, len(scored.attributes) * bool(work.features))
    own_curves = (
        work.features * (_CURVES_PER_FEATURE + groups * _CURVES_PER_GROUP) + work.curves * _CURVES_PER_POINT
    )
    own_checks = (
        work.features * groups * _CHECKS_PER_GROUP + work.curves * len(scored.attributes) * _CHECKS_PER_POINT
    )
    repeats = spec.refit.repeats if spec.refit and plan.refitter else 0
    jobs = job_count(spec) if plan.refitter and plan.refitter.cloner else 1
    # A refit sweeps again, but runs only the checks that raised a flag.
    refits = (fitting + repeats * (scoring + curves + (own_curves + own_checks) / 2)) / jobs

    fewer = f"lower `effects.sample_rows` (now {work.sample_rows:,})"
    fewer += f" or list fewer `features` (now {work.features:,})"
    parts = [
        Part("Reading and scoring", _STARTUP + reading + scoring + work.rows * _PER_ROW),
        Part(
            "Curves",
            curves + own_curves,
            f"{fewer}. Fewer `effects.grid_points` (now {effects.grid_points}) help too",
        ),
        Part("Importance and finer bins", importance, fewer),
        Part(
            "Interactions",
            pairs,
            f"lower `effects.interaction_features` (now {effects.interaction_features}), "
            "`effects.interaction_rows` or `effects.pair_rows`",
        ),
        Part("Checks", asked_by_checks + own_checks, fewer),
        Part("Explanations", explaining + work.people * _PER_PERSON_EXPLAINED, "lower `explanations.rows`"),
        Part(
            "Recourse",
            recourse + work.recourse * _PER_CHANGE_TRIED,
            "lower `explanations.rows`, or list fewer inputs under `explanations.changeable`",
        ),
        Part("Refits", refits, "lower " + listing(_refit_keys(scored), "or")),
        Part(
            "The report", _rendering(scored, work.features), "list fewer `features`, or use `--formats json`"
        ),
    ]
    in_model = scoring + explaining + curves + importance + pairs + recourse + asked_by_checks
    is_slow = in_model > sum(part.seconds for part in parts) / 2
    return RunTime(parts, scored.model.source == "train", _on_the_model(work, speed) if is_slow else "")


def _refit_keys(scored: ScoredData) -> list[str]:
    refit, alternatives = scored.spec.refit, scored.spec.alternatives
    keys = [f"`refit.repeats` (now {refit.repeats})"] if refit else []
    return keys + ([f"`alternatives.budget` (now {alternatives.budget})"] if alternatives else [])


def _rendering(scored: ScoredData, features: int) -> float:
    report = scored.spec.report
    pages = features if report.detail == "full" else min(features, _USUAL_FEATURE_PAGES)
    # The figures are drawn for any format, and the PDF's layout takes as long again.
    passes = 2 if {"pdf", "eml"} & set(report.formats) else "html" in report.formats
    return passes * (_PER_DOCUMENT + pages * _PER_FEATURE_PAGE + features * _PER_FEATURE_DRAWN)


def _on_the_model(work: Workload, speed: ModelSpeed) -> str:
    return (
        f"Most of that is the model’s own time. It will be asked about some "
        f"{count(float(f'{work.asked:.2g}'), 'row')}, and takes {number(1000 * speed.per_row, 2)} seconds "
        "for each thousand. This estimate is for one process; `execution.dask` shares the work among several."
    )
