"""Figures that compare groups: impact ratios, errors and calibration."""

from collections.abc import Callable, Container, Iterator, Sequence, Sized
from dataclasses import dataclass, field, replace

from reportgen.render.abridging import abridged
from reportgen.render.figures.feature_axis import dots
from reportgen.render.figures.labels import MOST_ROWS, legend_lines, legend_names, names_axis, rows_height
from reportgen.render.figures.plot import Column, Figure, Line, Mark, Plot, PlotAxis, Rule, Span
from reportgen.render.figures.style import ReportStyle, named
from reportgen.render.figures.theme import MUTED, THRESHOLD_PEN, Pen
from reportgen.result.audit import AuditResult
from reportgen.result.base import Curve, Estimate
from reportgen.result.findings import Finding
from reportgen.result.groups import AttributeSummary, GroupRow
from reportgen.stats import MIN_ROWS
from reportgen.wording import number

_MOST_CURVES = 6
_WIDEST_RATIO = 2.0
_HEIGHT = 1.65
_APART = 0.18
_TWO_ESTIMATES = (
    " Groups are known only as probabilities: filled marks are by regression, hollow ones weighted."
)
_GUIDE = Pen(MUTED, dashes=(1, 1.5), width=0.7)


@dataclass
class GroupTable:
    summary: AttributeSummary
    rows: list[GroupRow]
    shown: list[GroupRow]
    """The rows that the page lists: all, unless there are very many."""
    figures: list[Figure] = field(default_factory=list)


def group_tables(result: AuditResult, flags: Sequence[Finding] = ()) -> list[GroupTable]:
    """A very long table shows the reference, the groups with the worst of `flags`, and the largest."""
    worst = {(f.attribute, f.group): f.multiple or 1 for f in sorted(flags, key=lambda f: f.multiple or 1)}

    def priority(row: GroupRow) -> tuple[bool, float, float]:
        return not row.is_reference, -worst.get((row.attribute, row.group), 0), -(row.n or 0)

    rows = [[row for row in result.groups if row.attribute == one.attribute] for one in result.attributes]
    return [
        GroupTable(summary, own, abridged(own, result.spec.report, priority))
        for summary, own in zip(result.attributes, rows, strict=True)
    ]


def chosen_groups(
    names: Sequence[str],
    attribute: str,
    rows: Sequence[GroupRow],
    flags: Sequence[Finding],
    most: int | None = None,
) -> list[str]:
    """As many groups as can be told apart in one plot."""
    flagged = {flag.group for flag in flags}
    rank = {row.group: group_priority(row, flagged) for row in rows if row.attribute == attribute}
    ranked = sorted(names, key=lambda name: rank.get(name, (True, True, 0)))
    return [name for name in names if name in ranked[: min(most or _MOST_CURVES, _MOST_CURVES)]]


def group_priority(row: GroupRow, flagged: Container[str | None]) -> tuple[bool, bool, float]:
    """Sorts the reference first, then the flagged groups, then the largest."""
    return not row.is_reference, row.group not in flagged, -(row.n or 0)


def groups_shown(shown: Sized, everyone: Sized) -> str:
    return f" Shows {len(shown)} of {len(everyone)} groups." if len(shown) < len(everyone) else ""


def ratio_figures(rows: Sequence[GroupRow], flags: Sequence[Finding], style: ReportStyle) -> Iterator[Figure]:
    """One figure, unless there are more flagged groups than one holds."""
    rated = [row for row in rows if row.impact_ratio.value is not None]
    flagged = {flag.group: flag.multiple or 0 for flag in flags if flag.id not in style.undrawn}
    if len(rated) > MOST_ROWS:
        rated.sort(key=lambda row: (row.group not in flagged, -flagged.get(row.group, 0), -(row.n or 0)))
        rated = rated[: max(MOST_ROWS, len(flagged))]
    for start in range(0, len(rated) if len(rated) > 1 else 0, MOST_ROWS):
        part = rated[start : start + MOST_ROWS]
        yield _ratio_figure(part, len(rows), flags, style)


