"""What drives people's outputs, which reasons each group is given, and who has a way to a better decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.render.figures.feature_axis import dots
from reportgen.render.figures.labels import MOST_ROWS, names_axis, rows_height, shown_of
from reportgen.render.figures.plot import Column, Dots, Figure, Mark, Plot, PlotAxis, Rule, Span
from reportgen.render.figures.style import named, shapley_format
from reportgen.render.figures.theme import MUTED, Pen
from reportgen.render.sections import ReportSection
from reportgen.result.base import Estimate
from reportgen.result.explanations import Explanations, GroupRecourse, ReasonShare, ShapleyImportance
from reportgen.wording import number, percent

_MOST_INPUTS, _MOST_REASONS = 12, 6
_TALL_ROW = 0.1  # inches more than usual, for a row of several marks
# For each band of an input's values: its name, its pen, and its place in the row.
_BANDS = {
    "low": ("Low values", Pen("#3fa2dd", "v"), -0.25),
    "middle": ("Middle", Pen("#8a8f98", "s"), 0.0),
    "high": ("High", Pen("#c96a00", "^"), 0.25),
    "all": ("All levels", Pen("#22303f", "o"), 0.0),
}
_WORST = {
    "share_with_a_way": "Of {groups}, a way to a favorable {noun} is rarest for {who}: {value} have one.",
    "cost": "Of {groups}, the way to a favorable {noun} is longest for {who}: {value} standard deviations.",
}


@dataclass(frozen=True)
class ReasonRow:
    attribute: str | None
    group: str | None
    shares: list[ReasonShare]  # in the order of the table's columns


class ExplanationsSection(ReportSection):
    def build(self) -> list[Figure]:
        self.drivers: list[Figure] = []
        self.ways: list[Figure] = []
        if (stored := self.result.explanations) is None:
            return []
        self.drivers = self.with_flag_figures([self._summary(stored), self._sage(stored)], [])
        self.ways = self.with_flag_figures(self._recourse(stored.recourse), self.flags)
        overall = [one for one in stored.reasons if one.attribute is None]
        self.reasons, self.reasons_left = overall[:_MOST_REASONS], len(overall[_MOST_REASONS:])
        by_group: dict[tuple[str | None, str | None], list[ReasonShare]] = {}
        for share in stored.reasons:
            by_group.setdefault((share.attribute, share.group), []).append(share)
        self.reason_rows = [ReasonRow(*key, shares[:_MOST_REASONS]) for key, shares in by_group.items()]
        return self.drivers + self.ways

    def has_content(self) -> bool:
        return self.result.explanations is not None

    def _summary(self, stored: Explanations) -> Figure:
        scale, shown = shapley_format(self.result.model.units, stored.scale), stored.shapley[:_MOST_INPUTS]
        marks: list[Mark] = [Rule(0), *_band_marks(shown)]
        axis = names_axis([one.label for one in shown], length=20, wrap=False)
        sizes = [one.mean_absolute.value or 0 for one in shown]
        column = Column("Mean size", [scale.bare(size) for size in sizes])
        height = round(rows_height(axis, 3) + _TALL_ROW * len(shown), 2)
        plot = Plot(axis, scale.change_axis("Shapley value"), marks, True, column=column, height=height)
        caption = (
            f"The input that moves the {scale.units.name} most is {shown[0].label}: by "
            f"{scale.amount(sizes[0])} on average. For people with low, middle or high values of an input, "
            "a mark is the typical push up or down, and its line spans eight people in ten."
        )
        return Figure("What moves people’s outputs", caption + shown_of(shown, stored.shapley), plot)

    def _sage(self, stored: Explanations) -> Figure | None:
        shown = [one for one in stored.sage if one.estimate.value is not None][:_MOST_INPUTS]
        if not shown:
            return None
        permuted = {effect.feature: effect.permutation_importance for effect in self.result.effects}
        rows = range(len(shown))
        marks: list[Mark] = [
            Rule(0),
            dots(
                [row - 0.17 for row in rows],
                [one.estimate for one in shown],
                Pen(self.style.accent, "o"),
                "SAGE",
            ),
            dots(
                [row + 0.17 for row in rows],
                [permuted.get(one.feature) or Estimate() for one in shown],
                Pen(MUTED, "s", hollow=True),
                "Permutation importance",
            ),
        ]
        axis = names_axis([one.label for one in shown], length=20, wrap=False)
        plot = Plot(axis, PlotAxis(f"Worth, in {stored.sage_loss}"), marks, True, height=rows_height(axis, 3))
        caption = (
            f"Knowing {shown[0].label} does most for accuracy: it cuts the {stored.sage_loss} by "
            f"{number(shown[0].estimate.value or 0, 2)}. SAGE shares out the whole gain among the inputs. "
            "Permutation importance is the loss when one is shuffled, and is often about twice as large."
        )
        return Figure("What accuracy rests on", caption + shown_of(shown, stored.sage), plot)

    def _recourse(self, recourse: Sequence[GroupRecourse]) -> Iterator[Figure]:
        noun = self.result.decision.noun
        shares = PlotAxis(f"Of those with an unfavorable {noun}", factor=100, suffix="%")
        lengths = PlotAxis("Mean change needed, in standard deviations")
        for question, title, value, write, worst_of in (
            ("share_with_a_way", f"Who has a way to a favorable {noun}", shares, percent, min),
            ("cost", "How long the way is", lengths, "{:.2f}".format, max),
        ):
            flagged = {(f.attribute, f.group): f.id for f in self.flags if f.question == question}
            known = [one for one in recourse if one.attribute and getattr(one, question).value is not None]
            kept = sorted(known, key=lambda one: (one.attribute, one.group) not in flagged)[:MOST_ROWS]
            if len(shown := [one for one in known if one in kept]) < 2:
                continue
            keys, estimates = (
                [(one.attribute, one.group) for one in shown],
                [getattr(one, question) for one in shown],
            )
            marks: list[Mark] = [
                Span(i - 0.5, i + 0.5, "Flagged") for i, key in enumerate(keys) if key in flagged
            ]
            marks += [
                Rule(0),
                *(dots([i], [estimates[i]], self.style.group_pen(*key)) for i, key in enumerate(keys)),
            ]
            axis = names_axis(
                [f"{self.style.label(attribute or '')}: {group}" for attribute, group in keys], wrap=False
            )
            column = Column("", [write(one.value) for one in estimates])
            plot = Plot(axis, value, marks, True, column=column, height=rows_height(axis, 1))
            # The caption points to the flags, so it must not name a group that has none.
            flagged_rows = [i for i, key in enumerate(keys) if key in flagged]
            row = worst_of(
                flagged_rows or range(len(shown)), key=[one.value for one in estimates].__getitem__
            )
            who = f"{named(shown[row].group or '')} ({self.style.label(shown[row].attribute or '')})"
            groups = "the flagged groups" if flagged_rows else "these groups"
            caption = _WORST[question].format(groups=groups, noun=noun, who=who, value=column.texts[row])
            ids = [flagged[keys[i]] for i in flagged_rows]
            yield Figure(title, caption + shown_of(shown, known, "most notable"), plot, ids)


def _band_marks(inputs: Sequence[ShapleyImportance]) -> Iterator[Dots]:
    """A quantity is drawn by its low, middle and high values. Levels have no order, and get one mark."""
    for band, (label, pen, nudge) in _BANDS.items():
        ranges = {
            row + nudge: spread
            for row, one in enumerate(inputs)
            for spread in one.ranges
            if spread.values == band and (band != "all" or len(one.ranges) == 1)
        }
        if ranges:
            medians, low, high = (
                [getattr(one, end) for one in ranges.values()]
                for end in ("median", "lower_decile", "upper_decile")
            )
            yield Dots(list(ranges), medians, pen, low, high, label)


SECTION = ExplanationsSection
