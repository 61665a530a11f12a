"""Page one: how much it holds, and how often each group gets the favorable outcome."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reportgen.render.figures.groups import group_priority
from reportgen.render.figures.labels import names_axis
from reportgen.render.figures.plot import Bars, Column, Dots, Figure, Mark, Plot, PlotAxis, Rule
from reportgen.render.figures.style import named
from reportgen.render.figures.theme import FLAG, GRID, HALF, INK, THIRD, Pen, tint
from reportgen.render.sections import ReportSection
from reportgen.result.audit import AuditResult
from reportgen.result.groups import GroupRow

_MOST_GROUPS = 7
_SHORT_NAME = 18  # letters; three figures fit in a row only with names like these
_LONG_NAME = 36
_ROW = 0.19  # inches
# Signs tell the bars apart in gray print.
_SIGNS = {"flagged": "●", "inconclusive": "?"}


@dataclass(frozen=True)
class SummaryLayout:
    """How much page one holds. Whatever it leaves out or cuts short is whole on a later page."""

    matters: int
    with_text: int
    """How many of the matters have their text as well as their headline."""
    untested: int
    length: int
    """The most characters in any one text."""
    note: bool = True
    figures: bool = False
    extras: bool = False
    """Next steps and the largest effects, for a page with few matters."""


_FEW_MATTERS = 2
_SPARSE = SummaryLayout(8, 8, 6, 600, figures=True, extras=True)
_LAYOUTS = (
    SummaryLayout(8, 8, 6, 600, figures=True),
    SummaryLayout(8, 4, 4, 480, figures=True),
    SummaryLayout(8, 8, 5, 480),
    SummaryLayout(8, 5, 5, 480),
    SummaryLayout(8, 4, 4, 420),
    SummaryLayout(7, 3, 4, 420),
    SummaryLayout(6, 2, 3, 360),
    SummaryLayout(6, 2, 3, 300, note=False),
    SummaryLayout(5, 1, 2, 200, note=False),
    SummaryLayout(4, 0, 2, 110, note=False),
    SummaryLayout(2, 0, 1, 50, note=False),
)


def cover_layouts(matters: int) -> tuple[SummaryLayout, ...]:
    return (_SPARSE, *_LAYOUTS) if matters <= _FEW_MATTERS else _LAYOUTS


class SummarySection(ReportSection):
    def build(self) -> list[Figure]:
        """One row of figures without numbers, for the attributes with flags first."""
        result = self.result
        tests = [finding for finding in result.findings if finding.check == "outcome_disparity"]
        self._statuses = {(finding.attribute, finding.group): finding.status for finding in tests}
        self._sizes = Counter(row.attribute for row in result.groups)
        tables = [self._groups_to_show(rows) for rows in _tables(result, self._statuses)][:3]
        if any(len(row.group) > _SHORT_NAME for rows in tables for row in rows):
            tables = tables[:2]
        shown = [row for rows in tables for row in rows]
        self.signs = {status: sign for status, sign in _SIGNS.items() if status in map(self._status, shown)}
        widest = max(map(_upper_end, shown), default=1)
        self.rates = [self._figure(rows, widest, THIRD if len(tables) == 3 else HALF) for rows in tables]
        return []

    def _status(self, row: GroupRow) -> str:
        return self._statuses.get((row.attribute, row.group), "")

    def _groups_to_show(self, rows: Sequence[GroupRow]) -> list[GroupRow]:
        flagged = {row.group for row in rows if self._status(row) == "flagged"}
        ranked = sorted(rows, key=lambda row: group_priority(row, flagged))
        return [row for row in rows if row in ranked[:_MOST_GROUPS]]

    def _figure(self, rows: Sequence[GroupRow], widest: float, width: float) -> Figure:
        colors = {"flagged": tint(FLAG, 0.6), "inconclusive": GRID}
        rates, statuses = [row.selection_rate for row in rows], [self._status(row) for row in rows]
        marks: list[Mark] = [
            Bars([place], [rate.value], colors.get(status, tint(self.style.accent)))
            for place, (rate, status) in enumerate(zip(rates, statuses, strict=True))
        ]
        low, high = [rate.low for rate in rates], [rate.high for rate in rates]
        marks += [Dots(range(len(rows)), [None] * len(rows), Pen(INK), low, high), Rule(0)]
        percents = [f"{rate.value:.1%}" for rate in rates]
        texts = [f"{text} {_SIGNS.get(s, '')}".strip() for text, s in zip(percents, statuses, strict=True)]
        length = _SHORT_NAME + 3 if width == THIRD else _LONG_NAME
        plot = Plot(
            names_axis([row.group for row in rows], length=length, wrap=False),
            PlotAxis("Share favored", (0, widest), factor=100, suffix="%"),
            marks,
            True,
            column=Column("", texts, [_upper_end(row) for row in rows]),
            width=width,
            height=round(_ROW * len(rows) + 0.04, 2),
        )
        attribute = rows[0].attribute
        some = f" ({len(rows)} of {self._sizes[attribute]} groups)" * (len(rows) < self._sizes[attribute])
        told = (f"{text} for {named(row.group)}" for row, text in zip(rows, percents, strict=True))
        return Figure(f"By {self.style.label(attribute)}{some}", f"The rate is {'; '.join(told)}.", plot)


def _tables(result: AuditResult, statuses: Mapping[tuple, str]) -> list[list[GroupRow]]:
    """An intersection is shown only if it has a flag that its parts do not."""
    flagged = {attribute for (attribute, _), status in statuses.items() if status == "flagged"}
    rated = [row for row in result.groups if row.selection_rate.value is not None]
    tables = (
        [row for row in rated if row.attribute == one.attribute]
        for one in sorted(result.attributes, key=lambda one: one.attribute not in flagged)
        if len(one.parts) == 1 or flagged & {one.attribute, *one.parts} == {one.attribute}
    )
    return [rows for rows in tables if len(rows) > 1]


def _upper_end(row: GroupRow) -> float:
    return row.selection_rate.high or row.selection_rate.value or 0


SECTION = SummarySection
