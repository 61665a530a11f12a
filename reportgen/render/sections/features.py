"""The features: figures about all of them, a page for each main one, and a gallery of the rest."""

import math
from collections.abc import Sequence

from reportgen.render.document import ContentsEntry
from reportgen.render.figures.feature_axis import dots
from reportgen.render.figures.features import FeatureFigures
from reportgen.render.figures.gallery import gallery_figure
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
from reportgen.render.figures.theme import INK, Pen, tint
from reportgen.render.sections import ReportSection
from reportgen.result.audit import AuditResult
from reportgen.result.effects import Effect, Overview
from reportgen.result.findings import SEVERITIES, Finding
from reportgen.result.minor_features import by_size, main_features
from reportgen.wording import count, number

_QUOTED_FLAGS = 2
# In inches, as print.css has them. They only size the figures: a page that overflows loses nothing.
_PAGE_ROOM = {"a4": 9.6, "letter": 8.9}
_LINE_HEIGHT = 0.176
_LETTERS_PER_LINE = 118
_LETTERS_PER_LINK = 42


class FeaturesSection(ReportSection):
    def build(self) -> list[Figure]:
        result, style = self.result, self.style
        self.ranked = by_size(result)
        overview = []
        if result.overview and self.ranked:
            sizes = _size_figure(self.ranked, {flag.feature for flag in self.index.flags}, style)
            overview = [sizes, _importance_figure(self.ranked, result.overview, style)]
        self.overview = self.with_flag_figures(overview, self.flags)
        self.pages: list[FeaturePage] = []
        self.gallery: list[Figure] = []
        main = main_features(result)
        for rank, effect in enumerate(self.ranked, 1):
            flags = [flag for flag in self.index.flags if flag.feature == effect.feature]
            if effect.feature in main:
                self.pages.append(FeaturePage(f"feature-{rank}", effect, flags, result, style))
            else:
                self.gallery.append(gallery_figure(effect, flags, style, len(self.ranked)))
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
        refitted = result.stability.bands if result.stability else ()
        bands = next((one for one in refitted if one.feature == effect.feature), None)
        figures = FeatureFigures(effect, flags, result.groups, style, bands)
        lines = self._lines_of_text("; ".join(figures.x_axis.axis.shortened))
        self.figures = figures.sized_for(_PAGE_ROOM[result.spec.report.paper] - _LINE_HEIGHT * lines)
        self.left_out = figures.left_out

    def _lines_of_text(self, shortened: str) -> float:
        boxed = [len(flag.summary) for flag in self.quoted]
        boxed += [_LETTERS_PER_LINK * len(self.linked), len(self.note)]
        lines = sum(math.ceil((length + 20) / _LETTERS_PER_LINE) + 0.5 for length in boxed if length)
        lines += 1  # the sentence on what is not drawn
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
        Dots(rows, [effect.heterogeneity for effect in shown], Pen(INK, "D"), label="Spread between rows"),
    ]
    axis = names_axis([effect.label for effect in shown])
    varied = max(ranked, key=lambda effect: effect.heterogeneity)
    most = scale.amount(ranked[0].size)
    caption = f"{sentence_case(ranked[0].label)} moves the {scale.units.name} most: typically by {most}."
    if not scale.is_nil(varied.heterogeneity):
        caption += f" The effect of {varied.label} differs most from row to row."
    caption += shown_of(shown, ranked)
    value = scale.change_axis("Typical change", signed=False)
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
        f"The {style.output.units.name} depends most on {labels[0]} for its accuracy: with those values "
        f"shuffled between rows, the error ({loss}) changes by "
        f"{number(estimates[0].value or 0, 2)}. Features that repeat each other share the credit."
        f"{shown_of(labels, ranked)}"
    )
    plot = Plot(axis, PlotAxis("Rise in the error when shuffled"), marks, True, height=rows_height(axis, 1))
    return Figure("How much accuracy depends on each feature", caption, plot)


SECTION = FeaturesSection
