"""What was really decided: its group tables, and who was overridden in each direction."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.data.labels import label_finder, quoted
from reportgen.data.slices import favorable_labels, recorded_favor
from reportgen.groups.comparisons import Contrast, Population
from reportgen.groups.slices import as_recorded, plain_rows
from reportgen.groups.statistics import GroupStatistics
from reportgen.groups.tables import attribute_summaries
from reportgen.result.slices import OverrideGap, Overrides, RecordedDecisions
from reportgen.spec import Spec
from reportgen.spec.slices import RecordedDecisionSpec
from reportgen.stats import ALPHA, MIN_ROWS, Share, holm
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
_WORDS = {"against": ("favors", "unfavorable"), "in_favor": ("does not favor", "favorable")}


@dataclass(frozen=True)
class _Overridden:
    """One group's rows that have a recorded decision, by what the model says."""

    people: GroupStatistics
    spec: Spec

    def _among(self, model_favors: bool) -> tuple[int, int, Share]:
        """The rows, those of them that were overridden, and their share."""
        favor = recorded_favor(self.spec, self.people.tally.slices)
        rows = self.people.where(~np.isnan(favor[self.people.index]) & (self.people.favored == model_favors))
        overridden = favor[rows.index] != model_favors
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
    recorded = as_recorded(population)
    model_decides = population.scored.decision.basis != "median"
    return RecordedDecisions(
        text=_text(population, options),
        unknown=population.everyone.rows - recorded.everyone.rows,
        attributes=attribute_summaries(recorded),
        groups=plain_rows(recorded, without=_NOT_ABOUT_DECISIONS),
        overrides=list(_overrides(population)) if model_decides else [],
        override_gaps=_override_gaps(population) if model_decides else [],
    )


def _text(population: Population, options: RecordedDecisionSpec) -> str:
    slices = population.scored.tally.slices
    favorable = favorable_labels(population.spec, slices)
    verb = "counts" if len(favorable) == 1 else "count"
    text = f"In the column {options.column!r}, {quoted(favorable)} {verb} as favorable"
    if others := [label for label in slices["decision"].categories if label not in favorable]:
        text += f", and {quoted(others)} as unfavorable"
    absent = [value for value in options.favorable if not label_finder(favorable).all(value)]
    return f"{text}." + (f" No row has {quoted(absent)}, which the spec lists too." if absent else "")


def _overrides(population: Population) -> Iterator[Overrides]:
    spec = population.spec
    yield _Overridden(population.everyone, spec).record()
    for comparison in population.attribute_comparisons:
        for code, group in enumerate(comparison.grouping.groups):
            record = _Overridden(comparison.statistics[code], spec).record(comparison.grouping.name, group)
            if comparison.grouping.probable:
                rates = _Overridden(comparison.by("weighted").statistics[code], spec).rates.items()
                record = record.model_copy(update={f"{way}_rate_weighted": r.estimate() for way, r in rates})
            yield record


def _override_gaps(population: Population) -> list[OverrideGap]:
    """No flags: a group that lies nearer the cutoff may be overridden more often under one even practice."""
    contrasts = (one for comparison in population.attribute_comparisons for one in comparison.contrasts())
    found = [gap for contrast in contrasts for gap in _compared(population.spec, contrast)]
    p_values = holm([p_value for _, p_value in found], len(found))
    return [gap for (gap, _), p_value in zip(found, p_values, strict=True) if p_value < ALPHA]


def _compared(spec: Spec, contrast: Contrast) -> Iterator[tuple[OverrideGap, float]]:
    """In each direction, with its p-value. For a probable group, that is the larger of the two estimates'."""
    estimates = [contrast, contrast.by("weighted")] if contrast.grouping.probable else [contrast]
    sides = [[_Overridden(people, spec) for people in one.statistics] for one in estimates]
    about = {"attribute": contrast.grouping.name, "group": contrast.group, "reference": contrast.reference}
    for direction, (model_says, recorded) in _WORDS.items():
        (own, other), *weighted = pairs = [[side.rates[direction] for side in pair] for pair in sides]
        if min(own.rows, other.rows) < MIN_ROWS:
            continue
        summary = (
            f"Of those whom the model {model_says}, {percent(own.value)} in {contrast.who} got the "
            f"{recorded} decision even so, against {percent(other.value)} in {contrast.whom}"
        )
        for first, second in weighted:
            summary += f" (by the weighted estimate, {percent(first.value)} against {percent(second.value)})"
        gap = OverrideGap.model_validate(about | {"direction": direction, "summary": f"{summary}."})
        yield gap, max(first.p_against(second) for first, second in pairs)
