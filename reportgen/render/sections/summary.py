"""Page one: how much of it fits on paper, and how often each group gets the favorable outcome."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from sys import maxsize

from reportgen.render.figures.groups import group_priority
from reportgen.render.figures.plot import Figure
from reportgen.render.sections import ReportSection
from reportgen.result.groups import AttributeSummary, GroupRow
from reportgen.stats import MIN_ROWS

_MOST_BARS = 8  # of one attribute


@dataclass(frozen=True)
class SummaryLayout:
    """How much page one holds. Whatever it leaves out or cuts short is whole on a later page."""

    matters: int = maxsize
    with_text: int = maxsize
    """How many of the matters have their text as well as their headline and next step."""
    listed: int = maxsize
    """The most items in any one list."""
    length: int = maxsize
    """The most characters in any one text."""
    panels: int = maxsize
    """How many attributes get bars."""
    note: bool = True
    steps: bool = True


_FULL = SummaryLayout(8, 8, 5, 600, 3)
_HEADLINES = replace(_FULL, with_text=0, listed=3, length=300)
# The first drops nothing, and is that of the HTML and the mail.
COVER_LAYOUTS = (
    SummaryLayout(),
    replace(_FULL, listed=3),
    replace(_FULL, with_text=2, listed=3),
    replace(_FULL, with_text=1, listed=3, panels=2),
    replace(_FULL, with_text=1, listed=3, panels=1),
    replace(_HEADLINES, panels=0),
    replace(_HEADLINES, matters=6, listed=2, length=200, panels=0, note=False),
    SummaryLayout(4, 0, 2, 110, 0, note=False),
    SummaryLayout(2, 0, 1, 50, 0, note=False, steps=False),
)


@dataclass(frozen=True)
class RateBar:
    row: GroupRow
    status: str
    """Of the test of its rate, or "small"."""
    length: float
    outcome: float | None
    """The recorded outcomes' rate. Like `length`, it is a percentage of the scale."""


@dataclass(frozen=True)
class RatePanel:
    title: str
    bars: list[RateBar]


class SummarySection(ReportSection):
    def build(self) -> list[Figure]:
        """Bars on one scale, for the attributes with flags first."""
        result = self.result
        tests = (f for f in result.findings if f.check == "outcome_disparity" and f.is_plain)
        self._statuses = {(finding.attribute, finding.group): finding.status for finding in tests}
        # A split at the median is no decision, so recorded outcomes are nothing to hold it against.
        self._marks_outcomes = result.decision.basis != "median" and not result.outcomes_are_selective
        tables = [(one, self._rated(one)) for one in self._attributes()]
        shown = [(one, self._most_telling(rows), len(rows)) for one, rows in tables if len(rows) > 1]
        rates = (rate or 0 for _, rows, _ in shown for row in rows for rate in self._rates(row))
        self.scale = min(math.ceil(10 * max(rates, default=1)) / 10, 1) or 1
        self.panels = [self._panel(*parts) for parts in shown]
        overrides = result.recorded_decisions.override_gaps if result.recorded_decisions else []
        misleading = (one.summary for one in result.within_segments if one.pooling and one.summary)
        self.noticed = [*(gap.summary for gap in overrides), *misleading]
        return []

    def _attributes(self) -> list[AttributeSummary]:
        """An intersection is shown only if a matter is about it, or it has a flag that its parts do not."""
        flagged = {attribute for (attribute, _), status in self._statuses.items() if status == "flagged"}
        leading = {matter.flags[0].attribute for matter in self.index.matters}
        return [
            one
            for one in sorted(self.result.attributes, key=lambda one: one.attribute not in flagged)
            if len(one.parts) == 1
            or one.attribute in leading
            or flagged & {one.attribute, *one.parts} == {one.attribute}
        ]

    def _rated(self, attribute: AttributeSummary) -> list[GroupRow]:
        rows = (row for row in self.result.groups if row.attribute == attribute.attribute)
        return [row for row in rows if row.selection_rate.value is not None]

    def _rates(self, row: GroupRow) -> tuple[float | None, float | None]:
        return row.selection_rate.value, row.outcome_rate.value if self._marks_outcomes else None

    def _status(self, row: GroupRow) -> str:
        if round(row.effective_n or row.n or 0) < MIN_ROWS:
            return "small"
        return self._statuses.get((row.attribute, row.group), "")

    def _most_telling(self, rows: Sequence[GroupRow]) -> list[GroupRow]:
        unproven = {(finding.attribute, finding.group) for finding in self.index.unproven}
        flagged = {row.group for row in rows if self._status(row) == "flagged"}
        named = [row.group for row in rows if (row.attribute, row.group) in unproven]
        flagged.update(named[: max(_MOST_BARS - 1 - len(flagged), 0)])
        kept = {row.group for row in sorted(rows, key=lambda row: group_priority(row, flagged))[:_MOST_BARS]}
        return [row for row in rows if row.group in kept]

    def _panel(self, attribute: AttributeSummary, rows: Sequence[GroupRow], groups: int) -> RatePanel:
        bars = []
        for row in rows:
            rate, outcome = (None if x is None else round(100 * x / self.scale, 2) for x in self._rates(row))
            bars.append(RateBar(row, self._status(row), rate or 0, outcome))
        some = f" ({len(rows)} of {groups:,} groups)" if len(rows) < groups else ""
        return RatePanel(f"By {attribute.label}{', estimated' if attribute.estimator else ''}{some}", bars)


SECTION = SummarySection
