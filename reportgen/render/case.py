"""One person's explanation as a document."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate

from scipy.special import expit

from reportgen.render.document import ContentsEntry, Document
from reportgen.render.figures.feature_axis import FeatureAxis, LevelAxis, NumberAxis, place
from reportgen.render.figures.labels import names_axis, rows_height
from reportgen.render.figures.plot import Bars, Column, Dots, Figure, Mark, Plot, Rule
from reportgen.render.figures.style import UnitFormat, sentence_case, shapley_format
from reportgen.render.figures.theme import FAINT, INK, ONE_ROW, THIRD, THRESHOLD_PEN, Pen, accent_color, tint
from reportgen.result.base import Value
from reportgen.result.case import Case, Contribution, OwnCurve, Slope
from reportgen.wording import count, feature_value

_MOST_STEPS, _MOST_SLOPES = 9, 8
_AGAINST = "#e0a030"
_DIGITS = 7  # so that a value is as the person's file has it
_CURVE_HEIGHT = 1.5
_SECTIONS = {
    "counted": "What counted",
    "changes": "What would change the decision",
    "attributes": "If only a sensitive attribute were different",
    "curves": "One input at a time",
    "nearby": "Small changes",
    "about": "About this explanation",
}


def case_document(case: Case) -> Document:
    title = f"Explanation for {case.id or f'row {case.row:,}'}"
    return Document(
        template="case.html.j2",
        mail_template="case_mail",
        title=title,
        subject=title,
        created=case.created,
        settings=case.report,
        logo=case.logo,
        contents=[ContentsEntry(name, heading) for name, heading in _SECTIONS.items()],
        context={"case": case, "view": CaseView(case), "headings": _SECTIONS},
    )


@dataclass(frozen=True)
class SlopeLine:
    label: str
    change: str
    effect: str


class CaseView:
    """The case's figures, and its numbers in words."""

    def __init__(self, case: Case) -> None:
        self.case, self.inputs = case, {one.feature: one for one in case.shapley}
        self.output, self.scale = UnitFormat(case.model.units), shapley_format(case.model.units, case.scale)
        self.accent = accent_color(case.report.color)
        self.waterfall = self._waterfall()
        self.curves = [self._curve(one) for one in case.ice]
        self.slopes = [self._slope(one) for one in case.lime.weights[:_MOST_SLOPES]]

    def level(self, output: float) -> str:
        """An output, with enough digits to show its side of the cutoff."""
        units, cutoff = self.case.model.units, self.case.cutoff
        return units.level(output) if cutoff is None else units.level_beside(output, cutoff)

    @property
    def baseline_level(self) -> str:
        """The baseline as an output."""
        baseline = self.case.baseline
        return self.output.level(float(expit(baseline)) if self.case.scale == "logit" else baseline)

    def value(self, name: str, value: Value | None) -> str:
        known = self.inputs.get(name)
        if value is None:
            return "missing"
        if isinstance(value, float) and known and known.kind == "categorical":
            return f"{value:.15g}"
        return feature_value(value, known.unit if known else None, _DIGITS)

    def own(self, name: str) -> str:
        return self.value(name, self.inputs[name].value)

    def _named(self, one: Contribution) -> str:
        return f"{one.label}: {self.own(one.feature)}"

    def _waterfall(self) -> Figure:
        case, scale = self.case, self.scale
        shown = case.shapley if len(case.shapley) <= _MOST_STEPS + 1 else case.shapley[:_MOST_STEPS]
        steps = [(self._named(one), one.estimate.value or 0) for one in shown]
        if rest := [one.estimate.value or 0 for one in case.shapley[len(shown) :]]:
            steps.append((count(len(rest), "other input"), sum(rest)))
        totals = list(accumulate((amount for _, amount in steps), initial=case.baseline))
        words = {"high": ("In favor", "Against"), "low": ("Against", "In favor"), None: ("Raises", "Lowers")}
        marks: list[Mark] = [Rule(case.baseline)]
        for label, rises in zip(words[case.better], (True, False), strict=True):
            if rows := [row for row, (_, amount) in enumerate(steps, 1) if amount and (amount > 0) == rises]:
                color = _AGAINST if label in ("Against", "Lowers") else tint(self.accent, 0.55)
                marks.append(
                    Bars(rows, [totals[r] for r in rows], color, [totals[r - 1] for r in rows], label)
                )
        sampled = [
            (row, one.estimate) for row, one in enumerate(shown, 1) if one.estimate.low != one.estimate.high
        ]
        low, high = ([totals[r - 1] + (getattr(e, end) or 0) for r, e in sampled] for end in ("low", "high"))
        marks.append(Dots([row for row, _ in sampled], [None] * len(sampled), Pen(INK), low, high))
        marks.append(Dots([0, len(totals)], [totals[0], totals[-1]], Pen(INK, "o")))
        if case.cutoff is not None and (case.scale == "output" or 0 < case.cutoff < 1):
            cutoff = math.log(case.cutoff / (1 - case.cutoff)) if case.scale == "logit" else case.cutoff
            marks.append(Rule(cutoff, THRESHOLD_PEN, "Cutoff"))
        axis = names_axis(["Baseline", *(name for name, _ in steps), "This person"], length=30, wrap=False)
        ends = [scale.level(total) for total in (totals[0], totals[-1])]
        column = Column("", [ends[0], *(scale.bare_change(amount) for _, amount in steps), ends[1]])
        plot = Plot(axis, scale.level_axis(), marks, True, column=column, height=rows_height(axis, 3))
        caption = f"The inputs take the {scale.units.name} from {ends[0]} to {ends[1]}."
        return Figure("From the baseline to this person", caption, plot)

    def _curve(self, own: OwnCurve) -> Figure:
        about, curve = self.inputs[own.feature], own.curve
        axis: FeatureAxis = (
            LevelAxis("", curve.x, length=14, wrap=False)
            if own.kind == "categorical"
            else NumberAxis(about.label, about.unit, curve.x)
        )
        marks: list[Mark] = [axis.bundle(curve.x, own.others, FAINT if axis.sideways else ONE_ROW)]
        marks += [] if self.case.cutoff is None else [Rule(self.case.cutoff, THRESHOLD_PEN)]
        marks.append(axis.curve(curve, Pen(self.accent, width=1.8)))
        if own.at is not None:
            at = axis.rows([own.at])[0] if isinstance(axis, LevelAxis) else place(own.at)
            marks.append(Dots([at], [self.case.output], Pen(_AGAINST, "D")))
        value = self.output.level_axis()
        plot = axis.plot(replace(value, label="") if axis.sideways else value, marks, THIRD)
        low, high = (self.output.level(pick(y or 0 for y in curve.y)) for pick in (min, max))
        caption = f"For this person the {self.case.model.output_name} runs from {low} to {high}."
        plot = plot if axis.sideways else replace(plot, height=_CURVE_HEIGHT)
        return Figure(sentence_case(self._named(about)), caption, plot)

    def _slope(self, slope: Slope) -> SlopeLine:
        about, step = self.inputs[slope.feature], slope.step or 1
        change = f"{self.own(slope.feature)}, against the usual other values"
        if slope.step:
            unit = "days" if about.kind == "date" else about.unit
            # "1% more" would be read as a hundredth of the value.
            change = (
                f"{feature_value(step)} more (in %)" if unit == "%" else f"{feature_value(step, unit)} more"
            )
        return SlopeLine(about.label, change, self.scale.change(round(slope.value * step, 9)))
