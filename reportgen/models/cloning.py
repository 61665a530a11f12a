"""Fits a clone of a saved estimator or pipeline."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from reportgen.arrays import Floats
from reportgen.models.families import FAMILIES
from reportgen.models.families.family import family_of
from reportgen.models.families.refitting import Refitting, Settings
from reportgen.models.model import Model, Unusable

# An input's value in each training row, and 1 or -1 for the way that the output must move as it rises.
Trend = tuple[Floats, int]

FITTING_FUNCTION = (
    "Name a function in `refit.callable` that takes `(X, y, sample_weight)` and returns a fitted model."
)
_WRAPPERS = ("CalibratedClassifierCV", "ThresholdClassifier")
_TRACED_ROWS = 1000
_NO_ADVICE = Refitting(lambda estimator: {}, lambda estimator: [], lambda estimator, directions: {})


class Cloner:
    """Holds an unfitted copy of the model. A parameter search is not repeated: its winner is kept."""

    def __init__(self, model: Model) -> None:
        if not (hasattr(model.estimator, "fit") and hasattr(model.estimator, "get_params")):
            raise Unusable(f"A {model.description} does not say how it was fitted.", FITTING_FUNCTION)
        fitted = _without_search(model.estimator)
        if any(map(_is_frozen, _layers(fitted))):
            raise Unusable("The model wraps one that was fitted beforehand.", FITTING_FUNCTION)
        learner = _layers(fitted)[-1]
        family = family_of(learner, FAMILIES)
        self._refitting = (family and family.refitting) or _NO_ADVICE
        try:
            self._template = clone(fitted)
        except (TypeError, RuntimeError, AttributeError) as error:
            raise Unusable(f"The model cannot be cloned ({error}).", FITTING_FUNCTION) from error
        self._base = self._refitting.base(learner)
        self._takes_array = model.names is None
        self.simpler = self._refitting.simpler(learner)
        self.can_be_monotone = bool(self._refitting.monotone(learner, [0]))
        self.takes_weights = _weight_parameter(fitted) is not None

    def fit(
        self,
        frame: pd.DataFrame,
        labels: np.ndarray,
        weights: Floats | None,
        seed: int,
        settings: Settings,
        trends: Sequence[Trend],
    ) -> Any:
        estimator = clone(self._template)
        estimator.set_params(**_repeatable(estimator.get_params(), seed, len(frame)))
        inputs = frame.to_numpy() if self._takes_array else frame
        learner = _layers(estimator)[-1]
        learner.set_params(**self._base | settings)
        if trends:
            directions = _directions(_as_learner_sees(estimator, inputs, labels), trends)
            learner.set_params(**self._refitting.monotone(learner, directions))
        weighted = {} if weights is None else {str(_weight_parameter(estimator)): weights}
        estimator.fit(inputs, labels, **weighted)
        return estimator


def _without_search(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        *front, (name, last) = estimator.steps
        estimator = copy.copy(estimator)
        estimator.steps = [*front, (name, _without_search(last))]
    return _without_search(estimator.best_estimator_) if hasattr(estimator, "best_estimator_") else estimator


def _layers(estimator: Any) -> list[Any]:
    """The estimator, what it wraps, and so on down to the one that learns."""
    if isinstance(estimator, Pipeline):
        return [estimator, *_layers(estimator.steps[-1][1])]
    wraps = any(name in type(estimator).__name__ for name in _WRAPPERS) and estimator.estimator is not None
    return [estimator, *_layers(estimator.estimator)] if wraps else [estimator]


def _is_frozen(estimator: Any) -> bool:
    """A clone of such a model would learn nothing from new rows."""
    return type(estimator).__name__ == "FrozenEstimator" or getattr(estimator, "cv", None) == "prefit"


def _weight_parameter(estimator: Any) -> str | None:
    """None where weights might not reach the learner, as behind a wrapper or a step that resamples."""
    *outer, learner = _layers(estimator)
    if not all(type(layer) is Pipeline for layer in outer) or not has_fit_parameter(learner, "sample_weight"):
        return None
    return "__".join([*(layer.steps[-1][0] for layer in outer), "sample_weight"])


def _repeatable(parameters: Settings, seed: int, rows: int) -> Settings:
    """Threads add up in an order that varies, so each fit gets one core."""
    changes: Settings = {}
    for name, value in parameters.items():
        match name.rpartition("__")[2]:
            case "random_state":
                changes[name] = seed
            case "n_jobs" if value is not None:
                changes[name] = 1
            case "max_samples" if isinstance(value, int):
                changes[name] = min(value, rows)
    return changes


def _as_learner_sees(estimator: Any, inputs: Any, labels: np.ndarray) -> pd.DataFrame:
    """The first rows, after the steps in front of the learner."""
    for layer in _layers(estimator):
        if isinstance(layer, Pipeline) and len(layer) > 1:
            inputs = clone(layer[:-1]).fit_transform(inputs.copy(), labels)
    head = inputs[:_TRACED_ROWS]
    return pd.DataFrame(head.toarray() if sparse.issparse(head) else head).infer_objects()


def _directions(columns: pd.DataFrame, trends: Sequence[Trend]) -> list[int]:
    """A column that keeps or reverses an input's order, as scaling does, takes on that input's trend."""
    directions = []
    for _, column in columns.items():
        direction = 0
        for values, trend in trends if column.dtype.kind in "iuf" else ():
            agreement = column.reset_index(drop=True).corr(pd.Series(values[: len(column)]), "spearman")
            if abs(agreement) > 0.999:
                direction = trend * round(agreement)
        directions.append(direction)
    if not any(directions):
        raise ValueError("no input reaches the estimator in a form that can be constrained")
    return directions
