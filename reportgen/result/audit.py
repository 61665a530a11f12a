"""The whole result of an audit."""

import re
from collections import Counter
from html import escape
from typing import TYPE_CHECKING, Literal

from pydantic import PrivateAttr

from reportgen.result.base import Record
from reportgen.result.controlled import ControlledGap, OtherOutcome
from reportgen.result.disclosure import Open
from reportgen.result.effects import Effect, Overview, PairEffect
from reportgen.result.explanations import Explanations
from reportgen.result.findings import CheckRun, Finding, GateOutcome, Judgement, Story
from reportgen.result.groups import AttributeSummary, GapBreakdown, GroupRow, RuleTable
from reportgen.result.phrases import group_phrase
from reportgen.result.refits import Alternatives, ModelFiles, Stability
from reportgen.result.scope import DataRecord, DecisionRule, Logo, ModelRecord, Provenance
from reportgen.result.slices import PeriodTable, RecordedDecisions, SegmentTable, ValueShares, WithinSegments
from reportgen.spec import Spec
from reportgen.wording import count

if TYPE_CHECKING:
    import pandas as pd

# A list of numbers goes on one line. No text can match, since JSON escapes its line breaks.
_BREAK_AMONG_NUMBERS = re.compile(r"\n(?: ++(?=[-\dn])|(?<=[\dl]\n) ++(?=\]))")

FORMAT_VERSION = 1
_MOST_SELECTION = 0.05  # by which the favored share of those with an outcome may differ from everyone's


class AuditResult(Record):
    """Everything that a report shows, and no input record."""

    format_version: Open[Literal[1]] = 1
    title: Open[str]
    model: ModelRecord
    data: DataRecord
    decision: DecisionRule
    stories: list[Story] = []
    """Most serious first."""
    findings: list[Finding] = []
    checks: list[CheckRun] = []
    not_tested: Open[list[str]] = []
    """What this audit could not or did not examine, one sentence each."""
    gate: GateOutcome | None = None
    unmatched_dispositions: list[Judgement] = []
    attributes: list[AttributeSummary] = []
    groups: list[GroupRow] = []
    gaps: list[GapBreakdown] = []
    segments: list[SegmentTable] = []
    within_segments: list[WithinSegments] = []
    controlled: list[ControlledGap] = []
    other_outcomes: list[OtherOutcome] = []
    regression_notes: Open[list[str]] = []
    """Which rows and controls `controlled` and `other_outcomes` rest on."""
    recorded_decisions: RecordedDecisions | None = None
    periods: list[PeriodTable] = []
    """In order of time."""
    period_notes: Open[list[str]] = []
    value_shares: list[ValueShares] = []
    rule: RuleTable | None = None
    overview: Overview | None = None
    """Null when there is no model to ask."""
    effects: list[Effect] = []
    pairs: list[PairEffect] = []
    alternatives: Alternatives | None = None
    stability: Stability | None = None
    explanations: Explanations | None = None
    provenance: Provenance
    spec: Open[Spec]
    logo: Logo | None = None

    _model_files: ModelFiles = PrivateAttr(default_factory=ModelFiles)

    def to_json(self) -> str:
        """The text of result.json."""
        return _BREAK_AMONG_NUMBERS.sub("", self.model_dump_json(indent=1)) + "\n"

    @property
    def outcomes_are_selective(self) -> bool:
        """Whether the decision bears on who has a true outcome, as when only approved loans have one."""
        counted = [(row, row.confusion) for row in self.groups if row.confusion and row.favored is not None]
        known = sum(sum(one.model_dump().values()) for _, one in counted)
        if not known:
            return False
        positive = sum(one.true_positive + one.false_positive for _, one in counted) / known
        of_known = 1 - positive if self.decision.favorable == "low" else positive
        of_all = sum(row.favored or 0 for row, _ in counted) / sum(row.n or 0 for row, _ in counted)
        return abs(of_known - of_all) > _MOST_SELECTION

    def group_phrase(self, attribute: str, group: str) -> str:
        """A group as the subject of a sentence."""
        return group_phrase(attribute, self.spec.label_of(attribute), group)

    def findings_frame(self) -> "pd.DataFrame":
        """One row per finding."""
        from reportgen.result.frames import findings_frame

        return findings_frame(self.findings)

    def groups_frame(self) -> "pd.DataFrame":
        """One row per group."""
        from reportgen.result.frames import groups_frame

        return groups_frame(self.groups)

    def curves_frame(self) -> "pd.DataFrame":
        """One row per point of every averaged curve."""
        from reportgen.result.frames import curves_frame

        return curves_frame(self.effects)

    def __str__(self) -> str:
        statuses = Counter(finding.status for finding in self.findings)
        counts = [f"{statuses[status]} {status}" for status in ("flagged", "inconclusive", "clear")]
        if statuses["error"]:
            counts.append(count(statuses["error"], "failed check"))
        outcome = ", ".join(counts) if len(self.findings) > statuses["not_applicable"] else "no check applied"
        return f"{self.title}: {count(self.data.rows_used, 'row')}; {outcome}."

    def __repr__(self) -> str:
        return f"<AuditResult {self}>"

    def _repr_html_(self) -> str:
        """The summary that a notebook shows."""
        parts = [f"<p><b>{escape(str(self))}</b></p>"]
        if self.gate:
            parts.append(f"<p>The gate {'passed' if self.gate.passed else 'failed'}.</p>")
        stories = "".join(
            f"<li><b>{escape(s.headline)}</b> ({s.severity})<br>{escape(s.text)}</li>" for s in self.stories
        )
        parts.append(f"<ol>{stories}</ol>")
        if not_tested := "".join(f"<li>{escape(text)}</li>" for text in self.not_tested):
            parts.append(f"<p>Not tested:</p><ul>{not_tested}</ul>")
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
