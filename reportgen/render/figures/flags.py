"""A figure for every flag: its own chart, or else its estimate against the threshold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.render.figures.feature_axis import FeatureAxis, LevelAxis, NumberAxis, dots
from reportgen.render.figures.labels import MOST_ROWS, legend_names, names_axis, rows_height
from reportgen.render.figures.plot import Column, Figure, Mark, Plot, PlotAxis, Rule, Span
from reportgen.render.figures.style import NumberFormats, ReportStyle, named, sentence_case
from reportgen.render.figures.theme import ONE_ROW, THRESHOLD_PEN, Pen, nth_pen
from reportgen.result.effects import Effect
from reportgen.result.findings import Chart, Finding
from reportgen.result.traits import traits_of
from reportgen.wording import RATE_POINTS, listing, number, ratio_text, unitless

_SHORTEST_CHART = 1.3  # inches
_ROUNDING_ERROR = 1e-7  # of a probability, or of the output's standard deviation
# Axis labels that results of release 0.1 hold.
_REWORDED = {"Effect beyond the shared curve": "Effect that the groups do not share"}


def flag_figures(
    flags: Sequence[Finding], effects: Sequence[Effect], titles: dict[str, str], style: ReportStyle
) -> Iterator[Figure]:
    """Flags without a chart share a figure when they measure the same thing. Without an estimate, none."""
    alike: dict[tuple, list[Finding]] = defaultdict(list)
    by_feature = {effect.feature: effect for effect in effects}
    for flag in flags:
        if flag.id in style.undrawn:
            continue
        if flag.chart and any(series.curve.x for series in flag.chart.series):
            yield _chart_figure(flag, flag.chart, by_feature.get(flag.feature or ""), titles, style)
        elif flag.estimate.value is not None:
            alike[flag.check, flag.attribute, flag.measure, flag.unit, flag.threshold].append(flag)
    for same in alike.values():
        for start in range(0, len(same), MOST_ROWS):
            yield _estimate_figure(same[start : start + MOST_ROWS], titles, style)


def _row_name(finding: Finding, style: ReportStyle) -> str:
    feature = finding.feature and style.label(finding.feature)
    if finding.group and finding.feature == finding.attribute:
        return finding.group
    attribute = finding.attribute and style.label(finding.attribute)
    return ", ".join(filter(None, (feature, finding.group))) or attribute or "the model"


def measured(value: float, finding: Finding, style: NumberFormats) -> str:
    """A finding's estimate or threshold, with its unit."""
    return f"{_without_unit(value, finding, style)} {style.scale_of(finding.unit).change_unit or ''}".strip()


def _without_unit(value: float, finding: Finding, style: NumberFormats) -> str:
    """Rounded as the finding's own sentence rounds it."""
    if finding.unit == "ratio":
        return ratio_text(value, finding.threshold, style.ratio_decimals)
    if finding.unit == "number":
        is_as_given = traits_of(finding.check).is_custom or value == finding.threshold
        return number(value) if is_as_given else unitless(value, finding.threshold)
    units = RATE_POINTS if finding.unit == "share" else style.output.units
    if abs(value) < _ROUNDING_ERROR * (1 if units.probability else style.output.spread):
        return "0"
    return ("−" if value < 0 else "") + units.bare_amount(value)


def interval_of(finding: Finding, style: NumberFormats) -> str:
    """ "5.1 to 7.3", without the unit, or nothing if the estimate has no interval."""
    low, high = finding.estimate.low, finding.estimate.high
    if low is None or high is None:
        return ""
    return " to ".join(_without_unit(end, finding, style) for end in (low, high))


def _chart_figure(
    flag: Finding, chart: Chart, effect: Effect | None, titles: dict[str, str], style: ReportStyle
) -> Figure:
    x_axis = _position_axis(flag, chart, effect)
    marks: list[Mark] = [*x_axis.spans(flag.region)] if flag.region else []
    main = [series for series in chart.series if series.role != "individual"]
    for series in chart.series:
        if series.role == "individual":
            color = style.group_pen(flag.attribute, series.group).color if series.group else ONE_ROW
            marks.append(x_axis.bundle(series.curve.x, [series.curve.y], color, series.label))
    for index, series in enumerate(main):
        pen = nth_pen(index) if len(main) > 1 else style.pen
        if series.group:
            pen = style.group_pen(flag.attribute, series.group)
        label = legend_names([s.label for s in main])[series.label] if len(chart.series) > 1 else ""
        marks.append(x_axis.curve(series.curve, pen, label, nudge=0.6 * ((index + 0.5) / len(main) - 0.5)))
    axis = _value_axis(chart, style)
    title = f"{titles.get(flag.check, flag.check)}: {_row_name(flag, style)}"
    plot = x_axis.plot(axis, marks)
    plot = replace(plot, height=max(plot.height, _SHORTEST_CHART))
    caption = f"{_what_is_drawn(flag, chart, style)} {_what_was_found(flag, style)}{x_axis.note}"
    return Figure(title, caption, plot, [flag.id])


