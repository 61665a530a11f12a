"""How often the model is wrong for each group: a table and figures for each attribute."""

from collections.abc import Sequence

from reportgen.render.figures.groups import GroupTable, calibration_figure, error_figure, group_tables
from reportgen.render.figures.plot import Figure
from reportgen.render.figures.worth_showing import is_off_for_a_group
from reportgen.render.sections import ReportSection
from reportgen.result.groups import GroupRow
from reportgen.wording import listing

_METRICS = ("false_positive_rate", "false_negative_rate", "auc", "mean_residual", "mean_absolute_error")


class AccuracySection(ReportSection):
    def build(self) -> list[Figure]:
        self.metrics = _measured_metrics(self.result.groups)
        tables = group_tables(self.result, self.flags)
        self.tables = [table for table in tables if _measured_metrics(table.rows)]
        even, calibrated = [], []
        for table in self.tables:
            flags = [flag for flag in self.flags if flag.attribute == table.summary.attribute]
            errors = error_figure(table.rows, flags, self.result, self.style)
            if errors and not (self.style.draws_all or flags):
                errors = None
                even.append(table.summary.label)
            calibration = calibration_figure(table.rows, flags, self.result, self.style)
            if calibration and not (self.style.draws_all or flags or self._may_be_off(table)):
                calibration = None
                calibrated.append(table.summary.label)
            table.figures = self.with_flag_figures([errors, calibration], flags)
        off = f"since no group is shown to be {self.style.output.amount(self.style.notable)} off on average"
        self.left_out = [f"the errors by {listing(even)}, which are in the tables and have no flag"] * bool(
            even
        )
        self.left_out += [f"calibration by {listing(calibrated)}, {off}"] * bool(calibrated)
        return [figure for table in self.tables for figure in table.figures]

    def _may_be_off(self, table: GroupTable) -> bool:
        """A score promises no rate, so its lines can only be compared by eye."""
        return self.result.model.output == "score" or is_off_for_a_group(table.rows, self.style.notable)

    def has_content(self) -> bool:
        return bool(self.tables)


def _measured_metrics(rows: Sequence[GroupRow]) -> list[str]:
    return [name for name in _METRICS if any(getattr(row, name).value is not None for row in rows)]


SECTION = AccuracySection
