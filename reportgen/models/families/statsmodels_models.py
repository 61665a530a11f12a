"""Fitted statsmodels results, from a formula or from arrays."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import internals
from reportgen.models.families.family import Family, package_of
from reportgen.models.families.statsmodels_formulas import formula_inputs
from reportgen.models.families.statsmodels_offsets import Offset, offsets_of
from reportgen.models.model import NUMERIC, Model, Unusable, two_columns

_TRIAL_ROWS = 50
_GROUP_EFFECTS = "The effects that this mixed model fitted for each group are left out, as in its `predict`."


def describe(results: Any) -> Model:
    if not hasattr(results, "params") or not hasattr(results, "model"):
        raise Unusable("This statsmodels model has not been fitted.", "Save what its `fit()` returns.")
    data = results.model.data
    design = getattr(data, "model_spec", None) or getattr(data, "design_info", None)
    model = _from_arrays(results) if design is None else _from_formula(results, design)
    model = replace(
        model,
        description=f"statsmodels {type(results.model).__name__}",
        skips_incomplete=True,
        caveats=(_GROUP_EFFECTS,) if hasattr(results, "cov_re") else (),
    )
    return _with_classes(model, results.model)


def _with_classes(model: Model, fitted: Any) -> Model:
    kinds = {kind.__name__ for kind in (*type(fitted).__mro__, type(getattr(fitted, "family", None)))}
    if "MultinomialModel" in kinds:
        return replace(
            model, output="probability", classes=tuple(internals.multinomial_labels(fitted).values())
        )
    if "OrderedModel" in kinds:
        return replace(model, output="probability", classes=tuple(np.asarray(fitted.labels).tolist()))
    if not kinds & {"BinaryModel", "Binomial"}:
        return replace(model, output="value")
    # With a text outcome, a binomial GLM predicts the first label, not the second.
    labels = [re.search(r"\[(.*)\]$", name) for name in np.atleast_1d(fitted.endog_names)]
    classes = tuple(label[1] for label in reversed(labels) if label)
    return replace(
        model,
        predict=lambda frame: two_columns(model.predict(frame)),
        output="probability",
        classes=classes if len(classes) == 2 else (0, 1),
        classes_named=len(classes) == 2,
    )


def _from_arrays(results: Any) -> Model:
    fitted = results.model
    # The list of names also has the other parameters, such as an ordered model's cut points.
    columns = [name for name in fitted.data.xnames if not str(name).startswith("inflate_")]
    extra = len(fitted.labels) - 1 if hasattr(fitted, "k_levels") else int(columns[-1] == "alpha")
    columns = columns[: len(columns) - extra if fitted.exog is None else fitted.exog.shape[1]]
    constant = next((place for place, name in enumerate(columns) if name in ("const", "Intercept")), None)
    names = tuple(str(name) for place, name in enumerate(columns) if place != constant)
    numbered = names == tuple(f"x{number}" for number in range(1, len(names) + 1))
    predict = partial(_predict_from_array, results, offsets_of(fitted, None), constant)
    if fitted.exog is not None:
        inputs = np.delete(fitted.exog[:_TRIAL_ROWS], [] if constant is None else constant, axis=1)
        _require_fitted_values(results, predict, pd.DataFrame(inputs))
    return Model(
        "",
        predict,
        names=None if numbered else names,
        width=len(names),
        expectations=lambda preview: [NUMERIC] * preview.width,
    )


def _predict_from_array(
    results: Any, offsets: list[Offset], constant: int | None, frame: pd.DataFrame
) -> Any:
    # Not `add_constant`, which adds nothing when a column is constant, as one is in every PDP batch.
    matrix = frame.to_numpy(dtype=float)
    return _predict(
        results, offsets, matrix if constant is None else np.insert(matrix, constant, 1.0, axis=1)
    )


def _from_formula(results: Any, design: Any) -> Model:
    fitted = results.model
    training = pd.DataFrame(fitted.data.frame)
    labels = fitted.data.row_labels  # of the rows that were complete
    if labels is not None and training.index.is_unique and labels.isin(training.index).all():
        training = training.loc[labels]
    offsets = offsets_of(fitted, training)
    expected = formula_inputs(design, training.columns)
    expected |= {term.column: NUMERIC for term in offsets if term.column and term.column not in expected}
    predict = partial(_predict, results, offsets)
    trial = training[list(expected)].head(_TRIAL_ROWS).reset_index(drop=True)
    if fitted.exog is not None and len(fitted.exog) == len(training):
        _require_fitted_values(results, predict, trial)
    return Model(
        "",
        predict,
        names=tuple(expected),
        expectations=lambda _: list(expected.values()),
        fills_missing=frozenset(
            name for name, entry in expected.items() if entry.kind is None and _fills(predict, trial, name)
        ),
    )


def _predict(results: Any, offsets: list[Offset], frame: Any) -> Any:
    offset = {"offset": sum(term.values(frame) for term in offsets)} if offsets else {}
    return np.asarray(results.predict(frame, **offset))


def _require_fitted_values(results: Any, predict: Callable[[pd.DataFrame], Any], first: pd.DataFrame) -> None:
    """Some models need more than their inputs, such as a second formula, and `predict` does not say so."""
    fix = "Audit it through a `callable` that gives `predict` all that it needs."
    try:
        own, ours = np.asarray(results.predict(), dtype=float), np.asarray(predict(first), dtype=float)
    except Exception as error:
        raise Unusable(
            f"This statsmodels model cannot predict from its inputs alone ({error}).", fix
        ) from error
    if not np.allclose(own[: len(first)], ours, rtol=1e-5):
        raise Unusable("This statsmodels model does not give its fitted values from its inputs alone.", fix)


def _fills(predict: Callable[[pd.DataFrame], Any], trial: pd.DataFrame, name: str) -> bool:
    """Whether the formula makes up for a missing value, as `income.fillna(0)` does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            output = predict(trial.assign(**{name: trial[name].mask(trial.index == 0)}))
    except Exception:
        return False
    return bool(np.isfinite(output[0]).all())


STATSMODELS = Family(
    "statsmodels",
    "statsmodels",
    lambda model: package_of(model) == "statsmodels",
    describe,
    requires=("patsy",),
)
