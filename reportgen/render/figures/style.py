"""What one report's figures share: colors, names, and the units of the output."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from reportgen.regulations import regulation_of
from reportgen.render.abridging import undrawn_flags
from reportgen.render.figures.plot import PlotAxis
from reportgen.render.figures.theme import Pen, accent_color, nth_pen
from reportgen.result.audit import AuditResult
from reportgen.result.findings import Unit
from reportgen.wording import OutputUnits, capitalized, number, ratio_text

_NIL = 1e-6
_NOTABLE = 0.1  # standard deviations of the output


def sentence_case(text: str) -> str:
    """Names such as eGFR and debt_ratio stay as they are."""
    first = text.partition(" ")[0]
    return capitalized(text) if first.islower() and not re.search(r"[_\d]", first) else text


def named(group: str) -> str:
    """A group's or a level's name inside a sentence, where “under 40” needs quotes and Female does not."""
    return group if group[:1].isupper() else f"“{group}”"


def with_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit and not label.lower().startswith(f"{unit} of") else label


@dataclass(frozen=True)
class UnitFormat:
    """Axes and words for a model's output."""

    units: OutputUnits
    least_span: float = 0
    spread: float = 0
    """The output's standard deviation, which sets the decimals in tables."""

    def level_axis(self, label: str = "", limits: tuple[float, float] | None = None) -> PlotAxis:
        label = label or sentence_case(self.units.name)
        if self.units.probability:
            return PlotAxis(label, limits, self.least_span, factor=100, suffix="%")
        return PlotAxis(with_unit(label, self.units.unit), limits, self.least_span)

    def change_axis(
        self, label: str, limits: tuple[float, float] | None = None, signed: bool = True
    ) -> PlotAxis:
        factor = 100 if self.units.probability else 1
        return PlotAxis(
            with_unit(label, self.change_unit), limits, self.least_span, factor=factor, signed=signed
        )

    @property
    def change_unit(self) -> str | None:
        return "points" if self.units.probability else self.units.unit

    def is_nil(self, change: float) -> bool:
        """Whether it is nothing but rounding error."""
        return abs(change) <= _NIL * self.least_span

    def level(self, value: float) -> str:
        return self.units.level(value)

    def amount(self, change: float) -> str:
        return self.units.amount(change)

    def change(self, change: float) -> str:
        return ("−" if change < 0 else "+" if change > 0 else "") + self.amount(change)

    def bare_change(self, change: float) -> str:
        """Without its unit, for a column whose heading gives it."""
        text = self.bare(change)
        return f"+{text}" if change > 0 and text != self.bare(0) else text

    def as_told(self, change: float) -> str:
        """The same, but rounded as sentences round it, for a number that a matter quotes."""
        if self.bare(change) == self.bare(0):
            return "0"
        return ("−" if change < 0 else "+") + self.units.bare_amount(change)

    def bare(self, value: float) -> str:
        """With the same decimals as the rest of its column: one for points, or three digits of the spread."""
        if self.units.probability:
            return f"{100 * value:z.1f}".replace("-", "−")
        if not 1e-4 < self.spread < 1e15:
            return number(value)
        return f"{value:z,.{max(0, 2 - math.floor(math.log10(self.spread)))}f}".replace("-", "−")


_POINTS = UnitFormat(OutputUnits("share", probability=True))
_PLAIN = UnitFormat(OutputUnits("number", probability=False))


def _in_log_odds(units: OutputUnits, unit: str | None) -> OutputUnits:
    about = units.name.removeprefix("probability of ").removeprefix("chance of ")
    return OutputUnits(f"log-odds of {about}", False, unit)


def shapley_format(units: OutputUnits, scale: str) -> UnitFormat:
    return UnitFormat(_in_log_odds(units, None), spread=1) if scale == "logit" else UnitFormat(units)


class NumberFormats:
    """How one audit's numbers are written."""

    def __init__(self, units: OutputUnits, logit: bool, largest_effect: float, profile: str | None) -> None:
        self.output, self.logit = UnitFormat(units), logit
        if logit:
            units = _in_log_odds(units, "log-odds")
        # Small effects are drawn against the largest, so that noise looks as flat as it is.
        self.curves = UnitFormat(units, largest_effect)
        self.ratio_decimals = regulation_of(profile).ratio_decimals

    def scale_of(self, unit: Unit) -> UnitFormat:
        """The scale of a finding's estimate."""
        return {"output": self.output, "share": _POINTS}.get(unit, _PLAIN)


class ReportStyle(NumberFormats):
    def __init__(self, result: AuditResult) -> None:
        logit = result.overview is not None and result.overview.scale == "logit"
        largest = max((effect.size for effect in result.effects), default=0)
        super().__init__(result.model.units, logit, largest, result.spec.profile)
        self.output = replace(self.output, spread=result.provenance.prediction.sd)
        self.loss = (result.overview.importance_loss if result.overview else None) or "loss"
        self.accent = accent_color(result.spec.report.color)
        self.pen = Pen(self.accent, width=1.6)
        tested = (f for f in result.findings if f.check == "outcome_disparity" and f.unit == "ratio")
        self.ratio_threshold = next((finding.threshold for finding in tested if finding.threshold), None)
        self.draws_all = result.spec.report.detail == "full"
        self.undrawn = undrawn_flags(result)
        self.notable = _NOTABLE * self.output.spread
        """The least difference in output that earns a figure."""
        in_log_odds = _NOTABLE * math.hypot(*(effect.size for effect in result.effects))
        self.notable_in_curves = in_log_odds if logit else self.notable
        self.references = {summary.attribute: summary.reference for summary in result.attributes}
        self._spec = result.spec
        self._labels = {summary.attribute: summary.label for summary in result.attributes}
        self._labels |= {effect.feature: effect.label for effect in result.effects}
        self._groups: dict[str | None, list[str | None]] = defaultdict(list)
        # The reference comes first, and so has the dark, solid line.
        for row in sorted(result.groups, key=lambda row: not row.is_reference):
            self._groups[row.attribute].append(row.group)

    def label(self, column: str) -> str:
        return self._labels.get(column) or self._spec.label_of(column)

    def impact_ratio(self, value: float) -> str:
        return ratio_text(value, self.ratio_threshold, self.ratio_decimals)

    def group_pen(self, attribute: str | None, group: str | None) -> Pen:
        groups = self._groups[attribute]
        if group not in groups:
            groups.append(group)
        return nth_pen(groups.index(group))
