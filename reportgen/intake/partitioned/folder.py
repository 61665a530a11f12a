"""Scored data from a large Parquet folder. Only the tally and the working sample are gathered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.data.dataset import TablePlan
from reportgen.data.formats.parquet import open_dataset
from reportgen.data.formats.reading import data_sha256, explained_failures
from reportgen.data.group_scheme import GroupScheme, learn_from_counts, learn_groups
from reportgen.data.sampling import PrioritySampler
from reportgen.data.slices import slices_of
from reportgen.derived.messages import derived_inputs
from reportgen.errors import InputError
from reportgen.intake.decision import decision_rule
from reportgen.intake.deriving import derive
from reportgen.intake.matching.special_values import refuse_late_codes
from reportgen.intake.model_validation import reproduced_note
from reportgen.intake.partitioned.binned_tally import (
    ScoreBins,
    add_buckets,
    add_moments,
    around_median,
    moments_of,
    most_auc_error,
    tally_of,
)
from reportgen.intake.partitioned.partitions import (
    PartitionCounts,
    PartitionScores,
    ScoringJob,
    Task,
    count_partition,
    joined,
    partitions_of,
    score_partition,
)
from reportgen.intake.preparing import load_and_match
from reportgen.intake.scored_data import ScoredData, assemble, spec_with_profile, working_size
from reportgen.intake.scoring import Scoring, scoring_of, thinned
from reportgen.intake.sources import data_source
from reportgen.intake.workers import Workers
from reportgen.progress import Progress, tracked
from reportgen.result.scope import DataRecord, LeftOut
from reportgen.spec import Spec
from reportgen.wording import count, number

GATHERED_ROWS = 250_000  # a folder with no more is read like one file
_PILOT_ROWS = 5_000  # scored here first, to test the model and to place the bins


def large_folder(spec: Spec, model: Any, data: Any) -> Path | None:
    """The data's path, if it is a folder too large to gather. Training and `sample_rows: all` gather it."""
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
    first_rows = thinned(load_and_match(spec, model, folder, GATHERED_ROWS), _PILOT_ROWS)
    pilot = scoring_of(first_rows, data_sha256(folder))
    spec, partitions = spec_with_profile(pilot), partitions_of(folder)

    found = workers.map(count_partition, (pilot.plan,), partitions)
    counts = [next(found) for _ in tracked(partitions, "Reading", progress)]
    job = _scoring_job(spec, pilot, counts)
    starts = accumulate((part.rows for part in counts), initial=0)
    tasks = list(compress(zip(partitions, starts, strict=False), (part.rows for part in counts)))

    scored = _score(pilot, job, tasks, workers, progress)
    if not job.bins.cutoffs and np.ptp(middle := around_median(scored.buckets)):
        job = replace(job, bins=replace(job.bins, unbinned=middle))
        scored = _score(pilot, job, tasks, workers, progress)

    buckets, names = scored.buckets, [grouping.name for grouping in job.scheme.groupings]
    tally = tally_of(buckets, names, job.slices, job.bins, pilot.dataset.target is not None)
    tally = replace(tally, moments=moments_of(buckets, scored.moments))
    scoring = _working_rows(pilot, job, scored)
    refuse_late_codes(spec, job.plan.rules, scoring.dataset.table)
    scoring = replace(scoring, data=_data_record(pilot.as_read, job, counts, buckets, len(tasks)))
    return assemble(spec, scoring, job.scheme.apply(scoring.dataset.table), tally)


def _scoring_job(spec: Spec, pilot: Scoring, counts: Sequence[PartitionCounts]) -> ScoringJob:
    row_count = sum(part.rows for part in counts)
    scheme, group_rows, combinations = _groups(spec, pilot.plan, counts)
    rule = decision_rule(spec, pilot.model, pilot.model_threshold, median=0)
    cutoffs = () if rule.basis == "median" else rule.cutoffs
    slices = slices_of(spec, joined(pilot.plan, [part.slice_values for part in counts]))
    combinations *= max(len(pd.DataFrame(slices).drop_duplicates()), 1)
    # A bucket's moments take far more room than its sums, so there are fewer bins.
    combinations *= max(
        [1, *(len(one.groups) ** 2 for one in scheme.groupings if one.probable and not one.is_intersection)]
    )
    bins = ScoreBins.from_pilot(pilot.scores, cutoffs, combinations)
    return ScoringJob(pilot.plan, scheme, slices, bins, group_rows, row_count, working_size(spec, row_count))


