"""LightGBM boosters and their scikit-learn wrappers."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.models.families.family import Family, derives_from
from reportgen.models.families.lightgbm_levels import expectations
from reportgen.models.families.refitting import Refitting, Settings, smaller
from reportgen.models.model import Model, Unusable, two_columns
from reportgen.models.trees import Tree, TreeModel, category_codes, dense, set_bits, single_precision

_BINARY = ("binary", "cross_entropy")
_RANKING = ("lambdarank", "rank_xendcg")
_ZERO = float(np.float32(1e-35))  # LightGBM takes anything smaller for zero


def load(path: Path) -> Any:
    import lightgbm

    text = path.read_text(encoding="utf-8")  # also undoes Windows line ends, which LightGBM cannot read
    # LightGBM aborts the process on a file that stops short.
    if "end of trees" not in text or ("\nparameters:" in text and "end of parameters" not in text):
        raise Unusable("This LightGBM file is incomplete.", "Save or copy it again.")
    return lightgbm.Booster(model_str=text)


def describe(booster: Any) -> Model:
    header = booster.dump_model(num_iteration=1)
    objective = header.get("objective", "custom").split()[0]
    model = Model(
        "LightGBM booster",
        booster.predict,
        names=names(booster),
        width=booster.num_feature(),
        expectations=partial(expectations, booster),
        output="score" if objective in (*_RANKING, "custom") else "value",
        estimator=booster,
    )
    if objective not in _BINARY and header["num_class"] <= 1:
        return model
    return replace(
        model,
        predict=lambda frame: two_columns(booster.predict(frame)),
        output="score" if objective == "custom" else "probability",
        classes=tuple(range(max(2, header["num_class"]))),
        classes_named=False,
    )


def names(estimator: Any) -> tuple[str, ...] | None:
    stored = tuple(getattr(estimator, "booster_", estimator).feature_name())
    return None if stored == tuple(f"Column_{position}" for position in range(len(stored))) else stored


def read_trees(estimator: Any, class_index: int | None) -> TreeModel | None:
    booster = getattr(estimator, "booster_", estimator)
    # The text form stops at the best iteration, as predict does, and is far quicker to get than the JSON.
    header, *texts = booster.model_to_string().partition("end of trees")[0].split("\nTree=")
    fields = [dict(line.split("=", 1) for line in text.splitlines() if "=" in line) for text in texts]
    if any(tree.get("is_linear") == "1" for tree in fields):
        return None
    margin_count = booster.num_model_per_iteration()
    trees, zero_is_missing = [], np.zeros(booster.num_feature(), dtype=bool)
    for position, text in enumerate(fields):
        tree, zero_columns = _tree(text, position % margin_count)
        trees.append(tree)
        zero_is_missing[zero_columns] = True

    def numbers(values: Any) -> Floats:
        whole = isinstance(values, np.ndarray) and values.dtype.kind in "iu"
        matrix = (
            single_precision(values) if whole else dense(category_codes(values, booster.pandas_categorical))
        )
        return np.where(np.abs(matrix) <= _ZERO, np.where(zero_is_missing, np.nan, 0), matrix)

    divisor = len(trees) // margin_count if "\naverage_output" in header else 1
    return TreeModel(trees, numbers, np.zeros(margin_count), step_cost=15, divisor=divisor)


def _tree(text: dict[str, str], margin: int) -> tuple[Tree, Ints]:
    """The tree, and the columns in which it takes zero for missing."""

    def read(key: str, dtype: Any = np.int64) -> np.ndarray:
        return np.array(text.get(key, "").split(), dtype=dtype)

    column, threshold, kind = read("split_feature"), read("threshold", float), read("decision_type")
    value, by_category, missing_kind = read("leaf_value", float), kind & 1 > 0, kind >> 2 & 3
    # A node that saw no missing value in training takes one for zero.
    missing_right = by_category | np.where(missing_kind == 0, threshold < 0, kind & 2 == 0)
    bounds, words = read("cat_boundaries"), read("cat_threshold")
    categories = {
        int(node): set_bits(words[bounds[int(threshold[node])] : bounds[int(threshold[node]) + 1]])
        for node in np.flatnonzero(by_category)
    }
    # Leaves are numbered apart, as -1, -2 and so on. Here they follow the inner nodes.
    left, right = (
        np.where(side < 0, len(kind) + ~side, side) for side in map(read, ("left_child", "right_child"))
    )

    def padded(inner: np.ndarray) -> np.ndarray:
        return np.concatenate([inner, np.full(len(value), -1)])

    splits = padded(column), padded(threshold), padded(missing_right)
    values = np.concatenate([np.zeros(len(kind)), value])
    tree = Tree(padded(left), padded(right), *splits, values, categories, margin)
    return tree, column[(missing_kind == 1) & ~by_category]


def _as_fitted(estimator: Any) -> Settings:
    """Early stopping needs rows that were not saved, so the number of trees that it found is kept."""
    stopping = {name: 0 for name in estimator.get_params() if name.startswith("early_stopping")}
    best = hasattr(estimator, "booster_") and estimator.best_iteration_
    return {"n_jobs": 1, "verbose": -1} | stopping | ({"n_estimators": best} if best else {})


LIGHTGBM = Family(
    "LightGBM",
    "lightgbm",
    matches=lambda model: derives_from("lightgbm", model) and not hasattr(model, "fit"),
    describe=describe,
    matches_file=lambda suffix, head: suffix == ".txt" or head.split()[:1] == [b"tree"],
    load=load,
    trees=read_trees,
    refitting=Refitting(
        _as_fitted,
        lambda estimator: smaller("num_leaves", estimator.num_leaves, least=2),
        lambda estimator, directions: {"monotone_constraints": list(directions)},
    ),
    underscores_names=True,
    names=names,
    expectations=expectations,
    descriptions={f"LGBM{job}": f"LightGBM {job.lower()}" for job in ("Classifier", "Regressor", "Ranker")},
    # It invents names for an array, and then misses them in the arrays that a pipeline hands it.
    harmless_warnings=("X does not have valid feature names, but LGBM",),
)
