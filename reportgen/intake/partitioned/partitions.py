"""A folder as partitions that can be read on their own, and what a worker does with each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from reportgen.arrays import Ints
from reportgen.data.columns.levels import LevelRule
from reportgen.data.columns.numbers import numbers_in
from reportgen.data.dataset import Dataset, TablePlan
from reportgen.data.formats.parquet import from_arrow, open_dataset
from reportgen.data.formats.reading import explained_failures
from reportgen.data.group_scheme import GroupScheme, attribute_values, probabilities_of
from reportgen.data.sampling import floor_chances, generator
from reportgen.data.slices import Slices, slice_columns, slices_of
from reportgen.data.where import where_headers
from reportgen.errors import InputError, Problem
from reportgen.intake.model_validation import check_recorded
from reportgen.intake.partitioned.binned_tally import ScoreBins, bucket_index, count_buckets, count_moments
from reportgen.models.predictor import Predictor
from reportgen.result.scope import LeftOut

PARTITION_ROWS = 100_000  # small row groups are read together up to this; a larger one is read whole
# The sample is settled only when all partitions are in, so each offers more rows than its share.
_SPARE = 1.5


@dataclass(frozen=True)
class Partition:
    fragment: ds.ParquetFileFragment
    schema: pa.Schema

    def read(self, plan: TablePlan) -> Dataset:
        filters = where_headers(plan.spec, self.schema.names).values()
        headers = list(dict.fromkeys([*(plan.headers[name] for name in plan.rules), *filters]))
        if not (path := Path(self.fragment.path)).exists():
            fix = "Every Dask worker must see the folder at the same path, as on a shared drive."
            cause = "The process that was to read this file cannot find it."
            raise InputError(Problem(cause, fix, str(path)))
        with explained_failures(path):
            raw = from_arrow(self.fragment.to_table(self.schema, columns=headers, use_threads=False))
        return plan.apply(raw)


# With the number of rows before the partition, so that each row gets the ticket it has in one file.
Task = tuple[Partition, int]


def partitions_of(folder: Path) -> list[Partition]:
    """In the order of the rows."""
    dataset = open_dataset(folder.absolute())
    return [
        Partition(file.subset(row_group_ids=ids), dataset.schema)
        for file in dataset.get_fragments()
        for ids in _read_together(file.row_groups)
    ]


def _read_together(row_groups: Iterable[ds.RowGroupInfo]) -> Iterator[list[int]]:
    ids: list[int] = []
    rows = 0
    for group in row_groups:
        if rows and rows + group.num_rows > PARTITION_ROWS:
            yield ids
            ids, rows = [], 0
        ids.append(group.id)
        rows += group.num_rows
    if rows:
        yield ids


@dataclass(frozen=True)
class PartitionCounts:
    """What must be known of every partition before any can be counted."""

    rows: int
    left_out: tuple[LeftOut, ...]
    combinations: pd.Series  # the number of rows with each combination of the attributes' values
    slice_values: pd.DataFrame  # a row for each combination of segment, period and recorded decision


def count_partition(plan: TablePlan, partition: Partition) -> PartitionCounts:
    spec, attributes = plan.spec, list(plan.spec.sensitive_attributes)
    needed = {*plan.complete, spec.data.target, spec.data.weight, spec.model.score_column}
    needed.update(spec.attribute_columns(*attributes))
    sliced_by = list(dict.fromkeys(slice_columns(spec).values()))
    needed.update(sliced_by)
    rules = {name: rule for name, rule in plan.rules.items() if name in needed}
    any_column = dict(list(plan.rules.items())[:1])  # to count the rows by
    rows = partition.read(replace(plan, rules=rules or any_column))
    combinations = pd.Series(dtype=int)
    if attributes:
        values = attribute_values(spec, rows.table)
        combinations = values.groupby(attributes, observed=True, dropna=False, sort=False).size()
    firsts = pd.DataFrame(slices_of(spec, rows.table)).drop_duplicates().index
    return PartitionCounts(len(rows.table), rows.left_out, combinations, rows.table.loc[firsts, sliced_by])


def joined(plan: TablePlan, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One table with common levels, since each partition lists only those that it holds."""
    table = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    for name in table:
        if isinstance(rule := plan.rules.get(name), LevelRule):
            table[name] = rule.apply(table[name])
    return table


@dataclass(frozen=True)
class ScoringJob:
    """What a worker needs to score and count any partition."""

    plan: TablePlan
    scheme: GroupScheme
    slices: Slices  # for the labels that the whole folder has
    bins: ScoreBins
    group_rows: dict[str, Ints]  # by attribute, as `floor_chances` takes them
    row_count: int
    sample_size: int


@dataclass(frozen=True)
class PartitionScores:
    buckets: pd.DataFrame
    candidates: pd.DataFrame  # rows that may be in the working sample
    draw: pd.DataFrame  # for each of them: its score, its ticket and the chance that its groups need
    recorded: int  # rows whose recorded score was reproduced
    moments: dict[str, pd.DataFrame]  # of each set of probabilities, by bucket


def score_partition(predictor: Predictor | None, job: ScoringJob, task: Task) -> PartitionScores:
    (partition, rows_before), spec = task, job.plan.spec
    rows = partition.read(job.plan)
    table, groupings = rows.table, job.scheme.apply(rows.table)
    scores = predictor(table) if predictor else numbers_in(table[spec.model.score_column])
    has_recorded = spec.data.recorded_scores and table[spec.data.recorded_scores].count()
    recorded = check_recorded(spec, table, scores) if has_recorded else 0
    classes = spec.model.task == "classification"
    slices = slices_of(spec, table)
    slice_codes = [slices[kind].set_categories(whole.categories).codes for kind, whole in job.slices.items()]
    keys = [*(grouping.codes for grouping in groupings), *slice_codes]
    index = bucket_index(scores, rows.target, keys, job.bins, classes)
    buckets = count_buckets(scores, rows.weights, rows.target, index, job.bins)
    moments = {
        key: count_moments(scores, rows.weights, rows.target, index, probabilities)
        for key, probabilities in probabilities_of(groupings).items()
    }

    stream = generator(spec.seed + 1, "sample")
    stream.bit_generator.advance(rows_before)  # type: ignore[attr-defined]
    tickets, strata = (
        stream.random(len(table)),
        [one.strata() for one in groupings if not one.is_intersection],
    )
    wanted = floor_chances(len(table), strata, list(job.group_rows.values()), job.sample_size)
    offered = np.flatnonzero(tickets < np.maximum(wanted, _SPARE * job.sample_size / job.row_count))
    draw = pd.DataFrame({"score": scores, "ticket": tickets, "wanted": wanted}).take(offered)
    return PartitionScores(buckets, table.take(offered), draw, recorded, moments)
