"""`report.min_cell`: takes small counts out of a result, with whatever would give them away."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.audit.suppression.cells import Withheld, withheld_cells
from reportgen.groups.comparisons import group_phrase
from reportgen.intake.scored_data import ScoredData
from reportgen.result.audit import AuditResult
from reportgen.result.base import Estimate
from reportgen.result.effects import Effect
from reportgen.result.findings import Finding
from reportgen.result.groups import AttributeSummary, GroupRow
from reportgen.result.traits import traits_of

_WHY = "Suppressed, to protect a small count."
_SUPPRESSED = Estimate(reason=_WHY)
_SIZES = ("n", "share", "effective_n", "mean_output", "standardized_difference")
_DECISIONS = (
    "favored",
    "selection_rate",
    "impact_ratio",
    "p_value",
    "adjusted_p_value",
    "shortfall",
    "ratio_by_threshold",
)
_ERRORS = (
    "confusion",
    "false_positive_rate",
    "false_negative_rate",
    "auc",
    "mean_residual",
    "mean_absolute_error",
    "calibration",
)
_VERDICTS = {"flagged": "raised a flag", "clear": "found no problem", "inconclusive": "was inconclusive"}
_COUNT_OF_PEOPLE = re.compile(r"(?<![\d.,])(?<!than )([1-9][\d,]*) (?:more )?(people|person|rows?|would)\b")


def suppressed(result: AuditResult, scored: ScoredData) -> AuditResult:
    if not (min_cell := result.spec.report.min_cell):
        return result
    censor = _Censor(result, withheld_cells(scored, result.attributes, min_cell), min_cell)
    data = {key: list(map(censor.text, getattr(result.data, key))) for key in ("repairs", "notes")}
    return result.model_copy(
        update={
            "data": result.data.model_copy(update=data),
            "findings": [censor.finding(finding) for finding in result.findings],
            "attributes": [censor.attribute(attribute) for attribute in result.attributes],
            "groups": [censor.group(row) for row in result.groups],
            "gaps": [
                gap for gap in result.gaps if not censor.is_small(gap.attribute, gap.group, gap.reference)
            ],
            "effects": [censor.effect(effect) for effect in result.effects],
        }
    )


@dataclass(frozen=True)
class _Censor:
    result: AuditResult
    withheld: Withheld
    min_cell: int

    def is_small(self, attribute: str, *groups: str) -> bool:
        return any((attribute, group) in self.withheld.small for group in groups)

    def text(self, text: str) -> str:
        def vague(match: re.Match[str]) -> str:
            if int(match[1].replace(",", "")) >= self.min_cell:
                return match[0]
            noun = {"person": "people", "row": "rows"}.get(match[2], match[2])
            return f"{'fewer' if match.start() else 'Fewer'} than {self.min_cell} {noun}"

        return _COUNT_OF_PEOPLE.sub(vague, text)

    def group(self, row: GroupRow) -> GroupRow:
        cell, withheld = (row.attribute, row.group), self.withheld
        names = [
            *(_SIZES if cell in withheld.sizes else ()),
            *(_DECISIONS if cell in withheld.decisions else ()),
            *(_ERRORS if cell in withheld.errors else ()),
        ]
        blanks: dict[str, Any] = {
            name: _SUPPRESSED if isinstance(getattr(row, name), Estimate) else None for name in names
        }
        return row.model_copy(update=blanks | {"note": _WHY if cell in withheld.decisions else row.note})

    def attribute(self, summary: AttributeSummary) -> AttributeSummary:
        changes: dict[str, Any] = {"notes": list(map(self.text, summary.notes))}
        if (summary.attribute, None) in self.withheld.sizes:
            changes["unknown"] = None
        if (summary.attribute, None) in self.withheld.decisions:
            changes["unknown_selection_rate"] = _SUPPRESSED
        return summary.model_copy(update=changes)

    def finding(self, finding: Finding) -> Finding:
        traits = traits_of(finding.check)
        hidden = getattr(self.withheld, traits.rests_on)
        about = {(finding.attribute, group) for group in (finding.group, finding.reference) if group}
        if finding.status in _VERDICTS and about & hidden:
            return self._without_numbers(finding)
        details, people = finding.details, finding.people_affected
        if traits.counts_a_range:
            details, people = [text for text in details if not _COUNT_OF_PEOPLE.search(text)], None
        return finding.model_copy(
            update={
                "summary": self.text(finding.summary),
                "statement": finding.statement and self.text(finding.statement),
                "details": list(map(self.text, details)),
                "people_affected": None if people and people < self.min_cell else people,
            }
        )

    def _without_numbers(self, finding: Finding) -> Finding:
        spec, attribute = self.result.spec, finding.attribute or ""
        who = group_phrase(attribute, spec.label_of(attribute), finding.group or "")
        on = f" on {spec.label_of(finding.feature)}" if finding.feature else ""
        summary = (
            f"For {who}, the check{on} {_VERDICTS[finding.status]}; "
            "its numbers are suppressed, to protect a small count."
        )
        blanks = dict.fromkeys(("statement", "multiple", "p_value", "people_affected", "chart", "region"))
        return finding.model_copy(
            update=blanks | {"estimate": _SUPPRESSED, "summary": summary, "details": []}
        )

    def effect(self, effect: Effect) -> Effect:
        bins = effect.distribution
        hidden = self._hidden_bins(
            effect, [rows or 0 for rows in (*bins.rows, *(p.rows for p in effect.special))]
        )
        blanked = {
            key: [None if hide else value for value, hide in zip(getattr(bins, key), hidden, strict=False)]
            for key in ("rows", "share")
        }
        return effect.model_copy(
            update={
                "distribution": bins.model_copy(update=blanked),
                "special": [
                    point.model_copy(update={"rows": None, "share": None}) if hide else point
                    for point, hide in zip(effect.special, hidden[len(bins.rows) :], strict=True)
                ],
                "by_group": [one for one in effect.by_group if not self.is_small(one.attribute, one.group)],
            }
        )

    def _hidden_bins(self, effect: Effect, counts: list[int]) -> list[bool]:
        rows = np.array(counts)
        hidden = (rows > 0) & (rows < self.min_cell)
        crossed = [one.attribute for one in self.result.attributes if effect.feature in one.parts]
        if any(attribute in crossed for attribute, _ in self.withheld.sizes):
            # The feature is a sensitive attribute too: it may only repeat what its group table shows.
            shown = {
                (row.group, row.n)
                for row in self.result.groups
                if row.attribute == effect.feature and (row.attribute, row.group) not in self.withheld.sizes
            }
            levels = effect.distribution.levels or [""] * len(counts)
            return [(level, size) not in shown for level, size in zip(levels, counts, strict=True)]
        for index in np.argsort(rows, kind="stable"):
            if rows[index] and hidden.any() and (hidden.sum() < 2 or rows[hidden].sum() < self.min_cell):
                hidden[index] = True
        return list(map(bool, hidden))
