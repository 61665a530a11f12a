"""scikit-learn estimators, pipelines and wrappers, and whatever else has their methods."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from reportgen.models.families.boosters import BOOSTERS, library_of
from reportgen.models.families.scikit_inputs import expectations, members
from reportgen.models.model import Model, Unusable, two_columns

_WRAPPERS = (
    ("SearchCV", "chosen by a parameter search"),
    ("Calibrated", "calibrated"),
    ("Threshold", "with its own threshold"),
    ("Pipeline", "in a pipeline"),
)


def describe(estimator: Any) -> Model:
    firsts, lasts = list(_chain(estimator, 0)), list(_chain(estimator, -1))
    _require_fitted(lasts[-1])
    # LightGBM invents names for an array, and then misses them in the arrays that a pipeline hands it.
    warnings.filterwarnings("ignore", message="X does not have valid feature names, but LGBM")
    names, width = _names(firsts), getattr(estimator, "n_features_in_", None) or None
    as_array = names is None and width is not None and library_of(firsts[-1]) != "catboost"
    libraries = {library for part in lasts + members(lasts[-1]) if (library := library_of(part)) in BOOSTERS}
    model = Model(
        _description(lasts),
        partial(_call, getattr(estimator, "predict", estimator), as_array),
        names=names,
        width=width,
        unused=_dropped(firsts[-1]),
        expectations=partial(expectations, estimator),
        output="value" if isinstance(lasts[-1], BaseEstimator) and is_regressor(lasts[-1]) else None,
        estimator=estimator,
        libraries=tuple(sorted(libraries)),
    )
    return _as_classifier(model, lasts, as_array)


def _as_classifier(model: Model, lasts: list[Any], as_array: bool) -> Model:
    estimator = lasts[0]
    cutter = next((part for part in lasts if "ThresholdClassifier" in type(part).__name__), None)
    methods = [name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)]
    if cutter is not None and cutter.response_method != "auto":
        methods = [cutter.response_method]
    classes = getattr(estimator, "classes_", None)
    if classes is not None and not len(classes):  # as CatBoost's regressor has
        return replace(model, output="value")
    if classes is None and methods[:1] != ["predict_proba"]:
        return (
            replace(model, output="score", predict=partial(_call, estimator.decision_function, as_array))
            if methods
            else model
        )
    if classes is not None and np.ndim(classes[0]):
        raise Unusable("This model predicts several targets.", "Audit one at a time, through a `callable`.")
    labels = (0, 1) if classes is None else tuple(np.asarray(classes).tolist())
    probability = methods[:1] == ["predict_proba"]
    method = partial(_call, getattr(estimator, (*methods, "predict")[0]), as_array)

    def predict(frame: pd.DataFrame) -> Any:
        if not methods:  # a hard vote gives only its decision
            return np.asarray(method(frame))[:, None] == np.asarray(labels)
        return two_columns(method(frame), probability)

    return replace(
        model,
        predict=predict,
        output="probability" if probability else "score",
        classes=labels,
        classes_named=classes is not None,
        threshold=None if cutter is None else _threshold(cutter, labels, probability),
    )


def _call(method: Callable[[Any], Any], as_array: bool, frame: pd.DataFrame) -> Any:
    return method(frame.to_numpy() if as_array else frame)


def _threshold(cutter: Any, labels: tuple[Any, ...], probability: bool) -> tuple[float, int]:
    if hasattr(cutter, "best_threshold_"):
        cut, label = cutter.best_threshold_, cutter._curve_scorer._get_pos_label()
    else:
        cut, label = cutter.threshold, cutter.pos_label
    if cut == "auto":
        cut = 0.5 if probability else 0.0
    return float(cut), labels.index(label) if label in labels else 1


def _chain(estimator: Any, end: int) -> Iterator[Any]:
    """The estimator, what it wraps, and so on down to the first (0) or last (-1) step."""
    yield estimator
    if isinstance(estimator, Pipeline):
        steps = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        yield from _chain(steps[end], end)
    elif (inner := members(estimator)) and not hasattr(estimator, "estimators_"):
        yield from _chain(inner[0], end)


def _require_fitted(estimator: Any) -> None:
    if library_of(estimator) in ("sklearn", "lightgbm", "xgboost"):
        try:
            check_is_fitted(estimator)
        except NotFittedError as error:
            cause = f"This {type(estimator).__name__} has not been fitted."
            raise Unusable(cause, "Save the model after `fit`, or use `model.train`.") from error


def _names(firsts: list[Any]) -> tuple[str, ...] | None:
    for part in firsts:
        if library_of(part) in BOOSTERS:
            return BOOSTERS[library_of(part)].names(part)
    stored = next((part.feature_names_in_ for part in firsts if hasattr(part, "feature_names_in_")), None)
    return None if stored is None else tuple(map(str, stored))


def _dropped(first: Any) -> frozenset[str]:
    if not isinstance(first, ColumnTransformer) or not hasattr(first, "feature_names_in_"):
        return frozenset()
    used = {
        position
        for name, step, _ in first.transformers_
        if step != "drop"
        for position in first._transformer_to_input_indices[name]
    }
    return frozenset(name for position, name in enumerate(first.feature_names_in_) if position not in used)


def _description(lasts: list[Any]) -> str:
    kinds = [type(part).__name__ for part in lasts]
    wrappers = [words for kind, words in _WRAPPERS if any(kind in name for name in kinds[:-1])]
    name = kinds[-1]
    if library_of(lasts[-1]) == "sklearn" and not re.search("[A-Z]{2}", name):
        name = "scikit-learn " + re.sub(r"(?<!^)(?=[A-Z])", " ", name).lower()
    name = name.replace("LGBMC", "LightGBM c").replace("LGBMR", "LightGBM r")
    name = name.replace("XGBC", "XGBoost c").replace("XGBRe", "XGBoost re")
    return ", ".join([name, *reversed(wrappers)])