def _ratio_figure(
    rows: Sequence[GroupRow], all_groups: int, flags: Sequence[Finding], style: ReportStyle
) -> Figure:
    names = [row.group for row in rows]
    shown = [flag for flag in flags if flag.group in names]
    flagged = [i for i, name in enumerate(names) if name in {flag.group for flag in shown}]
    marks: list[Mark] = [*(Span(i - 0.5, i + 0.5, "Flagged") for i in flagged), Rule(1)]
    if threshold := style.ratio_threshold:
        marks.append(Rule(threshold, THRESHOLD_PEN, f"Threshold, {number(threshold)}"))
    weighted = [row.impact_ratio_weighted for row in rows]
    for place, row in enumerate(rows):
        marks += _estimate_dots(place, row, row.impact_ratio, weighted[place], style)
    ratios = [row.impact_ratio.value or 0 for row in rows]
    widest = max(1, *ratios, *(min(row.impact_ratio.high or 0, _WIDEST_RATIO) for row in rows))
    axis = names_axis(names)
    texts = [_range_text(r.impact_ratio, r.impact_ratio_weighted, style.impact_ratio) for r in rows]
    column = Column("Ratio", texts)
    value = PlotAxis("Impact ratio", (0, widest))
    plot = Plot(axis, value, marks, True, column=column, height=rows_height(axis, 2, any(weighted)))
    others = [i for i, row in enumerate(rows) if not row.is_reference]
    lowest = min(flagged or others or [0], key=lambda i: ratios[i])
    which = "ratio" if len(others) < 2 else "lowest flagged ratio" if flagged else "lowest ratio"
    reference = style.references.get(rows[0].attribute)
    caption = (
        f"How often each group’s {style.output.units.name} is on the favorable side, as a multiple of "
        f"the rate for {named(reference) if reference else 'the reference'}: 1 is equally often. "
        f"The {which} is {column.texts[lowest]}, for {named(names[lowest])}."
    )
    caption += _TWO_ESTIMATES if any(weighted) else ""
    if len(rows) < all_groups:
        caption += f" Shows {len(rows)} of {all_groups} groups."
    title = f"Impact ratio by {style.label(rows[0].attribute)}"
    return Figure(title, caption, plot, [flag.id for flag in shown])


def _estimate_dots(
    place: int, row: GroupRow, estimate: Estimate, weighted: Estimate | None, style: ReportStyle
) -> list[Mark]:
    pen = style.group_pen(row.attribute, row.group)
    if weighted is None:
        return [dots([place], [estimate], pen)]
    return [
        dots([place - _APART], [estimate], replace(pen, hollow=False)),
        dots([place + _APART], [weighted], replace(pen, hollow=True)),
    ]


def _range_text(estimate: Estimate, weighted: Estimate | None, write: Callable[[float], str]) -> str:
    values = sorted(one.value for one in (estimate, weighted) if one and one.value is not None)
    return " to ".join(dict.fromkeys(map(write, values)))


def threshold_figure(
    rows: Sequence[GroupRow], flags: Sequence[Finding], result: AuditResult, style: ReportStyle
) -> Figure | None:
    curves = {r.group: r.ratio_by_threshold for r in rows if r.ratio_by_threshold and not r.is_reference}
    lines, note = _group_lines(curves, rows, flags, style)
    points = [
        (y, x, group)
        for group, line in lines.items()
        for x, y in zip(line.at, line.values, strict=True)
        if y is not None
    ]
    if not points or result.decision.cut is None:
        return None
    cut = "Median" if result.decision.basis == "median" else "Cutoff in use"
    marks: list[Mark] = [Rule(1), *lines.values(), Rule(result.decision.cut, _GUIDE, cut, at_position=True)]
    if threshold := style.ratio_threshold:
        marks.append(Rule(threshold, THRESHOLD_PEN, f"Threshold, {number(threshold)}"))
    (low, low_at, group), high = min(points), max(points)[0]
    where = f"for {named(group)} at a cutoff of {style.output.level(low_at)}"
    label = style.label(rows[0].attribute)
    caption = (
        f"With other cutoffs on the {style.output.units.name}, the impact ratio by {label} would run "
        f"from {style.impact_ratio(low)}, {where}, to {style.impact_ratio(high)}."
    )
    if high > _WIDEST_RATIO:
        caption += f" Ratios over {number(_WIDEST_RATIO)} run off the top."
    position = style.output.level_axis(f"Cutoff on the {result.model.output_name}")
    plot = _with_legend(
        Plot(position, PlotAxis("Impact ratio", (0, min(max(high, 1.05), _WIDEST_RATIO))), marks)
    )
    return Figure(f"If the cutoff moved, by {label}", caption + note, plot)


def calibration_figure(
    rows: Sequence[GroupRow], flags: Sequence[Finding], result: AuditResult, style: ReportStyle
) -> Figure | None:
    lines, note = _group_lines({r.group: r.calibration for r in rows if r.calibration}, rows, flags, style)
    if not lines:
        return None
    observed = PlotAxis("Real rate", factor=100, suffix="%")
    if result.model.task == "regression":
        observed = style.output.level_axis("Real average")
    marks: list[Mark] = [*lines.values()]
    drawn = f"What really happened at each {style.output.units.name}, by {style.label(rows[0].attribute)}."
    caption = f"{drawn} Where lines lie apart, the same score stands for a different real rate in each group."
    if result.model.output != "score":
        ends = [pick(x for line in lines.values() for x in line.at) for pick in (min, max)]
        marks.insert(0, Line(ends, ends, _GUIDE, label="Exact"))
        caption = f"{drawn} Above the dotted line the model predicts too little, and below it too much."
        if missed := [r for r in rows if r.group in lines and r.mean_residual.value is not None]:
            worst = max(missed, key=lambda row: abs(row.mean_residual.value or 0))
            miss = worst.mean_residual.value or 0
            amount = f"{style.output.amount(miss)} too {'low' if miss > 0 else 'high'}"
            if style.output.bare(miss) != style.output.bare(0):
                caption += f" On average it is furthest off for {named(worst.group)}: {amount}."
    plot = _with_legend(Plot(style.output.level_axis(), observed, marks))
    return Figure(f"Calibration by {style.label(rows[0].attribute)}", caption + note, plot)


