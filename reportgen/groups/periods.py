"""Ratios, performance and stability, period by period."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.arrays import Ints
from reportgen.data.features import Feature
from reportgen.data.slices import slices_of
from reportgen.groups.comparisons import Population
from reportgen.groups.performance import performance
from reportgen.groups.slices import parts_of, plain_rows, with_references_kept
from reportgen.groups.stability import Shares, model_inputs
from reportgen.intake.scored_data import ScoredData
from reportgen.result.slices import InputStability, PeriodTable


def period_tables(population: Population) -> list[PeriodTable]:
    scored = population.scored
    if not (scored.spec.data.period and (parts := parts_of(with_references_kept(population), "period"))):
        return []
    of_row = slices_of(scored.spec, scored.dataset.table)["period"].set_categories(list(parts)).codes
    rows = [np.flatnonzero(of_row == code) for code in range(len(parts))]
    inputs = [one for one in model_inputs(scored) if one.name != scored.spec.data.period.column]
    shifts = [list(_shifts(scored, feature, rows)) for feature in inputs]
    outputs = [Shares.of_output(part.scored.tally) for part in parts.values()]
    return [
        PeriodTable(
            period=period,
            n=part.everyone.rows,
            selection_rate=part.everyone.selection_rate.estimate(),
            mean_output=population.bounded(part.everyone.output.estimate(), 0),
            psi=psi.value,
            psi_by_chance=psi.by_chance,
            inputs=[by_period[code] for by_period in shifts],
            groups=plain_rows(part),
            performance=performance(part.scored),
        )
        for code, ((period, part), psi) in enumerate(
            zip(parts.items(), map(outputs[0].psi_of, outputs), strict=True)
        )
    ]


def _shifts(scored: ScoredData, feature: Feature, rows_by_period: Sequence[Ints]) -> Iterator[InputStability]:
    """A period that has no working rows gets no index."""
    shares = [Shares.of_input(feature, scored.dataset.weights, r) if len(r) else None for r in rows_by_period]
    for own in shares:
        psi = shares[0].psi_of(own) if shares[0] and own else None
        yield InputStability(
            feature=feature.name,
            label=feature.label,
            psi=psi and psi.value,
            psi_by_chance=psi and psi.by_chance,
        )


def period_notes(population: Population) -> list[str]:
    scored, spec = population.scored, population.spec
    if (periods := scored.tally.slices.get("period")) is None:
        return []
    notes = []
    if undated := int(scored.tally.rows[periods.isna()].sum()):
        # Under `min_cell`, even a large count could complete a sum that gives a small one away.
        rows = "some rows" if spec.report.min_cell else spec.head_count(undated, "row", "rows")
        notes.append(f"The period is missing in {rows}. They count in the other sections, but not here.")
    if scored.model.inputs and len(scored.scores) < population.everyone.rows:
        notes.append(
            f"The PSI of each input rests on a sample of {len(scored.scores):,} rows. "
            "Everything else here counts every row."
        )
    return notes
