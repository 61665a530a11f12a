"""The audit's stage for `refit` and `alternatives`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from reportgen.checks.run import CheckResults
from reportgen.effects.compute import EffectResults
from reportgen.effects.measure import FeatureResponse
from reportgen.errors import InputError, Problem
from reportgen.intake.scored_data import ScoredData
from reportgen.models.model import Unusable
from reportgen.progress import Progress, silent
from reportgen.refit.alternatives import find_alternatives
from reportgen.refit.challengers import Challenger, score_challengers
from reportgen.refit.proposals import kept_inputs
from reportgen.refit.refitter import Refitter
from reportgen.refit.stability import measure_stability
from reportgen.result.findings import Finding
from reportgen.result.refits import Alternatives, Stability
from reportgen.spec import Spec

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
        challengers = score_challengers(scored)
        if not planned_fits(spec):
            return cls(None, challengers)
        try:
            return cls(Refitter.of(scored), challengers)
        except Unusable as error:
            keys = ("refit",) if spec.refit else ("alternatives",)
            problem = spec.problem(keys, f"The model cannot be refitted. {error.cause}", error.fix)
            if not challengers:
                raise InputError(problem) from error
            return cls(None, challengers, problem)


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
    if refitter and scored.scoring.audited_in_training:
        not_tested.append(_SEEN)
    if spec.alternatives:
        alternatives, files = find_alternatives(
            scored, spec.alternatives, refitter, plan.challengers, measured, progress
        )
        alternatives = alternatives.model_copy(update={"notes": not_tested + alternatives.notes})
    if refitter and spec.refit and spec.refit.repeats:
        stability, findings = measure_stability(
            scored, refitter, spec.refit.repeats, findings, effects.effects, progress
        )
        not_tested += stability.notes
    return RefitResults(alternatives, stability, not_tested), findings, files