def error_figure(
    rows: Sequence[GroupRow], flags: Sequence[Finding], result: AuditResult, style: ReportStyle
) -> Figure | None:
    """Each group's rate of the error that goes against a person. For a regression, the size of its errors."""
    name = "false_positive_rate" if result.decision.favorable == "low" else "false_negative_rate"
    title = "Wrongly decided against"
    value = PlotAxis("Of those whose true outcome was favorable", factor=100, suffix="%")
    output = style.output.units.name
    subject = (
        "Of those whose true outcome was favorable, "
        f"the share whose {output} leads to an unfavorable {result.decision.noun} is"
    )
    write: Callable[[float], str] = "{:.1%}".format
    if result.model.task == "regression":
        name, title, write = "mean_absolute_error", "Mean error", style.output.bare
        value = style.output.change_axis("Average size of a miss", signed=False)
        unit = style.output.change_unit
        subject = f"{f'In {unit}, the' if unit else 'The'} {output} misses the true outcome by an average of"
    flagged = {flag.group: flag.id for flag in flags if flag.question == name}
    known = [row for row in rows if getattr(row, name).value is not None]
    kept = sorted(known, key=lambda row: group_priority(row, flagged))[:MOST_ROWS]
    if len(shown := [row for row in known if row in kept]) < 2:
        return None
    estimates = [getattr(row, name) for row in shown]
    marks: list[Mark] = [Span(i - 0.5, i + 0.5, "Flagged") for i, r in enumerate(shown) if r.group in flagged]
    marks.append(Rule(0))
    reference = next((i for i, row in enumerate(shown) if row.is_reference), None)
    if reference is not None:
        marks.append(Rule(estimates[reference].value, _GUIDE, "Reference"))
    weighted = [getattr(row, f"{name}_weighted") for row in shown]
    for place, row in enumerate(shown):
        marks += _estimate_dots(place, row, estimates[place], weighted[place], style)
    texts, others = [write(e.value) for e in estimates], [i for i in range(len(shown)) if i != reference]
    # A rate can rest on a few people, so its interval picks it, and goes in the caption.
    worst = max(others, key=lambda i: (shown[i].group in flagged, estimates[i].low or 0))
    caption = f"{subject} {texts[worst]} for {named(shown[worst].group)}"
    if (low := estimates[worst].low) is not None and (high := estimates[worst].high) is not None:
        caption += f" (95% interval {write(low)} to {write(high)})"
    if reference is not None:
        caption += f", and {texts[reference]} for {named(shown[reference].group)}"
    caption += f"{' by the regression estimate' * any(weighted)}.{groups_shown(shown, rows)}"
    caption += _TWO_ESTIMATES if any(weighted) else ""
    texts = [_range_text(*pair, write) for pair in zip(estimates, weighted, strict=True)]
    axis = names_axis([row.group for row in shown])
    plot = Plot(
        axis, value, marks, True, column=Column("", texts), height=rows_height(axis, 1, any(weighted))
    )
    ids = [flagged[row.group] for row in shown if row.group in flagged]
    return Figure(f"{title}, by {style.label(rows[0].attribute)}", caption, plot, ids)


def _group_lines(
    curves: dict[str, Curve], rows: Sequence[GroupRow], flags: Sequence[Finding], style: ReportStyle
) -> tuple[dict[str, Line], str]:
    attribute = rows[0].attribute
    sizable = [r.group for r in rows if r.group in curves and curves[r.group].x and (r.n or 0) >= MIN_ROWS]
    shown = chosen_groups(sizable, attribute, rows, flags)
    lines, labels = {}, legend_names(shown)
    for group in shown:
        curve, pen = curves[group], style.group_pen(attribute, group)
        # More bands than two hide one another.
        low, high = (curve.low, curve.high) if len(shown) <= 2 else ([], [])
        lines[group] = Line([float(x) for x in curve.x], curve.y, pen, low, high, labels[group])
    return lines, groups_shown(shown, curves)


def _with_legend(plot: Plot) -> Plot:
    extra = legend_lines([getattr(mark, "label", "") for mark in plot.marks]) - 1
    return replace(plot, height=round(_HEIGHT + 0.125 * extra, 2))
