"""The subject of an audit from a large Parquet folder. Only the tally and the working sample come back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.data.formats.parquet import open_dataset
from reportgen.data.formats.reading import data_sha256, explained_failures
from reportgen.data.groups import GroupScheme, learn_groups
from reportgen.data.sampling import Draw
from reportgen.errors import InputError
from reportgen.intake.decision import decision_rule
from reportgen.intake.matching.table_plan import TablePlan
from reportgen.intake.model_validation import check_recorded
from reportgen.intake.partitioned.binned_tally import Bins, add_cells, around_median, most_auc_error, tally_of
from reportgen.intake.partitioned.pieces import Piece, Survey, joined, pieces_of, survey
from reportgen.intake.partitioned.scoring import Orders, Scored, score_piece
from reportgen.intake.preparing import prepare_inputs
from reportgen.intake.scored_data import ScoredData, assemble, working_size
from reportgen.intake.scoring import Scoring, score_prepared
from reportgen.intake.sources import data_source
from reportgen.intake.workers import Workers
from reportgen.progress import Progress, tracked
from reportgen.regulations.defaults import apply_profile
from reportgen.result.scope import DataRecord, LeftOut
from reportgen.spec import Spec
from reportgen.wording import count, number

GATHERED_ROWS = 250_000  # a folder with no more is read like one file
_PILOT_ROWS = 5_000  # scored here first, to test the model and to place the bins


def large_folder(spec: Spec, model: Any, data: Any) -> Path | None:
    """The data, if it is a folder to leave where it lies. Training and `sample_rows: all` need it here."""
    try:
        folder = data_source(spec, data)
    except InputError:
        return None  # loading reports it, together with any other problem
    if not isinstance(folder, Path) or not folder.is_dir() or (spec.model.train and model is None):
        return None
    with explained_failures(folder):
        rows = open_dataset(folder).count_rows()
    return folder if rows > max(GATHERED_ROWS, 2 * working_size(spec, rows)) else None


def scored_folder(spec: Spec, model: Any, folder: Path, workers: Workers, progress: Progress) -> ScoredData:
    prepared = prepare_inputs(spec, model, folder, GATHERED_ROWS)
    plan, record = prepared.plan, prepared.record
    pilot = score_prepared(prepared, data_sha256(folder), trial_rows=_PILOT_ROWS)
    del prepared
    spec, pieces = apply_profile(pilot.spec, pilot.dataset.table), pieces_of(folder)

    found = workers.map(survey, (plan,), pieces)
    surveys = [next(found) for _ in tracked(pieces, "Reading", progress)]
    orders = _orders(spec, pilot, plan, surveys)
    starts = accumulate((part.rows for part in surveys), initial=0)
    tasks = [(piece, start) for piece, start, part in zip(pieces, starts, surveys, strict=False) if part.rows]

    scored = _score(pilot, orders, tasks, workers, progress)
    if orders.bins.cut is None and np.ptp(middle := around_median(scored.cells)):
        orders = replace(orders, bins=replace(orders.bins, unbinned=middle))
        scored = _score(pilot, orders, tasks, workers, progress)

    cells, names = scored.cells, [grouping.name for grouping in orders.scheme.groupings]
    tally = tally_of(cells, names, orders.bins, pilot.dataset.target is not None)
    scoring = _working_inputs(pilot, orders, scored)
    scoring = replace(scoring, data=_data_record(record, orders, surveys, cells, len(tasks)))
    residuals = float(cells["lowest_residual"].min()), float(cells["highest_residual"].max())
    scores = float(cells["lowest"].min()), float(cells["highest"].max())
    groupings = orders.scheme.apply(scoring.dataset.table)
    return assemble(spec, scoring, groupings, tally, None if np.isnan(residuals[0]) else residuals, scores)


def _orders(spec: Spec, pilot: Scoring, plan: TablePlan, surveys: Sequence[Survey]) -> Orders:
    row_count = sum(part.rows for part in surveys)
    scheme, group_rows, combinations = _groups(spec, plan, surveys)
    rule = decision_rule(spec, pilot.model, pilot.model_threshold, median=0)
    bins = Bins.like(pilot.scores, None if rule.basis == "median" else rule.cut, combinations)
    return Orders(plan, pilot.model, scheme, bins, group_rows, row_count, working_size(spec, row_count))


def _groups(
    spec: Spec, plan: TablePlan, surveys: Sequence[Survey]
) -> tuple[GroupScheme, dict[str, Ints], int]:
    """The groups, the rows in each attribute's groups, and how many combinations of groups there are."""
    if not spec.sensitive_attributes:
        return learn_groups(spec, pd.DataFrame()), {}, 1
    table = joined(plan, [part.combinations.index.to_frame(index=False) for part in surveys])
    repeats = np.concatenate([part.combinations.to_numpy() for part in surveys])
    scheme = learn_groups(spec, table, repeats)
    codes = pd.DataFrame(scheme.codes(table))
    group_rows = {
        name: np.bincount(codes[name] + 1, repeats).astype(int) for name in spec.sensitive_attributes
    }
    return scheme, group_rows, len(codes.drop_duplicates())