def _what_is_drawn(flag: Finding, chart: Chart, style: ReportStyle) -> str:
    output = style.output.units.name
    if traits_of(flag.check).is_custom or not flag.feature:
        return f"{sentence_case(chart.y_label)} by {chart.x_label}, for the {output}."
    text = f"How {style.label(flag.feature)} moves the {output}"
    groups = [named(group) for group in dict.fromkeys(series.group for series in chart.series) if group]
    if any(series.role == "individual" for series in chart.series):
        return (
            f"{text}: each thin line is one person in {groups[0]}, beside the typical line of {groups[-1]}."
        )
    if len(groups) > 1:
        return f"{text} for {listing(groups)}. Each has its own zero, so compare shapes and not heights."
    return f"{text}, with the other inputs as they are."


def _position_axis(flag: Finding, chart: Chart, effect: Effect | None) -> FeatureAxis:
    values = [x for series in chart.series for x in series.curve.x]
    data = None
    if effect and effect.kind == chart.kind:
        # A custom check's chart may run along something else than the flag's feature.
        on_its_grid = set(values) <= {*effect.pdp.x, *effect.ale.x}
        data = effect.distribution if on_its_grid or traits_of(flag.check).about_an_input else None
    if chart.kind == "categorical":
        return LevelAxis(chart.x_label, values, data)
    start = [flag.region.start] if flag.region and flag.region.start is not None else []
    return NumberAxis(chart.x_label, None, values, data, must_show=start)


def _value_axis(chart: Chart, style: ReportStyle) -> PlotAxis:
    """In the output's own units: as a percent for a probability, or in points for a change in one."""
    below_zero = any((y or 0) < 0 for series in chart.series for y in series.curve.y)
    changes = below_zero or chart.measures == "change"
    label = _REWORDED.get(chart.y_label, chart.y_label)
    if style.output.units.probability and changes:
        return style.output.change_axis(label)
    return style.output.level_axis(label)


def _estimate_figure(flags: Sequence[Finding], titles: dict[str, str], style: ReportStyle) -> Figure:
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
        if flag.other_estimate:
            marks.append(dots([row + 0.3], [flag.other_estimate], replace(pen, hollow=True)))
        marks.append(dots([row], [flag.estimate], pen))
    axis = names_axis([_row_name(flag, style) for flag in flags])
    measure = sentence_case(first.measure or "estimate")
    value = replace(style.scale_of(first.unit).change_axis(measure), signed=False)
    column = Column("", [measured(flag.estimate.value or 0, flag, style) for flag in flags])
    plot = Plot(axis, value, marks, True, column=column, height=rows_height(axis, 2))
    title = titles.get(first.check, first.check) + (
        f": {style.label(first.attribute)}" if first.attribute else ""
    )
    worst = max(flags, key=lambda flag: flag.multiple or 0)
    caption = _what_was_found(worst, style)
    if any(flag.other_estimate for flag in flags):
        caption += " A hollow mark is the other of the two estimates."
    if len(flags) > 1:
        caption = f"Furthest past the threshold: {_row_name(worst, style)}. {caption}"
    return Figure(title, caption, plot, [flag.id for flag in flags])


def _what_was_found(flag: Finding, style: ReportStyle) -> str:
    """In the flag's own words. Those of a custom check may lack the numbers."""
    if traits_of(flag.check).is_custom and flag.measure and flag.estimate.value is not None:
        return f"{flag.summary} {_against_threshold(flag, style)}"
    text = flag.statement or flag.summary
    # The sentence may hold several numbers, so the interval names its own.
    if flag.estimate.value is not None and (interval := interval_of(flag, style)):
        text += f" The 95% interval around {measured(flag.estimate.value, flag, style)} is {interval}."
    return text


def _against_threshold(flag: Finding, style: ReportStyle) -> str:
    estimate = flag.estimate
    if estimate.value is None or not flag.measure:
        return flag.summary
    text = f"{sentence_case(flag.measure)}: {measured(estimate.value, flag, style)}"
    if interval := interval_of(flag, style):
        text += f" (95% interval {interval})"
    if flag.threshold is not None:
        text += f", against a threshold of {measured(flag.threshold, flag, style)}"
    return f"{text}."
