"""A figure for every flag: its own chart, or else its estimate against the threshold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.render.figures.feature_axis import dots, ruler_for
from reportgen.render.figures.labels import MOST_ROWS, legend_names, names_axis, rows_height
from reportgen.render.figures.plot import Axis, Column, Figure, Mark, Plot, Rule, Span
from reportgen.render.figures.style import Measures, Style, ratio, sentence_case
from reportgen.render.figures.theme import THRESHOLD_PEN, Pen, nth_pen
from reportgen.result.effects import Effect
from reportgen.result.findings import Chart, Finding
from reportgen.wording import number

_INDIVIDUALS = "#7d8896"
_SHORTEST_CHART = 1.3  # inches


def flag_figures(
    flags: Sequence[Finding], effects: Sequence[Effect], titles: dict[str, str], style: Style
) -> Iterator[Figure]:
    """Flags without a chart share a figure when they measure the same thing. Words alone get none."""
    alike: dict[tuple, list[Finding]] = defaultdict(list)
    by_feature = {effect.feature: effect for effect in effects}
    for flag in flags:
        if flag.chart and any(series.curve.x for series in flag.chart.series):
            yield _chart_figure(flag, flag.chart, by_feature.get(flag.feature or ""), titles, style)
        elif flag.estimate.value is not None:
            alike[flag.check, flag.attribute, flag.measure, flag.unit, flag.threshold].append(flag)
    for same in alike.values():
        for start in range(0, len(same), MOST_ROWS):
            yield _estimate_figure(same[start : start + MOST_ROWS], titles, style)


def subject_of(finding: Finding, style: Style) -> str:
    feature = finding.feature and style.label(finding.feature)
    if finding.group and finding.feature == finding.attribute:
        return finding.group
    attribute = finding.attribute and style.label(finding.attribute)
    return ", ".join(filter(None, (feature, finding.group))) or attribute or "the model"


def measured(value: float, finding: Finding, style: Measures) -> str:
    """A finding's estimate or threshold, with its unit."""
    if finding.unit == "ratio":
        return ratio(value, finding.threshold, style.ratio_digits)
    if finding.unit == "number":
        return number(value)
    scale = style.scale_of(finding.unit)
    return f"{scale.bare(value)} {scale.change_unit or ''}".strip()


def interval_of(finding: Finding, style: Measures) -> str:
    """ "5.1 to 7.3", without the unit, or nothing if the estimate has no interval."""
    low, high = finding.estimate.low, finding.estimate.high
    if low is None or high is None:
        return ""
    return " to ".join(measured(end, finding, style).partition(" ")[0] for end in (low, high))


def _chart_figure(
    flag: Finding, chart: Chart, effect: Effect | None, titles: dict[str, str], style: Style
) -> Figure:
    on_feature = (
        effect and effect.kind == chart.kind and chart.x_label.startswith((effect.label, effect.feature))
    )
    data = effect.distribution if effect and on_feature else None
    values = [x for series in chart.series for x in series.curve.x]
    region = flag.region
    ruler = ruler_for(
        chart.kind, chart.x_label, values, data, [region.start] if region and region.start is not None else []
    )
    marks: list[Mark] = [*ruler.spans(region)] if region else []
    main = [series for series in chart.series if series.role != "individual"]
    for series in chart.series:
        if series.role == "individual":
            color = style.group_pen(flag.attribute, series.group).color if series.group else _INDIVIDUALS
            marks.append(ruler.bundle(series.curve.x, [series.curve.y], color, series.label))
    for index, series in enumerate(main):
        pen = (
            style.group_pen(flag.attribute, series.group)
            if series.group
            else nth_pen(index)
            if len(main) > 1
            else style.pen
        )
        label = legend_names([s.label for s in main])[series.label] if len(chart.series) > 1 else ""
        marks.append(ruler.curve(series.curve, pen, label, nudge=0.6 * ((index + 0.5) / len(main) - 0.5)))
    axis = _chart_axis(chart, style)
    title = f"{titles.get(flag.check, flag.check)}: {subject_of(flag, style)}"
    plot = ruler.plot(axis, marks)
    plot = replace(plot, height=max(plot.height, _SHORTEST_CHART))
    return Figure(title, _against_threshold(flag, style) + ruler.note, plot, [flag.id])


def _chart_axis(chart: Chart, style: Style) -> Axis:
    """In the output's own units: as a percent for a probability, or in points for a change in one."""
    below_zero = any((y or 0) < 0 for series in chart.series for y in series.curve.y)
    changes = below_zero or chart.y_label.startswith(("Effect", "Change"))
    if style.output.units.probability and changes:
        return style.output.change_axis(chart.y_label)
    return style.output.level_axis(chart.y_label)


def _estimate_figure(flags: Sequence[Finding], titles: dict[str, str], style: Style) -> Figure:
    first = flags[0]
    marks: list[Mark] = [Rule(1 if first.unit == "ratio" else 0)]
    if first.threshold is not None:
        # A threshold on the size of a difference holds on both sides of zero.
        sides = {-1 if (flag.estimate.value or 0) < 0 < first.threshold else 1 for flag in flags}
        label = f"Threshold, {measured(first.threshold, first, style)}"
        for side in sorted(sides):
            below = side < 0 or first.unit == "ratio"
            low, high = (None, side * first.threshold) if below else (first.threshold, None)
            marks += [
                Span(low, high, "Past the threshold", of_values=True),
                Rule(side * first.threshold, THRESHOLD_PEN, label),
            ]
    for row, flag in enumerate(flags):
        pen = style.group_pen(flag.attribute, flag.group) if flag.group else Pen(style.accent, "o")
        marks.append(dots([row], [flag.estimate], pen))
    axis = names_axis([subject_of(flag, style) for flag in flags])
    measure = sentence_case(first.measure or "estimate")
    value = replace(style.scale_of(first.unit).change_axis(measure), signed=False)
    column = Column("", [measured(flag.estimate.value or 0, flag, style) for flag in flags])
    plot = Plot(axis, value, marks, True, column=column, height=rows_height(axis, 2))
    title = titles.get(first.check, first.check) + (
        f": {style.label(first.attribute)}" if first.attribute else ""
    )
    worst = max(flags, key=lambda flag: flag.multiple or 0)
    caption = _against_threshold(worst, style)
    if len(flags) > 1:
        caption = f"Furthest past the threshold: {subject_of(worst, style)}. {caption}"
    return Figure(title, caption, plot, [flag.id for flag in flags])


def _against_threshold(flag: Finding, style: Style) -> str:
    estimate = flag.estimate
    if estimate.value is None or not flag.measure:
        return flag.summary
    text = f"{sentence_case(flag.measure)}: {measured(estimate.value, flag, style)}"
    if interval := interval_of(flag, style):
        text += f" (95% interval {interval})"
    if flag.threshold is not None:
        text += f", against a threshold of {measured(flag.threshold, flag, style)}"
    return f"{text}."
