"""`report.min_cell`: takes small counts out of a result, with whatever would give them away."""

from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.audit.suppression.cells import EVERYONE, Cell, WithheldCells, withheld_cells
from reportgen.audit.suppression.curves import guarded_effect, guarded_pair
from reportgen.audit.suppression.fields import SUPPRESSED, FieldCensor, cells_of, numbered_fields
from reportgen.audit.suppression.refits import guarded_alternatives, guarded_stability
from reportgen.errors import InputError
from reportgen.groups.probable.expected_counts import with_expected_counts
from reportgen.intake.scored_data import ScoredData
from reportgen.result.audit import AuditResult
from reportgen.result.disclosure import WHY_SUPPRESSED, Disclosure
from reportgen.result.effects import Effect
from reportgen.result.findings import Finding
from reportgen.result.groups import GroupRow
from reportgen.result.phrases import group_phrase
from reportgen.result.traits import traits_of
from reportgen.spec import Spec
from reportgen.wording import listing

_VERDICTS = {"flagged": "raised a flag", "clear": "found no problem", "inconclusive": "was inconclusive"}
_CUSTOM = "A custom check’s numbers and sentences are suppressed, since they may hold a small count."


def suppressed(result: AuditResult, scored: ScoredData) -> AuditResult:
    if not (min_cell := result.spec.report.min_cell):
        return result
    withheld = withheld_cells(with_expected_counts(scored), result.attributes, min_cell)
    _require_guardable_mean(scored, withheld)
    censor = FieldCensor(withheld, min_cell)
    guarded: dict[str, Any] = {
        "findings": [
            _guarded_finding(one, result.spec, _cells_for(one, result, withheld)) for one in result.findings
        ],
        "groups": [_with_note(row, withheld) for row in result.groups],
        "effects": [guarded_effect(effect, result, scored, withheld) for effect in result.effects],
        "pairs": [guarded_pair(pair, scored) for pair in result.pairs],
    }
    guarded |= _guarded_refits(result, guarded["effects"], min_cell)
    result = censor.apply(result.model_copy(update=guarded))
    note = f"Counts under {min_cell} are suppressed, with the rates and figures that would reveal them."
    if censor.unmarked:
        note += f" These are withheld for everyone: {listing(sorted(censor.unmarked))}."
    return result.model_copy(update={"not_tested": [*result.not_tested, note]})


def _guarded_refits(result: AuditResult, effects: list[Effect], min_cell: int) -> dict[str, Any]:
    search, stability, rows = result.alternatives, result.stability, result.data.rows_used
    return {
        "alternatives": search and guarded_alternatives(search, result.groups, min_cell),
        "stability": stability and guarded_stability(stability, result.groups, effects, rows, min_cell),
    }


def _require_guardable_mean(scored: ScoredData, withheld: WithheldCells) -> None:
    """Every report gives the mean output. For an output of two values, that is a count."""
    if EVERYONE in withheld.decisions and np.isin(scored.tally.score, scored.tally.score_range).all():
        cause = (
            f"The output has two values, and fewer than {scored.spec.report.min_cell} rows have one of them. "
            "The mean output would give that count away."
        )
        raise InputError(scored.spec.problem(("report", "min_cell"), cause, "Audit more rows, or lower it."))


def _with_note(row: GroupRow, withheld: WithheldCells) -> GroupRow:
    return (
        row.model_copy(update={"note": WHY_SUPPRESSED})
        if withheld.hides(Disclosure.DECISIONS, cells_of(row))
        else row
    )


def _cells_for(finding: Finding, result: AuditResult, withheld: WithheldCells) -> WithheldCells:
    """The explanations guard counts of their own, which their findings must not give away."""
    if not (result.explanations and traits_of(finding.check).section == "explanations"):
        return withheld
    ways = result.explanations.recourse
    hidden = {Cell(one.attribute, one.group) for one in ways if one.share_with_a_way.value is None}
    return replace(withheld, decisions=withheld.decisions | hidden)


def _guarded_finding(finding: Finding, spec: Spec, withheld: WithheldCells) -> Finding:
    """A finding keeps its status. Which counts its numbers come from depends on its check."""
    traits = traits_of(finding.check)
    if traits.is_custom:
        verdict = _VERDICTS.get(finding.status, "could not be applied")
        custom = {"measure": None, "next_step": None, "threshold_source": None}
        return _without_numbers(finding, f"The check {verdict}. {_CUSTOM}").model_copy(update=custom)
    if finding.status not in _VERDICTS or not withheld.hides(Disclosure(traits.rests_on), cells_of(finding)):
        return finding
    attribute = finding.attribute or ""
    who = group_phrase(attribute, spec.label_of(attribute), finding.group or "")
    on = f" on {spec.label_of(finding.feature)}" if finding.feature else ""
    verdict = _VERDICTS[finding.status]
    summary = f"For {who}, the check{on} {verdict}; its numbers are suppressed, to protect a small count."
    return _without_numbers(finding, summary)


def _without_numbers(finding: Finding, summary: str) -> Finding:
    blanks = {
        name: field.get_default(call_default_factory=True, validated_data={})
        for name, field in numbered_fields(Finding)
    }
    return finding.model_copy(update=blanks | {"estimate": SUPPRESSED, "summary": summary})
