"""Decides what each section of the report holds, and numbers the figures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from reportgen.render.feature_page import FeaturePage
from reportgen.render.figures.cover_rates import CoverRates
from reportgen.render.figures.flags import flag_figures
from reportgen.render.figures.groups import (
    calibration_figure,
    error_figure,
    ratio_figures,
    threshold_figure,
)
from reportgen.render.figures.overview import (
    gallery_figure,
    importance_figure,
    interactions_figure,
    size_figure,
)
from reportgen.render.figures.pairs import pair_figures
from reportgen.render.figures.plot import Figure, leveled
from reportgen.render.figures.style import Style
from reportgen.render.figures.waterfall import waterfall_figure
from reportgen.render.finding_index import FindingIndex
from reportgen.result.audit import AuditResult
from reportgen.result.base import Estimate
from reportgen.result.effects import PairEffect
from reportgen.result.findings import Finding
from reportgen.result.groups import AttributeSummary, GroupRow

# Up to this many features, each has a page. Past it, only the flagged, the noted and the most influential do.
_ALL_GET_PAGES = 20
_INFLUENTIAL = 10
_MOST_UNFLAGGED_WATERFALLS = 4
_LEAST_GAP = 0.1  # standard deviations of the output
_ACCURACY = ("false_positive_rate", "false_negative_rate", "auc", "mean_residual", "mean_absolute_error")


@dataclass
class AttributeView:
    summary: AttributeSummary
    rows: list[GroupRow]
    figures: list[Figure] = field(default_factory=list)


@dataclass
class PairView:
    id: str
    pair: PairEffect
    figures: list[Figure]


class Outline:
    """The parts are built in reading order, which is the order of the figures' numbers."""

    def __init__(self, result: AuditResult, register: FindingIndex, style: Style) -> None:
        self._result, self._register, self._style = result, register, style
        self.figure_of: dict[str, Figure] = {}
        """The figure for each flag, by its id."""
        self.glance = CoverRates(result, style)
        """For page one, and without numbers."""
        self.outcomes = [self._outcomes(view) for view in self._attributes()]
        self.accuracy_measures = _accuracy_measures(result.groups)
        self.accuracy = [self._accuracy(view) for view in self._attributes() if _accuracy_measures(view.rows)]
        self.direct_use = self._figures_for(self._flags("direct_effect"))
        self.waterfalls = leveled(self._claim(self._waterfalls()))
        self.proxies = self._figures_for(self._flags("proxy"))
        for matter in register.matters:
            matter.figures = self._figures_for(matter.flags)
        self.ranked = sorted(result.effects, key=lambda effect: -effect.size)
        self.overview = self._overview()
        self.pages, self.gallery = self._features()
        interactions = result.overview.interactions if result.overview else []
        interacts = any(not style.curves.is_nil(pair.strength) for pair in interactions)
        self.interactions = [interactions_figure(interactions, style)] if interacts else []
        self.pairs = [
            PairView(f"pair-{n}", p, leveled(pair_figures(p, style))) for n, p in enumerate(result.pairs, 1)
        ]
        for number, figure in enumerate(self.figures(), 1):
            figure.number = number

    def figures(self) -> Iterator[Figure]:
        yield from _figures_in(self._register.matters, self.outcomes, self.accuracy)
        yield from (*self.direct_use, *self.waterfalls, *self.proxies, *self.overview)
        yield from (*_figures_in(self.pages), *self.gallery, *self.interactions, *_figures_in(self.pairs))

    def _attributes(self) -> Iterator[AttributeView]:
        for summary in self._result.attributes:
            yield AttributeView(summary, [r for r in self._result.groups if r.attribute == summary.attribute])

    def _flags(self, check: str, attribute: str | None = None) -> list[Finding]:
        return [f for f in self._register.flags if f.check == check and attribute in (None, f.attribute)]

    def _claim(self, figures: Iterable[Figure | None]) -> list[Figure]:
        drawn = [figure for figure in figures if figure]
        self.figure_of |= {finding: figure for figure in drawn for finding in figure.findings}
        return drawn

    def _figures_for(self, flags: Sequence[Finding]) -> list[Figure]:
        """Figures for those of the flags that have none yet."""
        wanting = [flag for flag in flags if flag.id not in self.figure_of]
        drawn = flag_figures(wanting, self._result.effects, self._register.titles, self._style)
        return leveled(self._claim(drawn))

    def _outcomes(self, view: AttributeView) -> AttributeView:
        result, style = self._result, self._style
        flags = self._flags("outcome_disparity", view.summary.attribute)
        on_ratio = [flag for flag in flags if flag.unit == "ratio"]
        if view.rows:
            view.figures = self._claim(ratio_figures(view.rows, on_ratio, style))
            view.figures += self._claim([threshold_figure(view.rows, flags, result, style)])
        view.figures = leveled(view.figures + self._figures_for(flags))
        return view

    def _accuracy(self, view: AttributeView) -> AttributeView:
        flags = self._flags("error_disparity", view.summary.attribute)
        drawers = (error_figure, calibration_figure)
        view.figures = self._claim(draw(view.rows, flags, self._result, self._style) for draw in drawers)
        view.figures = leveled(view.figures + self._figures_for(flags))
        return view

    def _waterfalls(self) -> list[Figure]:
        """For each group with a proxy flag, then for the widest other gaps. The table beside them has all."""
        proxies = self._flags("proxy")
        gaps = [
            (gap, [flag for flag in proxies if (flag.attribute, flag.group) == (gap.attribute, gap.group)])
            for gap in sorted(self._result.gaps, key=lambda gap: -abs(gap.gap.value or 0))
            if gap.gap.value is not None
        ]
        # The parts of a gap that is slight, or may be chance, would only be noise drawn large.
        least = _LEAST_GAP * self._result.provenance.prediction.sd
        others = [(gap, flags) for gap, flags in gaps if not flags and _surely_over(gap.gap, least)]
        chosen = [(gap, flags) for gap, flags in gaps if flags] + others[:_MOST_UNFLAGGED_WATERFALLS]
        return [waterfall_figure(gap, flags, self._style) for gap, flags in chosen or gaps[:1]]

    def _overview(self) -> list[Figure]:
        if not (overview := self._result.overview) or not self.ranked:
            return []
        flagged = {flag.feature for flag in self._register.flags}
        style = self._style
        figures = (size_figure(self.ranked, flagged, style), importance_figure(self.ranked, overview, style))
        return leveled(self._claim(figures))

    def _features(self) -> tuple[list[FeaturePage], list[Figure]]:
        pages, gallery = [], []
        leading = len(self.ranked) if len(self.ranked) <= _ALL_GET_PAGES else _INFLUENTIAL
        for rank, effect in enumerate(self.ranked, 1):
            flags = [flag for flag in self._register.flags if flag.feature == effect.feature]
            if flags or rank <= leading or effect.feature in self._result.spec.report.feature_notes:
                pages.append(FeaturePage(f"feature-{rank}", effect, flags, self._result, self._style))
            else:
                gallery.append(gallery_figure(effect, self._style))
        return pages, gallery


def _surely_over(gap: Estimate, least: float) -> bool:
    return abs(gap.value or 0) >= least and (gap.low or 0) * (gap.high or 0) > 0


def _accuracy_measures(rows: Sequence[GroupRow]) -> list[str]:
    return [name for name in _ACCURACY if any(getattr(row, name).value is not None for row in rows)]


def _figures_in(*parts: Iterable) -> Iterator[Figure]:
    return (figure for part in parts for item in part for figure in item.figures)
