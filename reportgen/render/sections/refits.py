"""What changes when the model is fitted again: which flags recur, and whose decision is luck."""

from reportgen.render.figures.plot import Figure
from reportgen.render.sections import ReportSection


class RefitsSection(ReportSection):
    def build(self) -> list[Figure]:
        self.retested = [flag for flag in self.index.flags if flag.recurs is not None]
        self.unsteady = sorted(
            (flag for flag in self.retested if flag.recurs != 1), key=lambda flag: flag.recurs or 0
        )
        return []

    def has_content(self) -> bool:
        return self.result.stability is not None


SECTION = RefitsSection
