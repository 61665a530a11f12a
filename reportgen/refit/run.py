"""The audit's stage for `refit` and `alternatives`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Ints
from reportgen.checks.run import CheckResults
from reportgen.data.sampling import generator
from reportgen.effects.compute import EffectResults
from reportgen.effects.measure import FeatureResponse
from reportgen.errors import InputError, Problem
from reportgen.intake.scored_data import ScoredData
from reportgen.models.cloning import FITTING_FUNCTION
from reportgen.models.model import Unusable
from reportgen.progress import Progress, silent
from reportgen.refit.alternatives import find_alternatives
from reportgen.refit.challengers import Challenger, score_challengers
from reportgen.refit.changes import Change
from reportgen.refit.fitting import Failure, attempt
from reportgen.refit.proposals import kept_inputs
from reportgen.refit.refitter import Refitter
from reportgen.refit.stability import measure_stability
from reportgen.result.findings import Finding
from reportgen.result.refits import Alternatives, Stability
from reportgen.spec import Spec

_TRIAL_ROWS = 2_000
_OWN_FUNCTION = "`refit.callable` must take `(X, y, sample_weight)` and return a fitted model."
_SEEN = (
    "Audited rows are among `refit.data`, so refits were not tested on new rows. "
    "Their accuracy is overstated, and the luck of the fit is misjudged."
)


@dataclass(frozen=True)
class RefitPlan:
    """What can go wrong with the spec does so here, before the long work."""

    refitter: Refitter | None = None
    challengers: Sequence[Challenger] = ()
    obstacle: Problem | None = None  # why the model cannot be refitted, where challengers go on without that

    @classmethod
    def of(cls, scored: ScoredData) -> "RefitPlan":
        spec = scored.spec
        kept_inputs(scored)
        if spec.alternatives and (mismatch := scored.model.scale_mismatch):
            cause = f"An alternative’s cost cannot be measured. {mismatch}"
            fix = "Name a column on the model's own scale in `data.target`, or remove `alternatives`."
            raise InputError(spec.problem(("alternatives",), cause, fix))
        challengers = score_challengers(scored)
        if not planned_fits(spec):
            return cls(None, challengers)
        try:
            return cls(Refitter.of(scored), challengers)
        except Unusable as error:
            problem = _obstacle(spec, error.cause, error.fix)
            if not challengers:
                raise InputError(problem) from error
            return cls(None, challengers, problem)

    def trial_seconds(self, all_rows: int) -> float:
        """Tries one fit on a few rows, and scales its time up to every fit on `all_rows` training rows."""
        if self.refitter is None:
            return 0.0
        spec, size = self.refitter.scored.spec, len(self.refitter.target)
        rows = np.sort(generator(spec.seed, "trial fit").permutation(size)[:_TRIAL_ROWS])
        started = time.perf_counter()
        outcome = attempt(_trial_fit, self.refitter, rows)
        if isinstance(outcome, Failure) and len(rows) < size:  # it may only have lacked a rare level
            rows, started = np.arange(size), time.perf_counter()
            outcome = attempt(_trial_fit, self.refitter, rows)
        if isinstance(outcome, Failure):
            fix = _OWN_FUNCTION if self.refitter.cloner is None else FITTING_FUNCTION
            raise InputError(_obstacle(spec, outcome.reason, fix))
        return (time.perf_counter() - started) * planned_fits(spec) * max(all_rows, size) / len(rows)


def _trial_fit(refitter: Refitter, rows: Ints) -> None:
    scored = refitter.scored
    refitter.fit(Change(), rows, scored.spec.seed).scores(scored.dataset.table, scored.scoring.feeder)


def _obstacle(spec: Spec, cause: str, fix: str) -> Problem:
    keys = ("refit",) if spec.refit else ("alternatives",)
    return spec.problem(keys, f"The model cannot be refitted. {cause}", fix)


@dataclass(frozen=True)
class RefitResults:
    alternatives: Alternatives | None = None
    stability: Stability | None = None
    not_tested: list[str] = field(default_factory=list)


def planned_fits(spec: Spec) -> int:
    return (spec.refit.repeats if spec.refit else 0) + (spec.alternatives.budget if spec.alternatives else 0)


def run_refits(
    scored: ScoredData,
    plan: RefitPlan,
    measured: Mapping[str, FeatureResponse],
    checked: CheckResults,
    effects: EffectResults,
    progress: Progress = silent,
) -> tuple[RefitResults, list[Finding], dict[str, bytes]]:
    """Also returns the findings with `recurs`, and the files to write beside the report."""
    spec, refitter, findings = scored.spec, plan.refitter, checked.findings
    alternatives = stability = None
    files: dict[str, bytes] = {}
    not_tested = [f"{plan.obstacle.cause} Only the challengers were compared."] if plan.obstacle else []
    if refitter and (scored.scoring.audited_in_training or spec.data.used_in_training):
        not_tested.append(_SEEN)
    if spec.alternatives:
        alternatives, files = find_alternatives(
            scored, spec.alternatives, refitter, plan.challengers, measured, progress
        )
        alternatives = alternatives.model_copy(update={"warnings": not_tested + alternatives.warnings})
    if refitter and spec.refit and spec.refit.repeats:
        stability, findings = measure_stability(
            scored, refitter, spec.refit.repeats, findings, effects.effects, progress
        )
        not_tested += stability.notes
    return RefitResults(alternatives, stability, not_tested), findings, files
