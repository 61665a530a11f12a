"""Every flag, by matter, with the figures that no other section shows."""

from reportgen.render.figures.plot import Figure
from reportgen.render.sections import ReportSection


class FlagsSection(ReportSection):
    def build(self) -> list[Figure]:
        for matter in self.index.matters:
            matter.figures = self.with_flag_figures([], matter.flags)
        self.other_figures = self.with_flag_figures([], self.index.other_flags)
        return [*(figure for matter in self.index.matters for figure in matter.figures), *self.other_figures]

    def has_content(self) -> bool:
        return bool(self.result.findings or self.result.gate or self.result.unmatched_dispositions)


SECTION = FlagsSection
