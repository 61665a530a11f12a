"""What a worker does with one piece: score it, count it, and pick its rows for the working sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.data.groups import GroupScheme
from reportgen.data.sampling import floor_chances, generator
from reportgen.intake.matching.table_plan import TablePlan, numbers_in
from reportgen.intake.model_validation import check_recorded
from reportgen.intake.partitioned.binned_tally import Bins, count_cells
from reportgen.intake.partitioned.pieces import Piece
from reportgen.models.predictor import Predictor
from reportgen.result.scope import ModelRecord

# Which tickets win is settled only when all are in, so each piece offers rather more than its share.
_SPARE = 1.5


@dataclass(frozen=True)
class Orders:
    """The same for every piece."""

    plan: TablePlan
    model: ModelRecord
    scheme: GroupScheme
    bins: Bins
    group_rows: dict[str, Ints]  # by attribute, as `floor_chances` takes them
    row_count: int
    sample_size: int


@dataclass(frozen=True)
class Scored:
    cells: pd.DataFrame
    candidates: pd.DataFrame  # rows that may be in the working sample
    draw: pd.DataFrame  # for each of them: its score, its ticket and the chance that its groups need
    recorded: int  # rows whose recorded score was reproduced


def score_piece(predictor: Predictor | None, orders: Orders, task: tuple[Piece, int]) -> Scored:
    """`task` has the number of rows before the piece, which gives each row the ticket it has in one file."""
    (piece, rows_before), spec = task, orders.plan.spec
    rows = piece.read(orders.plan)
    table, codes = rows.table, orders.scheme.codes(rows.table)
    scores = predictor(table) if predictor else numbers_in(table[spec.model.score_column])
    recorded = int(table[spec.data.recorded_scores].count()) if spec.data.recorded_scores else 0
    if recorded:
        check_recorded(spec, table, scores, orders.model.output == "probability")
    classes = orders.model.task == "classification"
    cells = count_cells(scores, rows.weights, rows.target, codes, orders.bins, classes)

    stream = generator(spec.seed + 1, "sample")
    stream.bit_generator.advance(rows_before)  # type: ignore[attr-defined]
    tickets, strata = stream.random(len(table)), [codes[name] for name in orders.group_rows]
    wanted = floor_chances(len(table), strata, list(orders.group_rows.values()), orders.sample_size)
    offered = np.flatnonzero(tickets < np.maximum(wanted, _SPARE * orders.sample_size / orders.row_count))
    draw = pd.DataFrame({"score": scores, "ticket": tickets, "wanted": wanted}).take(offered)
    return Scored(cells, table.take(offered), draw, recorded)
