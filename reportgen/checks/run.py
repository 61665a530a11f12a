"""Running every check, and saying what was not tested."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from pydantic import ValidationError

from reportgen.checks.blind_spots import blind_spots, within_sight
from reportgen.checks.context import CheckContext, NotApplicable
from reportgen.checks.custom import CheckFunction, load_custom_checks
from reportgen.checks.further_tables import FurtherTables, further_tables
from reportgen.checks.gaps import gap_breakdowns
from reportgen.checks.probable_groups import limits_of_probabilities, on_groups_it_can_take
from reportgen.checks.support import support_assumptions, with_support
from reportgen.checks.undeclared import allowing_for_doubts
from reportgen.checks.verdicts import not_applicable
from reportgen.checks.written_names import with_written_ids
from reportgen.derived.messages import assumptions
from reportgen.effects.measure import FeatureResponse
from reportgen.explanations.recourse import Recourse
from reportgen.groups.comparisons import GroupComparison, is_small
from reportgen.groups.tables import attribute_summaries, group_rows
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, one_step, silent, tracked
from reportgen.result.findings import CheckRun, Finding
from reportgen.result.groups import AttributeSummary, GapBreakdown, GroupRow
from reportgen.result.traits import CHECKS, Traits, traits_of
from reportgen.spec import Spec
from reportgen.stats import ALPHA, MIN_ROWS
from reportgen.sweep.plain import Sweep
from reportgen.wording import capitalized, count, listing

_MOST_NAMED = 8
_NO_ATTRIBUTES = "The spec lists no sensitive attribute."
_STAGE = "Running checks"


@dataclass(frozen=True)
class CheckResults(FurtherTables):
    findings: list[Finding]
    checks: list[CheckRun]
    not_tested: list[str]
    attributes: list[AttributeSummary]
    groups: list[GroupRow]
    gaps: list[GapBreakdown]


def run_checks(
    scored: ScoredData,
    sweep: Sweep | None,
    measured: Mapping[str, FeatureResponse],
    progress: Progress = silent,
    recourse: Recourse | None = None,
) -> CheckResults:
    context, spec = CheckContext(scored, sweep, measured, recourse), scored.spec
    findings, runs, functions = [], [], check_functions(spec)
    progress(_STAGE, 0, len(functions))
    spots = blind_spots(context, sweep, scored.dataset.table)
    for check in tracked(list(functions), _STAGE, progress):
        run, found = _run(context, check, functions[check])
        runs.append(run)
        found = allowing_for_doubts(found, spec, scored.derivations)
        findings += [within_sight(finding, spots, spec) for finding in found]
    with one_step("Examining flags", progress):
        findings = with_support(context, findings)
    tried = [finding for finding in findings if finding.status not in ("not_applicable", "error")]
    return CheckResults(
        findings=findings,
        checks=runs,
        not_tested=[
            *assumptions(spec, scored.derivations),
            *(spot.cause for spot in spots if any(map(spot.covers, tried))),
            *_small_groups(context),
            *(finding.untested for finding in findings if finding.untested),
            *limits_of_probabilities(context, findings),
            *_not_tested(context, runs),
            *support_assumptions(context, findings),
        ],
        attributes=attribute_summaries(context),
        groups=group_rows(context),
        gaps=gap_breakdowns(context),
        **vars(further_tables(context)),
    )


def check_functions(spec: Spec) -> dict[Traits, CheckFunction]:
    asked = [check for check in CHECKS if check.is_asked_for(spec)]
    built_in = {check: import_module(f"reportgen.checks.{check.id}").run for check in asked}
    return built_in | load_custom_checks(spec)


def flags_raised(context: CheckContext, functions: Mapping[Traits, CheckFunction]) -> dict[str, set[str]]:
    """By check, the ids of the flags raised on another fit of the model. A check that fails is left out."""
    runs = (_run(context, check, function) for check, function in functions.items())
    return {
        run.check: {finding.id for finding in found if finding.status == "flagged"}
        for run, found in runs
        if run.state != "error"
    }


def _run(context: CheckContext, check: Traits, function: CheckFunction) -> tuple[CheckRun, list[Finding]]:
    about = {"check": check.id, "title": check.title, "asks": check.asks, "custom": check.is_custom}

    def record(state: str, reason: str | None = None) -> CheckRun:
        return CheckRun.model_validate(about | {"state": state, "reason": reason})

    if not check.is_custom and not getattr(context.spec.checks, check.id).enabled:
        return record("off", "The spec switches this check off."), []
    try:
        findings = with_written_ids(on_groups_it_can_take(context, check, function), context.scored)
    except NotApplicable as reason:
        comparisons = context.comparisons if check.covers_intersections else context.attribute_comparisons
        findings = [not_applicable(check.id, comparison, str(reason)) for comparison in comparisons]
        return record("not_applicable", str(reason)), findings
    except (Exception, SystemExit) as error:
        # The rest of the audit stands, and the failure is itself a finding, so that it never reads as clear.
        summary = f"The check failed, so nothing is known ({type(error).__name__}: {_cause(error)})."
        return record("error", summary), [Finding(check=check.id, status="error", summary=summary)]
    if any(finding.status != "not_applicable" for finding in findings) or (check.is_custom and not findings):
        return record("ran"), findings
    reasons = dict.fromkeys(finding.summary for finding in findings)
    nothing = "The model has no other input to examine." if context.comparisons else _NO_ATTRIBUTES
    return record("not_applicable", " ".join(reasons) or nothing), findings


def _cause(error: BaseException) -> str:
    """On one line."""
    if isinstance(error, ValidationError):
        return "; ".join(" ".join([*map(str, one["loc"]), one["msg"]]) for one in error.errors())
    if isinstance(error, OSError) and error.filename:  # without its folder, since the report is mailed on
        return f"{error.strerror}: {Path(str(error.filename)).name}"
    return " ".join(str(error).split())


def _small_groups(context: CheckContext) -> Iterator[str]:
    for comparison in context.comparisons:
        grouping = comparison.grouping
        small = [
            name for name, one in zip(grouping.groups, comparison.statistics, strict=True) if is_small(one)
        ]
        if not small:
            continue
        allowing = ", allowing for weights" if context.spec.data.weight else ""
        if grouping.probable:
            allowing = ", allowing for how little the probabilities say"
        more = [f"{len(small) - _MOST_NAMED:,} more"] if len(small) > _MOST_NAMED else []
        # A name would put a bound on a count that `min_cell` hides.
        names = "" if context.spec.report.min_cell else f": {listing(small[:_MOST_NAMED] + more)}"
        yield (
            f"By {grouping.label}, no conclusion is drawn on {count(len(small), 'group')} with fewer than "
            f"{MIN_ROWS} rows{allowing}{names}."
        )


def _not_tested(context: CheckContext, runs: list[CheckRun]) -> Iterator[str]:
    if not context.comparisons:
        yield f"{_NO_ATTRIBUTES} No groups were compared."
    idle: dict[str | None, list[str]] = {}
    for run in runs:
        # With the model at hand, a check of direct use is idle only when there is none to find.
        moot = traits_of(run.check).about_direct_use and context.measured and context.sd > 0
        missed = run.state == "not_applicable" and context.comparisons and not moot
        if missed or run.state in ("off", "error"):
            idle.setdefault(run.reason, []).append(run.title.lower())
    for reason, titles in idle.items():
        yield f"{capitalized(listing(titles))}: not checked. {reason}"
    for comparison in context.comparisons:
        if ahead := _ahead_of_named_reference(context, comparison):
            yield (
                f"The spec makes {comparison.phrase(comparison.reference)} the reference, so no finding is "
                f"about it. It is itself favored markedly less often than {ahead}."
            )
    unknown = [one.grouping.label for one in context.attribute_comparisons if one.unknown.rows]
    if unknown:
        yield f"People whose {listing(unknown, 'or')} is not known are counted, but not compared."
    scored = context.scored
    if context.comparisons and scored.decision.basis == "median" and scored.model.task != "regression":
        yield "Without a decision threshold, actual decisions and the rates of wrong ones were not examined."
    if context.measured and context.comparisons:
        if hidden := [one.feature.label for _, one in sorted(context.measured.items()) if one.ice is None]:
            yield (
                "Inputs that the spec does not list as features were searched for proxies, but their "
                f"curves were not compared between groups: {listing(hidden)}."
            )
        if len(context.comparisons) > len(context.attribute_comparisons):
            yield "Intersections were checked for unequal outcomes and errors only."


def _ahead_of_named_reference(context: CheckContext, comparison: GroupComparison) -> str | None:
    """The group, if any, against which the reference would itself be flagged."""
    for contrast in () if comparison.picked_by_rate else comparison.contrasts():
        own, reference = (side.selection_rate for side in contrast.statistics)
        behind = reference.value < context.spec.checks.outcome_disparity.min_ratio * own.value
        p_value = own.p_against(reference) * (len(comparison.statistics) - 1)
        if behind and not contrast.doubt and p_value < ALPHA:
            return contrast.who
    return None
