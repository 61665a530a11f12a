"""The data and the model, matched and scored."""

from dataclasses import dataclass

import pandas as pd

from reportgen.arrays import Floats
from reportgen.intake.table_plan import TablePlan
from reportgen.models.predictor import Predictor
from reportgen.result.scope import DataRecord, ModelRecord
from reportgen.spec import Spec


@dataclass(frozen=True)
class Inputs:
    spec: Spec  # resolved: each column in one spelling, and the model's inputs, task and output filled in
    table: pd.DataFrame  # the rows to audit, indexed from 0, with columns named as the spec names them
    predictor: Predictor | None  # None with `model.score_column`
    scores: Floats
    target: Floats | None  # 1 for the positive class and 0 for any other, or a number; NaN where missing
    weights: Floats  # positive; all 1 without `data.weight`
    model_threshold: float | None  # the model's own cut on `scores`, if it stores one
    data: DataRecord
    model: ModelRecord
    data_sha256: str
    model_sha256: str | None
    libraries: tuple[str, ...] = ()  # distributions that the model needs, for provenance
    plan: TablePlan | None = None  # how `table` was made, to be applied to further parts of the same data
