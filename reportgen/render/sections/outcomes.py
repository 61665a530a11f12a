"""How often each group gets the favorable decision: a table and figures for each attribute."""

from collections.abc import Sequence

from reportgen.render.figures.groups import GroupTable, group_tables, ratio_figures, threshold_figure
from reportgen.render.figures.plot import Figure
from reportgen.render.figures.worth_showing import falls_under
from reportgen.render.sections import ReportSection
from reportgen.result.findings import Finding


class OutcomesSection(ReportSection):
    def build(self) -> list[Figure]:
        self.tables = group_tables(self.result, self.flags)
        self.left_out: list[str] = []
        for table in self.tables:
            flags = [flag for flag in self.flags if flag.attribute == table.summary.attribute]
            ratios = ratio_figures(table.rows, [flag for flag in flags if flag.unit == "ratio"], self.style)
            table.figures = self.with_flag_figures([*ratios, self._by_cutoff(table, flags)], flags)
            if self.result.spec.profile == "nyc-ll144":  # The rule asks for every category to be published.
                table.shown = table.rows
        return [figure for table in self.tables for figure in table.figures]

    def _by_cutoff(self, table: GroupTable, flags: Sequence[Finding]) -> Figure | None:
        figure = threshold_figure(table.rows, flags, self.result, self.style) if table.rows else None
        if figure is None or self.style.draws_all:
            return figure
        name = f"the ratios by {table.summary.label} at other cutoffs"
        if len(table.summary.parts) > 1:
            self.left_out.append(f"{name}, since it is an intersection")
        elif not falls_under(table.rows, self.style.ratio_threshold):
            self.left_out.append(f"{name}, since none falls under the threshold")
        else:
            return figure
        return None

    def has_content(self) -> bool:
        return bool(self.tables)


SECTION = OutcomesSection
