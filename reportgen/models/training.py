"""`model.train`: an ordinary scikit-learn pipeline, fitted on one part of the rows."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn import ensemble, linear_model
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from reportgen.arrays import Floats, Mask
from reportgen.errors import InputError, suggest
from reportgen.spec import Spec
from reportgen.spec.sources import TrainSpec

# Leaves of a few rows memorize them, and the jagged curves that follow raise false flags.
_FOREST = {"n_estimators": 100, "min_samples_leaf": 10, "max_features": 0.3}
_BOOSTING = {"max_iter": 150, "learning_rate": 0.05, "max_depth": 5, "l2_regularization": 1.0}
# For each recipe: the classifier and its settings, then the regressor and its settings.
_RECIPES: dict[str, tuple[tuple[type, dict[str, Any]], ...]] = {
    "random_forest": ((ensemble.RandomForestClassifier, _FOREST), (ensemble.RandomForestRegressor, _FOREST)),
    "gradient_boosting": (
        (ensemble.HistGradientBoostingClassifier, _BOOSTING),
        (ensemble.HistGradientBoostingRegressor, _BOOSTING),
    ),
    "linear": ((linear_model.LogisticRegression, {"max_iter": 1000}), (linear_model.Ridge, {})),
}
_ROWS_PER_TREE = 20_000
_MOST_ENCODED_LEVELS = 100  # rarer levels share one column


def held_out(spec: Spec, recipe: TrainSpec, target: Floats, regression: bool) -> Mask:
    """The rows to audit. Rows without a target cannot be fitted on, so they are among them."""
    known = np.flatnonzero(~np.isnan(target))
    try:
        fitted, _ = train_test_split(
            known,
            test_size=recipe.test_share,
            random_state=spec.seed,
            stratify=None if regression else target[known],
        )
    except ValueError as error:
        cause = f"The {len(known):,} rows with a target cannot be split for training ({error})"
        raise InputError(spec.problem(("model", "train"), cause, "Use more rows.")) from error
    return ~np.isin(np.arange(len(target)), fitted)


def fit(
    spec: Spec, recipe: TrainSpec, frame: pd.DataFrame, target: Floats, weights: Floats, regression: bool
) -> Pipeline:
    """`frame` holds floats for quantities and text for levels."""
    estimator = _estimator(spec, recipe, regression, len(frame))
    numeric = [name for name in frame if types.is_float_dtype(frame[name])]
    levels = [name for name in frame if name not in numeric]
    scaling = [StandardScaler()] if recipe.estimator == "linear" else []
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=_MOST_ENCODED_LEVELS)
    medians, modes = (
        SimpleImputer(strategy=strategy, keep_empty_features=True) for strategy in ("median", "most_frequent")
    )
    columns = ColumnTransformer(
        [
            ("numbers", make_pipeline(medians, *scaling), numeric),
            ("levels", make_pipeline(modes, one_hot), levels),
        ]
    )
    pipeline = Pipeline([("columns", columns), ("model", estimator)])
    # Scaled to a mean of 1, so that the size of survey weights does not undo the penalty.
    weighted = {"model__sample_weight": weights / weights.mean()} if spec.data.weight else {}
    try:
        pipeline.fit(frame, target if regression else target.astype(int), **weighted)
    except (ValueError, TypeError) as error:
        cause = f"Training failed: {error}"
        raise InputError(spec.problem(("model", "train", "params"), cause)) from error
    if recipe.estimator == "random_forest":
        estimator.set_params(n_jobs=None)  # threads add the trees up in an order that varies
    return pipeline


def _estimator(spec: Spec, recipe: TrainSpec, regression: bool, rows: int) -> Any:
    kind, settings = _RECIPES[recipe.estimator][regression]
    estimator = kind(random_state=spec.seed, **settings)
    if recipe.estimator == "random_forest":
        capped = rows > _ROWS_PER_TREE and recipe.params.get("bootstrap", True)
        estimator.set_params(n_jobs=spec.execution.jobs or -1, max_samples=_ROWS_PER_TREE if capped else None)
    known = estimator.get_params()
    if unknown := [name for name in recipe.params if name not in known]:
        raise InputError(
            *(
                spec.problem(
                    ("model", "train", "params", name),
                    f"{kind.__name__} has no parameter {name!r}.",
                    suggest(name, known),
                )
                for name in unknown
            )
        )
    return estimator.set_params(**recipe.params)