def _groups(
    spec: Spec, plan: TablePlan, counts: Sequence[PartitionCounts]
) -> tuple[GroupScheme, dict[str, Ints], int]:
    """The groups, the rows in each attribute's groups, and how many combinations of groups there are."""
    if not spec.sensitive_attributes:
        return learn_groups(spec, pd.DataFrame()), {}, 1
    table = joined(plan, [part.combinations.index.to_frame(index=False) for part in counts])
    repeats = np.concatenate([part.combinations.to_numpy() for part in counts])
    scheme = learn_from_counts(spec, table, repeats)
    codes = pd.DataFrame(scheme.codes(table))
    group_rows = {
        name: np.bincount(strata + 1, repeats).astype(int) for name, strata in scheme.strata(table).items()
    }
    return scheme, group_rows, len(codes.drop_duplicates())


def _score(
    pilot: Scoring, job: ScoringJob, tasks: Sequence[Task], workers: Workers, progress: Progress
) -> PartitionScores:
    """The sum of all partitions, added in their own order whichever worker finishes first."""
    results = workers.map(score_partition, (pilot.predictor, job), tasks)
    buckets: list[pd.DataFrame] = []
    moments: dict[str, pd.DataFrame] = {}
    candidates, draws, recorded = [], [], 0
    for _ in tracked(tasks, "Scoring", progress):
        part = next(results)
        buckets = [add_buckets([*buckets, part.buckets])]
        for key, sums in part.moments.items():
            moments[key] = add_moments([moments.get(key, sums[:0]), sums])
        candidates.append(part.candidates)
        draws.append(part.draw)
        recorded += part.recorded
    draw = pd.concat(draws, ignore_index=True)
    return PartitionScores(buckets[0], joined(job.plan, candidates), draw, recorded, moments)


def _working_rows(pilot: Scoring, job: ScoringJob, scored: PartitionScores) -> Scoring:
    rows, spec = job.plan.dataset_of(scored.candidates), pilot.spec
    scores, tickets, wanted = scored.draw.to_numpy().T
    draw = PrioritySampler(tickets, np.ones(len(tickets)), rows.weights)
    if job.row_count > job.sample_size:  # unless most rows were left out
        draw = PrioritySampler.of_size(tickets, wanted, rows.weights, job.sample_size)
    sample = draw.sample()
    notes = pilot.model.notes
    if name := spec.data.recorded_scores:
        of_pilot = reproduced_note(spec, pilot.dataset.table[name].count())
        notes = [reproduced_note(spec, scored.recorded) if note == of_pilot else note for note in notes]
    # The first rows may lack a level, or show a relation that the others break.
    rows, derivations = derive(spec, rows)
    model = pilot.model.model_copy(update={"notes": notes, "derived": derived_inputs(derivations)})
    return replace(pilot, dataset=rows, scores=scores, model=model, derivations=derivations).sampled(sample)


def _data_record(
    record: DataRecord,
    job: ScoringJob,
    counts: Sequence[PartitionCounts],
    buckets: pd.DataFrame,
    partitions: int,
) -> DataRecord:
    dropped: Counter[str] = Counter()
    for entry in (entry for part in counts for entry in part.left_out):
        dropped[entry.reason] += entry.rows
    notes = [
        *record.notes,
        f"The data was scored and counted in {count(partitions, 'piece')}, without being gathered. Counts, "
        "rates, means and errors use every row exactly. Statistics that rank or bin the outputs, such as "
        f"AUC and calibration, use {count(len(buckets.index.levels[0]), 'bin')} of outputs.",
        f"How to read each column was learned from {count(record.rows_read, 'row')} at the start of the "
        "files. Repairs and notes about columns describe those rows.",
    ]
    if job.plan.spec.data.target:
        if job.plan.spec.model.task == "classification":
            notes.append(
                f"The bins move the AUC of all rows by at most {number(most_auc_error(buckets), 2)}."
            )
        if unknown := int(buckets["rows"][buckets["lowest_residual"].isna()].sum()):
            rows = job.plan.spec.head_count(unknown, "row", "rows")
            notes.append(f"Performance and error rates leave out {rows} without a true outcome.")
    return DataRecord(
        name=record.name,
        rows_read=job.row_count + dropped.total(),
        rows_used=job.row_count,
        left_out=[LeftOut(reason=reason, rows=rows) for reason, rows in dropped.items()],
        repairs=record.repairs,
        notes=notes,
        caveats=record.caveats,
    )