def _score(
    pilot: Scoring, orders: Orders, tasks: Sequence[tuple[Piece, int]], workers: Workers, progress: Progress
) -> Scored:
    """All the pieces as one. They are added in their own order, whichever worker finishes first."""
    results = workers.map(score_piece, (pilot.predictor, orders), tasks)
    cells: list[pd.DataFrame] = []
    candidates, draws, recorded = [], [], 0
    for _ in tracked(tasks, "Scoring", progress):
        part = next(results)
        cells = [add_cells([*cells, part.cells])]
        candidates.append(part.candidates)
        draws.append(part.draw)
        recorded += part.recorded
    return Scored(cells[0], joined(orders.plan, candidates), pd.concat(draws, ignore_index=True), recorded)


def _working_inputs(pilot: Scoring, orders: Orders, scored: Scored) -> Scoring:
    rows, spec = orders.plan.rows_of(scored.candidates), pilot.spec
    scores, tickets, wanted = scored.draw.to_numpy().T
    draw = Draw(tickets, np.ones(len(tickets)), rows.weights)
    if orders.row_count > orders.sample_size:  # unless most rows were left out
        draw = Draw.of_size(tickets, wanted, rows.weights, orders.sample_size)
    sample = draw.sample()
    notes = pilot.model.notes
    if name := spec.data.recorded_scores:
        of_pilot = check_recorded(
            spec, pilot.dataset.table, pilot.scores, pilot.model.output == "probability"
        )
        checked = count(scored.recorded, "row")
        of_all = f"The model reproduces the recorded scores in {name!r} on all {checked} that have one."
        notes = [of_all if note in of_pilot else note for note in notes]
    model = pilot.model.model_copy(update={"notes": notes})
    return replace(pilot, dataset=rows, scores=scores, model=model).sampled(sample)


def _data_record(
    record: DataRecord, orders: Orders, surveys: Sequence[Survey], cells: pd.DataFrame, pieces: int
) -> DataRecord:
    dropped: Counter[str] = Counter()
    for entry in (entry for part in surveys for entry in part.left_out):
        dropped[entry.reason] += entry.rows
    notes = [
        *record.notes,
        f"The data was scored and counted in {count(pieces, 'piece')}, without being gathered. Counts, "
        "rates, means and errors use every row exactly. Statistics that rank or bin the outputs, such as "
        f"AUC and calibration, use {count(len(cells.index.levels[0]), 'bin')} of outputs.",
        f"How to read each column was learned from {count(record.rows_read, 'row')} at the start of the "
        "files. Repairs and notes about columns describe those rows.",
    ]
    if orders.plan.spec.data.target:
        if orders.model.task == "classification":
            notes.append(f"The bins move the AUC of all rows by at most {number(most_auc_error(cells), 2)}.")
        if unknown := int(cells["rows"][cells["lowest_residual"].isna()].sum()):
            notes.append(
                f"{count(unknown, 'row')} without a true outcome are in no performance or error rate."
            )
    return DataRecord(
        name=record.name,
        rows_read=orders.row_count + dropped.total(),
        rows_used=orders.row_count,
        left_out=[LeftOut(reason=reason, rows=rows) for reason, rows in dropped.items()],
        repairs=record.repairs,
        notes=notes,
    )
