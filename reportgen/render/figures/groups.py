"""Figures that compare groups: impact ratios, errors and calibration."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from reportgen.render.figures.feature_axis import dots
from reportgen.render.figures.labels import MOST_ROWS, legend_lines, legend_names, names_axis, rows_height
from reportgen.render.figures.plot import Axis, Column, Figure, Line, Mark, Plot, Rule, Span
from reportgen.render.figures.style import Style, named
from reportgen.render.figures.theme import MUTED, THRESHOLD_PEN, Pen
from reportgen.result.audit import AuditResult
from reportgen.result.base import Curve
from reportgen.result.findings import Finding
from reportgen.result.groups import GroupRow
from reportgen.wording import number

_MOST_CURVES = 6
_WIDEST_RATIO = 2.0
_HEIGHT = 1.65
_FEWEST_ROWS_FOR_A_CURVE = 30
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
    flagged = [i for i, name in enumerate(names) if name in (flag.group for flag in shown)]
    others = [i for i, row in enumerate(rows) if not row.is_reference]
    lowest = min(flagged or others or [0], key=lambda i: ratios[i])
    which = "ratio" if len(others) < 2 else "lowest flagged ratio" if flagged else "lowest ratio"
    caption = f"The {which} is {column.texts[lowest]}, for {named(names[lowest])}."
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
        (y, x, group)
        for group, line in lines.items()
        for x, y in zip(line.at, line.values, strict=True)
        if y is not None
    ]
    if not points:
        return None
    cut = "Median" if result.decision.basis == "median" else "Cutoff in use"
    marks: list[Mark] = [Rule(1), *lines.values(), Rule(result.decision.cut, _GUIDE, cut, at_position=True)]
    if threshold := style.ratio_threshold:
        marks.append(Rule(threshold, THRESHOLD_PEN))
    (low, low_at, group), high = min(points), max(points)[0]
    where = f"for {named(group)} at a cutoff of {style.output.level(low_at)}"
    caption = f"The ratio runs from {low:.2f}, {where}, to {high:.2f}."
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
    marks: list[Mark] = [*lines.values()]
    caption = "Where lines lie apart, the same score stands for a different real rate in each group."
    if result.model.output != "score":
        ends = [pick(x for line in lines.values() for x in line.at) for pick in (min, max)]
        marks.insert(0, Line(ends, ends, _GUIDE, label="Exact"))
        caption = "Above the dotted line the model predicts too little, and below it too much."
        if missed := [r for r in rows if r.group in lines and r.mean_residual.value is not None]:
            worst = max(missed, key=lambda row: abs(row.mean_residual.value or 0))
            miss = worst.mean_residual.value or 0
            amount = f"{style.output.amount(miss)} too {'low' if miss > 0 else 'high'}"
            if style.output.bare(miss) != style.output.bare(0):
                caption += f" On average it is furthest off for {named(worst.group)}: {amount}."
    plot = _with_legend(Plot(style.output.level_axis(), observed, marks))
    return Figure(f"Calibration by {style.label(rows[0].attribute)}", caption + note, plot)


def error_figure(
    rows: Sequence[GroupRow], flags: Sequence[Finding], result: AuditResult, style: Style
) -> Figure | None:
    """Each group's rate of the error that goes against a person. For a regression, the size of its errors."""
    name = "false_positive_rate" if result.decision.favorable == "low" else "false_negative_rate"
    title = "Wrongly decided against"
    value = Axis("Of those whose true outcome was favorable", factor=100, suffix="%")
    write: Callable[[float], str] = "{:.1%}".format
    if result.model.task == "regression":
        name, title, write = "mean_absolute_error", "Mean error", style.output.bare
        value = style.output.change_axis("Average size of a miss", signed=False)
    flagged = {flag.group: flag.id for flag in flags if flag.question == name}
    known = [row for row in rows if getattr(row, name).value is not None]
    kept = sorted(known, key=lambda r: (not r.is_reference, r.group not in flagged, -(r.n or 0)))[:MOST_ROWS]
    if len(shown := [row for row in known if row in kept]) < 2:
        return None
    estimates = [getattr(row, name) for row in shown]
    marks: list[Mark] = [Span(i - 0.5, i + 0.5, "Flagged") for i, r in enumerate(shown) if r.group in flagged]
    marks.append(Rule(0))
    reference = next((i for i, row in enumerate(shown) if row.is_reference), None)
    if reference is not None:
        marks.append(Rule(estimates[reference].value, _GUIDE, "Reference"))
    marks += [dots([i], [estimates[i]], style.group_pen(r.attribute, r.group)) for i, r in enumerate(shown)]
    texts, others = [write(e.value) for e in estimates], [i for i in range(len(shown)) if i != reference]
    # A rate can rest on a few people, so its interval picks it, and goes in the caption.
    worst = max(others, key=lambda i: (shown[i].group in flagged, estimates[i].low or 0))
    caption = f"It is {texts[worst]} for {named(shown[worst].group)}"
    if (low := estimates[worst].low) is not None and (high := estimates[worst].high) is not None:
        caption += f" (95% interval {write(low)} to {write(high)})"
    if reference is not None:
        caption += f", against {texts[reference]} for {named(shown[reference].group)}"
    caption += f". Shows {len(shown)} of {len(rows)} groups." if len(shown) < len(rows) else "."
    axis = names_axis([row.group for row in shown])
    plot = Plot(axis, value, marks, True, column=Column("", texts), height=rows_height(axis, 1))
    ids = [flagged[row.group] for row in shown if row.group in flagged]
    return Figure(f"{title}, by {style.label(rows[0].attribute)}", caption, plot, ids)


def _has_curve(row: GroupRow) -> bool:
    """A handful of people draw only noise."""
    return (row.n or 0) >= _FEWEST_ROWS_FOR_A_CURVE


def _group_lines(
    curves: dict[str, Curve], rows: Sequence[GroupRow], flags: Sequence[Finding], style: Style
) -> tuple[dict[str, Line], str]:
    attribute = rows[0].attribute
    sizable = [row.group for row in rows if row.group in curves and curves[row.group].x and _has_curve(row)]
    shown, _ = chosen_groups(sizable, attribute, rows, flags)
    lines, labels = {}, legend_names(shown)
    for group in shown:
        curve, pen = curves[group], style.group_pen(attribute, group)
        # More bands than two hide one another.
        low, high = (curve.low, curve.high) if len(shown) <= 2 else ([], [])
        lines[group] = Line([float(x) for x in curve.x], curve.y, pen, low, high, labels[group])
    return lines, f" Shows {len(shown)} of {len(curves)} groups." if len(shown) < len(curves) else ""


def _with_legend(plot: Plot) -> Plot:
    extra = legend_lines([getattr(mark, "label", "") for mark in plot.marks]) - 1
    return replace(plot, height=round(_HEIGHT + 0.125 * extra, 2))
