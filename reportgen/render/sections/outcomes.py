"""How often each group gets the favorable decision: a table and figures for each attribute."""

from reportgen.render.figures.groups import group_tables, ratio_figures, threshold_figure
from reportgen.render.figures.plot import Figure
from reportgen.render.sections import ReportSection


class OutcomesSection(ReportSection):
    def build(self) -> list[Figure]:
        self.tables = group_tables(self.result)
        for table in self.tables:
            flags = [flag for flag in self.flags if flag.attribute == table.summary.attribute]
            ratios = ratio_figures(table.rows, [flag for flag in flags if flag.unit == "ratio"], self.style)
            by_cutoff = threshold_figure(table.rows, flags, self.result, self.style) if table.rows else None
            table.figures = self.with_flag_figures([*ratios, by_cutoff], flags)
        return [figure for table in self.tables for figure in table.figures]

    def has_content(self) -> bool:
        return bool(self.tables)


SECTION = OutcomesSection
