"""A segment, a period or the recorded decisions, each as a population that the group tables can take."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from reportgen.data.slices import SliceKind, recorded_favor, written_segments
from reportgen.groups.comparisons import Population
from reportgen.groups.tables import group_rows
from reportgen.result.groups import GroupRow

# In what these functions return, only the tally is that of the part. The working rows are still everyone's.
_Population = TypeVar("_Population", bound=Population)

_CURVES = ("ratio_by_threshold", "calibration")


def parts_of(population: _Population, kind: SliceKind) -> dict[str, _Population]:
    """By their names in the report, in order. Empty if the spec names no such column."""
    scored = population.scored
    if (labels := scored.tally.slices.get(kind)) is None:
        return {}
    names = written_segments(scored.spec, scored.tally.slices) if kind == "segment" else labels.categories
    tallies = (scored.tally.take(np.flatnonzero(labels.codes == k)) for k in range(len(labels.categories)))
    return {
        name: replace(population, scored=replace(scored, tally=tally))
        for name, tally in zip(names, tallies, strict=True)
    }


def attributes_only(population: _Population) -> _Population:
    scored = population.scored
    return replace(population, scored=replace(scored, groupings=scored.attributes))


def with_references_kept(population: _Population) -> _Population:
    """The attributes only, each with its reference named, so that no part picks another."""
    named = [replace(one.grouping, named_reference=one.divisor) for one in population.attribute_comparisons]
    return replace(population, scored=replace(population.scored, groupings=tuple(named)))


def as_recorded(population: _Population) -> _Population:
    """The rows that have a recorded decision, with that decision in place of the model's output."""
    scored = population.scored
    favor = recorded_favor(scored.spec, scored.tally.slices)
    known = np.flatnonzero(~np.isnan(favor))
    positive = 1 - favor[known] if scored.decision.favorable == "low" else favor[known]
    tally = replace(
        scored.tally.take(known),
        score=positive,
        score_variance=np.zeros(len(known)),
        score_range=(0, 1),
        exact_cuts=None,
    )
    rule = scored.decision.model_copy(update={"basis": "spec", "cut": 0.5})
    return replace(population, scored=replace(scored, tally=tally, decision=rule))


def plain_rows(population: Population, without: Iterable[str] = ()) -> list[GroupRow]:
    """The group tables without their curves, and without these fields."""
    defaults = {name: GroupRow.model_fields[name].default for name in (*_CURVES, *without)}
    return [row.model_copy(update=defaults) for row in group_rows(population)]
