"""A folder as pieces that can be read on their own, and a first look at each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from reportgen.data.columns.levels import LevelRule
from reportgen.data.dataset import Dataset
from reportgen.data.formats.parquet import from_arrow, open_dataset
from reportgen.data.formats.reading import explained_failures
from reportgen.errors import InputError, Problem
from reportgen.intake.matching.table_plan import TablePlan
from reportgen.result.scope import LeftOut

PIECE_ROWS = 100_000  # small row groups are read together up to this; a larger one is read whole


@dataclass(frozen=True)
class Piece:
    fragment: ds.ParquetFileFragment
    schema: pa.Schema

    def read(self, plan: TablePlan) -> Dataset:
        headers = list(dict.fromkeys(plan.headers[name] for name in plan.rules))
        if not (path := Path(self.fragment.path)).exists():
            fix = "Every Dask worker must see the folder at the same path, as on a shared drive."
            raise InputError(
                Problem("The process that was to read this file cannot find it.", fix, str(path))
            )
        with explained_failures(path):
            raw = from_arrow(self.fragment.to_table(self.schema, columns=headers, use_threads=False))
        return plan.apply(raw)


def pieces_of(folder: Path) -> list[Piece]:
    """In the order of the rows."""
    dataset = open_dataset(folder.absolute())
    return [
        Piece(file.subset(row_group_ids=ids), dataset.schema)
        for file in dataset.get_fragments()
        for ids in _read_together(file.row_groups)
    ]


def _read_together(row_groups: Iterable[ds.RowGroupInfo]) -> Iterator[list[int]]:
    ids: list[int] = []
    rows = 0
    for group in row_groups:
        if rows and rows + group.num_rows > PIECE_ROWS:
            yield ids
            ids, rows = [], 0
        ids.append(group.id)
        rows += group.num_rows
    if rows:
        yield ids


@dataclass(frozen=True)
class Survey:
    """What must be known of every piece before any can be counted."""

    rows: int
    left_out: tuple[LeftOut, ...]
    combinations: pd.Series  # the number of rows with each combination of the attributes' values


def survey(plan: TablePlan, piece: Piece) -> Survey:
    spec, attributes = plan.spec, list(plan.spec.sensitive_attributes)
    needed = {*attributes, *plan.complete, spec.data.target, spec.data.weight, spec.model.score_column}
    rules = {name: rule for name, rule in plan.rules.items() if name in needed}
    rows = piece.read(replace(plan, rules=rules or dict([next(iter(plan.rules.items()))])))
    combinations = pd.Series(dtype=int)
    if attributes:
        combinations = rows.table.groupby(attributes, observed=True, dropna=False, sort=False).size()
    return Survey(len(rows.table), rows.left_out, combinations)


def joined(plan: TablePlan, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each piece lists only the levels that it holds."""
    table = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    for name in table:
        if isinstance(rule := plan.rules[name], LevelRule):
            table[name] = rule.apply(table[name])
    return table
