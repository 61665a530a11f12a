"""Where the gap between a group and its reference comes from."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from reportgen.render.abridging import abridged
from reportgen.render.figures.labels import MOST_ROWS, names_axis, rows_height
from reportgen.render.figures.plot import Bars, Column, Dots, Figure, Mark, Plot, Rule, Span
from reportgen.render.figures.style import ReportStyle, named
from reportgen.render.figures.theme import FAINT, INK, Pen, tint
from reportgen.render.sections import ReportSection
from reportgen.result.base import Estimate
from reportgen.result.findings import Finding
from reportgen.result.groups import GapBreakdown
from reportgen.wording import count, listing

_MOST_UNFLAGGED_WATERFALLS = 4
_MOST_WATERFALLS = 12
_MOST_STEPS = 7
_NARROWS = "#f0c869"


class ProxiesSection(ReportSection):
    def build(self) -> list[Figure]:
        flagged = {(flag.attribute, flag.group) for flag in self.flags}
        self.gaps = abridged(
            self.result.gaps,
            self.result.spec.report,
            lambda gap: ((gap.attribute, gap.group) not in flagged, -abs(gap.gap.value or 0)),
        )
        return self.with_flag_figures(self._waterfalls(), self.flags)

    def has_content(self) -> bool:
        return bool(self.result.gaps or self.figures)

    def _waterfalls(self) -> list[Figure]:
        """For each group with a proxy flag, then for the widest gaps of groups with another flag."""
        gaps = [
            (gap, [flag for flag in self.flags if (flag.attribute, flag.group) == (gap.attribute, gap.group)])
            for gap in sorted(self.result.gaps, key=lambda gap: -abs(gap.gap.value or 0))
            if gap.gap.value is not None
        ]
        flagged = {(flag.attribute, flag.group) for flag in self.index.flags}
        # The parts of a gap that is slight, or may be chance, would only be noise drawn large.
        sure = [gap for gap, flags in gaps if not flags and _surely_over(gap.gap, self.style.notable)]
        others = [gap for gap in sure if (gap.attribute, gap.group) in flagged] or sure[:1]
        chosen = [(gap, flags) for gap, flags in gaps if flags][:_MOST_WATERFALLS]
        chosen += [(gap, []) for gap in others[:_MOST_UNFLAGGED_WATERFALLS]]
        if self.style.draws_all:
            chosen = gaps
        rest = len(gaps) - len(chosen)
        self.left_out = [
            f"the parts of {count(rest, 'gap')} that {'is' if rest == 1 else 'are'} smaller or not flagged"
        ] * bool(rest)
        return [_waterfall_figure(gap, flags, self.style) for gap, flags in chosen]


def _surely_over(gap: Estimate, least: float) -> bool:
    return abs(gap.value or 0) >= least and (gap.low or 0) * (gap.high or 0) > 0


def _waterfall_figure(gap: GapBreakdown, flags: Sequence[Finding], style: ReportStyle) -> Figure:
    """`flags` are the proxy flags of this group, whose features are always shown."""
    scale, flagged = style.output, {flag.feature for flag in flags}
    wanted = [c for i, c in enumerate(gap.contributions) if i < _MOST_STEPS or c.feature in flagged]
    shown = wanted[:MOST_ROWS]
    if len(gap.contributions) == len(shown) + 1:
        shown = gap.contributions
    steps = [(part.label, part.estimate.value or 0) for part in shown]
    if rest := [part.estimate.value or 0 for part in gap.contributions if part not in shown]:
        steps.append((count(len(rest), "other feature"), sum(rest)))
    steps.append(("features together", gap.remainder))
    starts = [0.0, *accumulate(amount for _, amount in steps)]
    marks: list[Mark] = [
        Span(i - 0.5, i + 0.5, "Flagged proxy") for i, c in enumerate(shown) if c.feature in flagged
    ]
    total, last, rows = gap.gap.value or 0, len(steps), range(len(shown))
    low, high = ([_plus(starts[i], getattr(shown[i].estimate, end)) for i in rows] for end in ("low", "high"))
    marks += [
        *_steps(starts[: len(shown) + 1], total, style),
        Bars(range(len(shown), last), starts[len(shown) + 1 :], FAINT, starts[len(shown) : -1]),
        Bars([last], [total], tint(style.accent, 0.65)),
        Dots([*rows, last], [None] * (len(shown) + 1), Pen(INK), [*low, gap.gap.low], [*high, gap.gap.high]),
        Rule(0),
    ]
    axis = names_axis([*(name for name, _ in steps), "The whole gap"], length=22)
    column = Column("", [scale.as_told(amount) for amount in (*(a for _, a in steps), total)])
    value = scale.change_axis("Part of the gap")
    plot = Plot(axis, value, marks, True, column=column, height=rows_height(axis, 2))
    caption = (
        f"The average {scale.units.name} is {scale.amount(total)} {'lower' if total < 0 else 'higher'} "
        f"for {named(gap.group)} than for {named(gap.reference)}."
    )
    if gap.gap_weighted and (weighted := gap.gap_weighted.value) is not None:
        caption += f" That is by regression; by the weighted estimate, the gap is {scale.change(weighted)}."
    if widening := [step for step in steps[: len(shown)] if step[1] * total > 0]:
        name, part = max(widening, key=lambda step: abs(step[1]))
        caption += f" Each bar is one feature’s part. The largest is that of {name}: {scale.amount(part)}."
    marked = [flag for flag in flags if flag.feature in [part.feature for part in shown]]
    if marked:
        labels = listing([style.label(flag.feature or "") for flag in marked])
        caption += f" Flagged as {'proxies' if marked[1:] else 'a proxy'}: {labels}."
    title = f"Gap by {style.label(gap.attribute)}: {gap.group} against {gap.reference}"
    return Figure(title, caption, plot, [flag.id for flag in marked])


def _steps(starts: Sequence[float], total: float, style: ReportStyle) -> Iterator[Bars]:
    for widens, label, color in (
        (True, "Widens the gap", tint(style.accent)),
        (False, "Narrows it", _NARROWS),
    ):
        rows = [row for row, (a, b) in enumerate(pairwise(starts)) if ((b - a) * total >= 0) == widens]
        if rows:
            yield Bars(rows, [starts[row + 1] for row in rows], color, [starts[row] for row in rows], label)


def _plus(start: float, amount: float | None) -> float | None:
    return None if amount is None else start + amount


SECTION = ProxiesSection
