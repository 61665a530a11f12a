"""The search for a less discriminatory model: what it chose, who gains and loses, and all that it tried."""

from reportgen.render.figures.frontier import METRICS, frontier_figure
from reportgen.render.figures.plot import Figure
from reportgen.render.sections import ReportSection
from reportgen.result.refits import Standing

_MOST_FIGURES, _MOST_COLUMNS, _MOST_TOLD = 2, 3, 4
_OUTCOMES: dict[Standing, str] = {
    "baseline": "Baseline",
    "chosen": "Chosen",
    "eligible": "Acceptable",
    "unconfirmed": "Not confirmed",
    "costs_too_much": "Costs too much",
    "harms_a_group": "Harms a group",
    "no_real_gain": "No real gain",
    "reads_attribute": "Reads an attribute",
    "failed": "Failed",
}


class AlternativesSection(ReportSection):
    outcomes = _OUTCOMES

    def build(self) -> list[Figure]:
        search, spec = self.result.alternatives, self.result.spec
        if search is None or spec.alternatives is None:
            return []
        in_full = spec.report.detail == "full"
        self.metric = METRICS[search.metric]
        self.told = search.gaps[: None if in_full else _MOST_TOLD]
        self.columns = search.gaps[:_MOST_COLUMNS]
        drawn = search.gaps[: None if in_full else _MOST_FIGURES]
        figures = (frontier_figure(search, gap, spec.alternatives.max_loss, self.style) for gap in drawn)
        return self.with_flag_figures(figures, [])

    def has_content(self) -> bool:
        return self.result.alternatives is not None


SECTION = AlternativesSection
