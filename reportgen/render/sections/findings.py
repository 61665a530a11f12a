"""Every flag, by matter, with the figures that no other section shows."""

from reportgen.render.figures.plot import Figure
from reportgen.render.sections import ReportSection


class FindingsSection(ReportSection):
    def build(self) -> list[Figure]:
        for matter in self.index.matters:
            matter.figures = self.with_flag_figures([], matter.flags)
        return [figure for matter in self.index.matters for figure in matter.figures]


SECTION = FindingsSection
