"""The features: figures about all of them, a page for each main one, and a gallery of the rest."""

import math
from collections.abc import Sequence
from dataclasses import replace

from reportgen.render.document import ContentsEntry
from reportgen.render.figures.feature_axis import LevelAxis, axis_of, dots
from reportgen.render.figures.features import FeatureFigures
from reportgen.render.figures.labels import MOST_ROWS, names_axis, rows_height, shown_of
from reportgen.render.figures.plot import (
    Bars,
    Dots,
    Figure,
    Mark,
    Plot,
    PlotAxis,
    Rule,
    Span,
)
from reportgen.render.figures.style import ReportStyle, sentence_case
from reportgen.render.figures.theme import INK, THIRD, Pen, tint
from reportgen.render.sections import ReportSection
from reportgen.result.audit import AuditResult
from reportgen.result.base import Curve
from reportgen.result.effects import Effect, Overview
from reportgen.result.findings import SEVERITIES, Finding
from reportgen.wording import count, number

# Up to this many features, each has a page. Past it, only the flagged, the noted and the most influential do.
_ALL_GET_PAGES = 20
_INFLUENTIAL = 10
_QUOTED_FLAGS = 2
# In inches, as print.css has them. They only size the figures: a page that overflows loses nothing.
_PAGE_ROOM = {"a4": 9.6, "letter": 8.9}
_LINE_HEIGHT = 0.176
_LETTERS_PER_LINE = 118
_LETTERS_PER_LINK = 42
_GALLERY_HEIGHT = 1.05
_GALLERY_LEVELS = 6


class FeaturesSection(ReportSection):
    def build(self) -> list[Figure]:
        result, style = self.result, self.style
        self.ranked = sorted(result.effects, key=lambda effect: -effect.size)
        overview = []
        if result.overview and self.ranked:
            sizes = _size_figure(self.ranked, {flag.feature for flag in self.index.flags}, style)
            overview = [sizes, _importance_figure(self.ranked, result.overview, style)]
        self.overview = self.with_flag_figures(overview, self.flags)
        self.pages, self.gallery = [], []
        leading = len(self.ranked) if len(self.ranked) <= _ALL_GET_PAGES else _INFLUENTIAL
        for rank, effect in enumerate(self.ranked, 1):
            flags = [flag for flag in self.index.flags if flag.feature == effect.feature]
            if flags or rank <= leading or effect.feature in result.spec.report.feature_notes:
                self.pages.append(FeaturePage(f"feature-{rank}", effect, flags, result, style))
            else:
                self.gallery.append(_gallery_figure(effect, style))
        return [*self.overview, *(figure for page in self.pages for figure in page.figures), *self.gallery]

    def has_content(self) -> bool:
        return bool(self.result.overview or self.result.spec.report.feature_notes)

    def subsections(self) -> list[ContentsEntry]:
        entries = [ContentsEntry(page.id, sentence_case(page.effect.label)) for page in self.pages]
        return [*entries, ContentsEntry("gallery", "The other features")] if self.gallery else entries


class FeaturePage:
    """What one feature's page says, and figures sized for the room that is left."""

    def __init__(
        self, id: str, effect: Effect, flags: Sequence[Finding], result: AuditResult, style: ReportStyle
    ) -> None:
        self.id, self.effect = id, effect
        flags = sorted(flags, key=lambda flag: SEVERITIES.index(flag.severity or "marginal"))
        self.quoted, self.linked = flags[:_QUOTED_FLAGS], flags[_QUOTED_FLAGS:]
        self.note = result.spec.report.feature_notes.get(effect.feature, "")
        self.remarks = _remarks(effect, style)
        figures = FeatureFigures(effect, flags, result.groups, style)
        lines = self._lines_of_text("; ".join(figures.x_axis.axis.shortened))
        self.figures = figures.sized_for(_PAGE_ROOM[result.spec.report.paper] - _LINE_HEIGHT * lines)

    def _lines_of_text(self, shortened: str) -> float:
        boxed = [len(flag.summary) for flag in self.quoted]
        boxed += [_LETTERS_PER_LINK * len(self.linked), len(self.note)]
        lines = sum(math.ceil((length + 20) / _LETTERS_PER_LINE) + 0.5 for length in boxed if length)
        paragraphs = (self.effect.reading, shortened, *self.remarks)
        return lines + sum(math.ceil(len(text) / _LETTERS_PER_LINE) for text in paragraphs)


