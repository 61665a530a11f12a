"""Figures that compare groups: impact ratios, calibration, and where a gap comes from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from reportgen.render.figures.labels import MOST_ROWS, legend_lines, legend_names, names_axis, rows_height
from reportgen.render.figures.plot import Axis, Bars, Column, Dots, Figure, Line, Mark, Plot, Rule, Span
from reportgen.render.figures.ruler import dots
from reportgen.render.figures.style import Style
from reportgen.render.figures.theme import FAINT, INK, MUTED, PLOT_HEIGHT, THRESHOLD_PEN, Pen, tint
from reportgen.result.audit import AuditResult
from reportgen.result.base import Curve
from reportgen.result.findings import Finding
from reportgen.result.groups import GapBreakdown, GroupRow
from reportgen.wording import count, number

_MOST_CURVES = 6
_MOST_STEPS = 7
_WIDEST_RATIO = 2.0
_NARROWS = "#f0c869"
_GUIDE = Pen(MUTED, dashes=(1, 1.5), width=0.7)


def chosen_groups(
    names: Sequence[str],
    attribute: str,
    rows: Sequence[GroupRow],
    flags: Sequence[Finding],
    most: int | None = None,
) -> tuple[list[str], str]:
    """As many groups as can be told apart in one plot, and a note if that is not all."""
    flagged = {flag.group for flag in flags}
    rank = {
        r.group: (not r.is_reference, r.group not in flagged, -(r.n or 0))
        for r in rows
        if r.attribute == attribute
    }
    kept = sorted(names, key=lambda name: rank.get(name, (True, True, 0)))[
        : min(most or _MOST_CURVES, _MOST_CURVES)
    ]
    note = f" Shows {len(kept)} of {len(names)} groups." if len(kept) < len(names) else ""
    return [name for name in names if name in kept], note


def ratio_figures(rows: Sequence[GroupRow], flags: Sequence[Finding], style: Style) -> Iterator[Figure]:
    """One figure, unless there are more flagged groups than one holds."""
    rated = [row for row in rows if row.impact_ratio.value is not None]
    flagged = {flag.group for flag in flags}
    if len(rated) > MOST_ROWS:
        rated.sort(key=lambda row: (row.group not in flagged, -(row.n or 0)))
        rated = rated[: max(MOST_ROWS, len(flagged))]
    for start in range(0, len(rated) if len(rated) > 1 else 0, MOST_ROWS):
        part = rated[start : start + MOST_ROWS]
        yield _ratio_figure(part, len(rows), flags, style)


def _ratio_figure(
    rows: Sequence[GroupRow],
    of: int,
    flags: Sequence[Finding],
    style: Style,
) -> Figure:
    names = [row.group for row in rows]
    shown = [flag for flag in flags if flag.group in names]
    marks: list[Mark] = [
        Span(i - 0.5, i + 0.5, "Flagged") for i, n in enumerate(names) if n in {f.group for f in shown}
    ]
    marks.append(Rule(1))
    if threshold := style.ratio_threshold:
        marks.append(Rule(threshold, THRESHOLD_PEN, f"Threshold, {number(threshold)}"))
    marks += [dots([i], [r.impact_ratio], style.group_pen(r.attribute, r.group)) for i, r in enumerate(rows)]
    ratios = [row.impact_ratio.value or 0 for row in rows]
    widest = max(1, *ratios, *(min(row.impact_ratio.high or 0, _WIDEST_RATIO) for row in rows))
    axis = names_axis(names)
    column = Column("Ratio", [style.impact_ratio(ratio) for ratio in ratios])
    plot = Plot(
        axis,
        Axis("Rate as a multiple of the reference’s", (0, widest)),
        marks,
        True,
        column=column,
        height=rows_height(axis, 2),
    )
    lowest = ratios.index(min(ratios))
    caption = f"The lowest ratio is {column.texts[lowest]}, for {names[lowest]}. Whiskers are 95% intervals."
    if len(rows) < of:
        caption += f" Shows {len(rows)} of {of} groups; the table has all."
    return Figure(
        f"Impact ratio by {style.label(rows[0].attribute)}", caption, plot, [flag.id for flag in shown]
    )


def threshold_figure(
    rows: Sequence[GroupRow],
    flags: Sequence[Finding],
    result: AuditResult,
    style: Style,
) -> Figure | None:
    curves = {r.group: r.ratio_by_threshold for r in rows if r.ratio_by_threshold and not r.is_reference}
    lines, note = _group_lines(curves, rows, flags, style)
    points = [
        (y, x, line.label)
        for line in lines
        for x, y in zip(line.at, line.values, strict=True)
        if y is not None
    ]
    if not points:
        return None
    cut = "Median" if result.decision.basis == "median" else "Cutoff in use"
    marks: list[Mark] = [Rule(1), *lines, Rule(result.decision.cut, _GUIDE, cut, at_position=True)]
    if threshold := style.ratio_threshold:
        marks.append(Rule(threshold, THRESHOLD_PEN))
    (low, low_at, group), high = min(points), max(points)[0]
    where = f"{group}, at {style.output.level(low_at)}"
    caption = f"Across these cutoffs, the ratios run from {low:.2f} ({where}) to {high:.2f}."
    position = style.output.level_axis(f"Cutoff on the {result.model.output_name}")
    plot = _with_legend(Plot(position, Axis("Impact ratio", (0, min(max(high, 1.05), _WIDEST_RATIO))), marks))
    return Figure("If the cutoff moved", caption + note, plot)


def calibration_figure(
    rows: Sequence[GroupRow], flags: Sequence[Finding], result: AuditResult, style: Style
) -> Figure | None:
    lines, note = _group_lines({r.group: r.calibration for r in rows if r.calibration}, rows, flags, style)
    if not lines:
        return None
    observed = Axis("Observed rate", factor=100, suffix="%")
    if result.model.task == "regression":
        observed = style.output.level_axis("Observed mean")
    marks: list[Mark] = [*lines]
    caption = "Where lines lie apart, the same score stands for a different real rate in each group."
    if result.model.output != "score":
        ends = [pick(x for line in lines for x in line.at) for pick in (min, max)]
        marks.insert(0, Line(ends, ends, _GUIDE, label="Exact"))
        caption = "Above the dotted line the model predicts too little, and below it too much."
        if missed := [r for r in rows if r.calibration and r.mean_residual.value is not None]:
            worst = max(missed, key=lambda row: abs(row.mean_residual.value or 0))
            miss = worst.mean_residual.value or 0
            amount = f"{style.output.amount(miss)} too {'low' if miss > 0 else 'high'}"
            caption += f" On average it is furthest off for {worst.group}: {amount}."
    plot = _with_legend(Plot(style.output.level_axis(), observed, marks))
    return Figure(f"Calibration by {style.label(rows[0].attribute)}", caption + note, plot)


def _group_lines(
    curves: dict[str, Curve], rows: Sequence[GroupRow], flags: Sequence[Finding], style: Style
) -> tuple[list[Line], str]:
    attribute = rows[0].attribute
    shown, note = chosen_groups([group for group, curve in curves.items() if curve.x], attribute, rows, flags)
    lines = []
    for group in shown:
        curve = curves[group]
        # More bands than two hide one another.
        low, high = (curve.low, curve.high) if len(shown) <= 2 else ([], [])
        lines.append(
            Line(
                [float(x) for x in curve.x],
                curve.y,
                style.group_pen(attribute, group),
                low,
                high,
                legend_names(shown)[group],
            )
        )
    return lines, note


def _with_legend(plot: Plot) -> Plot:
    extra = legend_lines([getattr(mark, "label", "") for mark in plot.marks]) - 1
    return replace(plot, height=round(PLOT_HEIGHT + 0.125 * extra, 2))


def waterfall_figure(gap: GapBreakdown, flags: Sequence[Finding], style: Style) -> Figure:
    """`flags` are the proxy flags of this group, whose features are always shown."""
    scale, flagged = style.output, {flag.feature for flag in flags}
    named = [c for i, c in enumerate(gap.contributions) if i < _MOST_STEPS or c.feature in flagged][
        :MOST_ROWS
    ]
    if len(gap.contributions) == len(named) + 1:
        named = gap.contributions
    steps = [(part.label, part.estimate.value or 0) for part in named]
    if rest := [part.estimate.value or 0 for part in gap.contributions if part not in named]:
        steps.append((count(len(rest), "other feature"), sum(rest)))
    steps.append(("In combination only", gap.remainder))
    starts = [0.0, *accumulate(amount for _, amount in steps)]
    marks: list[Mark] = [
        Span(i - 0.5, i + 0.5, "Flagged proxy") for i, c in enumerate(named) if c.feature in flagged
    ]
    total, last, rows = gap.gap.value or 0, len(steps), range(len(named))
    low, high = ([_plus(starts[i], getattr(named[i].estimate, end)) for i in rows] for end in ("low", "high"))
    marks += [
        *_steps(starts[: len(named) + 1], total, style),
        Bars(range(len(named), last), starts[len(named) + 1 :], FAINT, starts[len(named) : -1]),
        Bars([last], [total], style.accent),
        Dots([*rows, last], [None] * (len(named) + 1), Pen(INK), [*low, gap.gap.low], [*high, gap.gap.high]),
        Rule(0),
    ]
    axis = names_axis([*(name for name, _ in steps), "Whole gap"], length=22)
    column = Column("", [scale.bare_change(amount) for amount in (*(a for _, a in steps), total)])
    value = scale.change_axis("Gap in mean output")
    plot = Plot(axis, value, marks, True, column=column, height=rows_height(axis, 2))
    caption = (
        f"{gap.group} averages {scale.amount(total)} {'below' if total < 0 else 'above'} {gap.reference}."
    )
    if named:
        caption += f" The largest part, {scale.change(steps[0][1])}, goes with {steps[0][0]}."
    return Figure(f"The gap of {gap.group} against {gap.reference}", caption, plot)


def _steps(starts: Sequence[float], total: float, style: Style) -> Iterator[Bars]:
    for widens, label, color in (
        (True, "Widens the gap", tint(style.accent)),
        (False, "Narrows it", _NARROWS),
    ):
        rows = [row for row, (a, b) in enumerate(pairwise(starts)) if ((b - a) * total >= 0) == widens]
        if rows:
            yield Bars(rows, [starts[row + 1] for row in rows], color, [starts[row] for row in rows], label)


def _plus(start: float, amount: float | None) -> float | None:
    return None if amount is None else start + amount
