"""How often the model is wrong for each group: a table and figures for each attribute."""

from collections.abc import Sequence

from reportgen.render.figures.groups import calibration_figure, error_figure, group_tables
from reportgen.render.figures.plot import Figure
from reportgen.render.sections import ReportSection
from reportgen.result.groups import GroupRow

_METRICS = ("false_positive_rate", "false_negative_rate", "auc", "mean_residual", "mean_absolute_error")


class AccuracySection(ReportSection):
    def build(self) -> list[Figure]:
        self.metrics = _measured_metrics(self.result.groups)
        self.tables = [table for table in group_tables(self.result) if _measured_metrics(table.rows)]
        for table in self.tables:
            flags = [flag for flag in self.flags if flag.attribute == table.summary.attribute]
            errors = error_figure(table.rows, flags, self.result, self.style)
            calibration = calibration_figure(table.rows, flags, self.result, self.style)
            table.figures = self.with_flag_figures([errors, calibration], flags)
        return [figure for table in self.tables for figure in table.figures]

    def has_content(self) -> bool:
        return bool(self.tables)


def _measured_metrics(rows: Sequence[GroupRow]) -> list[str]:
    return [name for name in _METRICS if any(getattr(row, name).value is not None for row in rows)]


SECTION = AccuracySection