def _remarks(effect: Effect, style: ReportStyle) -> list[str]:
    """What to keep in mind when reading the figures."""
    split = [effect.split.text] if effect.split else []
    texts = [*(caveat.text for caveat in effect.caveats), *split, *effect.notes]
    for point in effect.special:
        rows = "a suppressed number of rows" if point.rows is None else count(point.rows, "row")
        size = (
            "" if point.ale.value is None else f", with an effect of {style.curves.change(point.ale.value)}"
        )
        texts.append(f"The diamond at “{point.label}” stands for {rows}{size}.")
    return texts


def _size_figure(ranked: Sequence[Effect], flagged: set[str | None], style: ReportStyle) -> Figure:
    shown, scale = ranked[:MOST_ROWS], style.curves
    rows = range(len(shown))
    marks: list[Mark] = [
        *(Span(row - 0.5, row + 0.5, "Has a flag") for row in rows if shown[row].feature in flagged),
        Bars(rows, [effect.size for effect in shown], tint(style.accent), label="Size of effect"),
        Dots(rows, [effect.heterogeneity for effect in shown], Pen(INK, "D"), label="Varies by row"),
    ]
    axis = names_axis([effect.label for effect in shown])
    varied = max(ranked, key=lambda effect: effect.heterogeneity)
    most = scale.amount(ranked[0].size)
    caption = f"{sentence_case(ranked[0].label)} moves the output most: typically by {most}."
    if not scale.is_nil(varied.heterogeneity):
        caption += f" The effect of {varied.label} differs most from row to row."
    caption += shown_of(shown, ranked)
    value = scale.change_axis("Typical change in output", signed=False)
    plot = Plot(axis, value, marks, True, height=rows_height(axis, 1))
    return Figure("How much each feature moves the output", caption, plot)


def _importance_figure(effects: Sequence[Effect], overview: Overview, style: ReportStyle) -> Figure | None:
    measured = [(e.label, e.permutation_importance) for e in effects if e.permutation_importance]
    ranked = sorted(measured, key=lambda pair: -(pair[1].value or 0))
    if not ranked:
        return None
    labels, estimates = zip(*ranked[:MOST_ROWS], strict=True)
    axis, loss = names_axis(labels), overview.importance_loss or "loss"
    marks: list[Mark] = [Rule(0), dots(range(len(labels)), estimates, Pen(style.accent, "o"))]
    caption = (
        f"Shuffling {labels[0]} costs the most: the error ({loss}) changes by "
        f"{number(estimates[0].value or 0, 2)}. Features that repeat each other share the credit."
        f"{shown_of(labels, ranked)}"
    )
    plot = Plot(axis, PlotAxis(f"Rise in {loss} when shuffled"), marks, True, height=rows_height(axis, 1))
    return Figure("How much accuracy depends on each feature", caption, plot)


def _gallery_figure(effect: Effect, style: ReportStyle) -> Figure:
    x_axis, curve, note = axis_of(effect), effect.ale, ""
    points = [(y, x) for x, y in zip(curve.x, curve.y, strict=True) if y is not None and x_axis.shows(x)]
    caption = "No value has enough rows."
    if points:
        (low, _), (high, peak) = (pick(points, key=lambda point: point[0]) for pick in (min, max))
        caption = f"Spans {style.curves.amount(high - low)}; highest {x_axis.say(peak)}."
    if effect.kind == "categorical":
        if len(curve.x) > _GALLERY_LEVELS:
            note = f" Shows {_GALLERY_LEVELS} of {len(curve.x)} levels."
            curve = _largest_levels(curve)
        x_axis = LevelAxis("", curve.x, effect.distribution, length=14, wrap=False)
    special = x_axis.special([point.ale for point in effect.special], style.pen)
    marks: list[Mark] = [Rule(0), x_axis.curve(curve, style.pen), *special]
    plot = replace(x_axis.plot(style.curves.change_axis("ALE"), marks, THIRD), height=_GALLERY_HEIGHT)
    plot = replace(plot, position=replace(plot.position, label=effect.unit or ""))  # The title names it.
    return Figure(sentence_case(effect.label), caption + note + x_axis.note, plot)


def _largest_levels(curve: Curve) -> Curve:
    kept = sorted(range(len(curve.x)), key=lambda index: -abs(curve.y[index] or 0))[:_GALLERY_LEVELS]
    return Curve(**{name: [part[index] for index in kept] if part else [] for name, part in curve})


SECTION = FeaturesSection
