"""`model.train`: splits the rows, and fits a model on one part."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset
from reportgen.errors import InputError
from reportgen.models import training
from reportgen.models.describing import describe
from reportgen.models.feeding import Feed, Feeder
from reportgen.models.model import Expected, Model
from reportgen.spec import Spec
from reportgen.spec.sources import TrainSpec
from reportgen.wording import count


def train_model(
    spec: Spec, recipe: TrainSpec, rows: Dataset, regression: bool, most_rows: int | None
) -> tuple[Model, Feeder, Dataset, Dataset]:
    """The model, what feeds it, the rows that it was fitted on, and the held-out rows."""
    target = np.full(len(rows.table), np.nan) if rows.target is None else rows.target
    if len(np.unique(target[~np.isnan(target)])) < 2:
        cause = "The target has fewer than two different values, so there is nothing to learn."
        raise InputError(spec.problem(("data", "target"), cause, "Check the column."))
    held_out = training.held_out(spec, recipe, target, regression)
    fitted = np.flatnonzero(~held_out)
    if most_rows and len(fitted) > most_rows:
        fitted = np.random.default_rng(spec.seed).choice(fitted, most_rows, replace=False)
    feeder = Feeder(
        tuple(Feed(name, name, _plain(spec, rows.table[name])) for name in spec.model.inputs or ())
    )
    frame = feeder(rows.table.take(fitted))
    pipeline = training.fit(spec, recipe, frame, target[fitted], rows.weights[fitted], regression)
    kind = recipe.estimator.replace("_", " ").replace(
        "linear", "ridge regression" if regression else "logistic regression"
    )
    model = replace(
        describe(pipeline), description=f"{kind}, trained for this audit on {count(len(fitted), 'row')}"
    )
    return model, feeder, rows.take(fitted), rows.without(~held_out, "Used to train the model")


def _plain(spec: Spec, column: pd.Series) -> Expected:
    if (
        isinstance(column.dtype, pd.CategoricalDtype)
        or spec.feature_options(str(column.name)).kind == "categorical"
    ):
        return Expected("categorical", dtype="text")
    return Expected(dtype="days" if column.dtype.kind == "M" else np.float64)
