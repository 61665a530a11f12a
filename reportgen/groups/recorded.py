"""What was really decided: its group tables, and who was overridden in each direction."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.labels import label_finder, quoted
from reportgen.data.slices import favorable_labels, recorded_favor
from reportgen.groups.comparisons import Population
from reportgen.groups.slices import as_recorded, plain_rows
from reportgen.groups.statistics import GroupStatistics
from reportgen.groups.tables import attribute_summaries
from reportgen.result.slices import OverrideGap, Overrides, RecordedDecisions
from reportgen.spec.slices import RecordedDecisionSpec
from reportgen.stats import MIN_ROWS, Share, holm
from reportgen.wording import percent

_NOT_ABOUT_DECISIONS = (
    "mean_output",
    "standardized_difference",
    "confusion",
    "false_positive_rate",
    "false_negative_rate",
    "auc",
    "outcome_rate",
    "mean_residual",
    "mean_absolute_error",
)
_SIGNIFICANT = 0.05
_WORDS = {"against": ("favors", "unfavorable"), "in_favor": ("does not favor", "favorable")}


@dataclass(frozen=True)
class _Overridden:
    """One group's rows that have a recorded decision, by what the model says."""

    people: GroupStatistics
    favor: Floats  # recorded, for each bucket of the tally

    def _among(self, model_favors: bool) -> tuple[int, int, Share]:
        """The rows, those of them that were overridden, and their share."""
        known = ~np.isnan(self.favor[self.people.index])
        rows = self.people.where(known & (self.people.favored == model_favors))
        overridden = self.favor[rows.index] != model_favors
        return rows.rows, rows.where(overridden).rows, rows.share(overridden)

    @cached_property
    def rates(self) -> dict[str, Share]:
        return {"against": self._among(True)[2], "in_favor": self._among(False)[2]}

    def record(self, attribute: str | None = None, group: str | None = None) -> Overrides:
        (favors, against, against_rate), (declines, in_favor, in_favor_rate) = map(self._among, (True, False))
        return Overrides(
            attribute=attribute,
            group=group,
            model_favors=favors,
            against=against,
            against_rate=against_rate.estimate("The model favors nobody here."),
            model_declines=declines,
            in_favor=in_favor,
            in_favor_rate=in_favor_rate.estimate("The model favors everyone here."),
        )


def recorded_decisions(population: Population) -> RecordedDecisions | None:
    if (options := population.spec.data.decision) is None:
        return None
    recorded, favor = as_recorded(population), recorded_favor(population.spec, population.scored.tally.slices)
    model_decides = population.scored.decision.basis != "median"
    return RecordedDecisions(
        text=_text(population, options),
        unknown=population.everyone.rows - recorded.everyone.rows,
        attributes=attribute_summaries(recorded),
        groups=plain_rows(recorded, without=_NOT_ABOUT_DECISIONS),
        overrides=list(_overrides(population, favor)) if model_decides else [],
        override_gaps=_override_gaps(population, favor) if model_decides else [],
    )


def _text(population: Population, options: RecordedDecisionSpec) -> str:
    slices = population.scored.tally.slices
    favorable = favorable_labels(population.spec, slices)
    text = f"In the column {options.column!r}, {quoted(favorable)} counts as favorable"
    if others := [label for label in slices["decision"].categories if label not in favorable]:
        text += f", and {quoted(others)} as unfavorable"
    absent = [value for value in options.favorable if not label_finder(favorable).all(value)]
    return f"{text}." + (f" No row has {quoted(absent)}, which the spec lists too." if absent else "")


def _overrides(population: Population, favor: Floats) -> Iterator[Overrides]:
    yield _Overridden(population.everyone, favor).record()
    for comparison in population.attribute_comparisons:
        for group, people in zip(comparison.grouping.groups, comparison.statistics, strict=True):
            yield _Overridden(people, favor).record(comparison.grouping.name, group)


def _override_gaps(population: Population, favor: Floats) -> list[OverrideGap]:
    """No flags: a group that lies nearer the cutoff may be overridden more often under one even practice."""
    gaps, p_values = [], []
    for contrast in (
        one for comparison in population.attribute_comparisons for one in comparison.contrasts()
    ):
        sides = [_Overridden(people, favor) for people in contrast.statistics]
        for direction, (model_says, recorded) in _WORDS.items():
            own, other = (side.rates[direction] for side in sides)
            if min(own.rows, other.rows) < MIN_ROWS:
                continue
            summary = (
                f"Of those whom the model {model_says}, {percent(own.value)} in {contrast.who} got the "
                f"{recorded} decision even so, against {percent(other.value)} in {contrast.whom}."
            )
            about = {
                "attribute": contrast.grouping.name,
                "group": contrast.group,
                "reference": contrast.reference,
            }
            gaps.append(OverrideGap.model_validate(about | {"direction": direction, "summary": summary}))
            p_values.append(own.p_against(other))
    return [gap for gap, p in zip(gaps, holm(p_values, len(gaps)), strict=True) if p < _SIGNIFICANT]
