"""Fitted statsmodels results, from a formula or from arrays."""

import ast
import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen import internals
from reportgen.models.families.family import Family, package_of
from reportgen.models.model import NUMERIC, Expected, Model, Unusable, stored_levels, two_columns


def describe(results: Any) -> Model:
    if not hasattr(results, "params") or not hasattr(results, "model"):
        raise Unusable("This statsmodels model has not been fitted.", "Save what its `fit()` returns.")
    data = results.model.data
    design = getattr(data, "model_spec", None) or getattr(data, "design_info", None)
    model = _from_formula(results, design) if design is not None else _from_arrays(results)
    model = replace(model, description=f"statsmodels {type(results.model).__name__}", skips_incomplete=True)
    return _with_classes(model, results.model)


def _with_classes(model: Model, fitted: Any) -> Model:
    kinds = {kind.__name__ for kind in (*type(fitted).__mro__, type(getattr(fitted, "family", None)))}
    if "MultinomialModel" in kinds:
        return replace(
            model, output="probability", classes=tuple(internals.multinomial_labels(fitted).values())
        )
    if "OrderedModel" in kinds:
        return replace(model, output="probability", classes=tuple(fitted.labels))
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
    columns = list(results.model.data.xnames)
    constant = next((place for place, name in enumerate(columns) if name in ("const", "Intercept")), None)
    names = tuple(str(name) for place, name in enumerate(columns) if place != constant)
    numbered = names == tuple(f"x{number}" for number in range(1, len(names) + 1))
    return Model(
        "",
        partial(_predict_from_array, results, constant),
        names=None if numbered else names,
        width=len(names),
        expectations=lambda preview: [NUMERIC] * preview.width,
    )


def _predict_from_array(results: Any, constant: int | None, frame: pd.DataFrame) -> Any:
    # Not `add_constant`, which adds nothing when a column is constant, as one is in every PDP batch.
    matrix = frame.to_numpy(dtype=float)
    return results.predict(matrix if constant is None else np.insert(matrix, constant, 1.0, axis=1))


def _from_formula(results: Any, design: Any) -> Model:
    trained_on = getattr(results.model.data, "frame", None)
    expected: dict[str, Expected] = {}
    for code, levels, is_numeric in _factors(design):
        tree = ast.parse(re.sub(r"`([^`]*)`", r"Q('\1')", code.strip()), mode="eval").body
        for name in _variables(tree):
            if trained_on is None or name in trained_on:
                expected.setdefault(name, Expected())
        if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "C":
            tree = tree.args[0]
        if (plain := _plain_variable(tree)) and (levels or (is_numeric and expected[plain].kind is None)):
            expected[plain] = stored_levels(levels) if levels else NUMERIC
    return Model("", results.predict, names=tuple(expected), expectations=lambda _: list(expected.values()))


def _factors(design: Any) -> list[tuple[str, Any, bool]]:
    """Each factor's code, its levels and whether it is numeric, from patsy or from formulaic."""
    if hasattr(design, "factor_infos"):
        factors = dict.fromkeys(factor for term in design.terms for factor in term.factors)
        infos = [design.factor_infos[factor] for factor in factors]
        return [(info.factor.code, info.categories, info.type == "numerical") for info in infos]
    codes = dict.fromkeys(
        factor.expr for term in design.terms for factor in term.factors if factor.expr != "1"
    )
    levels = {code: design.encoder_state.get(code, (None, {}))[1].get("categories") for code in codes}
    return [(code if "(" in code else f"Q({code!r})", levels[code], not levels[code]) for code in codes]


def _plain_variable(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "Q":
        return str(ast.literal_eval(node.args[0]))
    return node.id if isinstance(node, ast.Name) else None


def _variables(node: ast.AST) -> list[str]:
    if name := _plain_variable(node):
        return [] if name in ("np", "pd", "Sum", "Treatment", "Helmert", "Poly", "Diff") else [name]
    called = node.func if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None
    return [name for child in ast.iter_child_nodes(node) if child is not called for name in _variables(child)]


STATSMODELS = Family(
    "statsmodels",
    "statsmodels",
    lambda model: package_of(model) == "statsmodels",
    describe,
    requires=("patsy",),
)
