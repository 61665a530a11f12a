"""XGBoost boosters and their scikit-learn wrappers."""

import json
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit, softmax

from reportgen.arrays import Floats
from reportgen.data.labels import label_text, quoted
from reportgen.models.families.family import Family, derives_from
from reportgen.models.families.refitting import Refitting, Settings, smaller
from reportgen.models.model import NUMERIC, DataPreview, Expected, Model, Unusable, category_of, two_columns
from reportgen.models.trees import Tree, TreeModel, category_codes, single_precision

# By XGBoost's number for each. It refuses whole-number levels of another type than in training.
_LEVEL_TYPES = dict(enumerate(["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"], 9))

_USUAL_DEPTH = 6


def load(path: Path) -> Any:
    import xgboost

    return xgboost.Booster(model_file=bytearray(path.read_bytes()))  # by content, whatever the extension


def describe(booster: Any) -> Model:
    learner = json.loads(booster.save_config())["learner"]
    objective, classes = learner["objective"]["name"], int(learner["learner_model_param"]["num_class"])
    is_classifier = objective.startswith(("binary:", "multi:"))
    output: Any = "probability" if is_classifier and objective != "binary:hinge" else "score"
    if not is_classifier and not objective.startswith("rank:"):
        output = None if objective == "reg:logistic" else "value"
    # A wrapper always stops at the best round. `Booster.predict` does so only when it is told to.
    from_wrapper, left_out = booster.attr("scikit_learn") is not None, notes(booster)
    doubt = "`Booster.predict` uses them all by default: if yours does, save it without `best_iteration`."
    return Model(
        "XGBoost booster",
        partial(_predict, booster, objective, _rounds_used(booster)),
        names=names(booster),
        width=booster.num_features(),
        expectations=partial(expectations, booster),
        output=output,
        classes=tuple(range(max(2, classes))) if output == "probability" else None,
        classes_named=False,
        forgets_missing_code=True,
        notes=left_out if from_wrapper else (),
        caveats=() if from_wrapper else tuple(f"{note} {doubt}" for note in left_out),
        estimator=booster,
    )


def _rounds_used(booster: Any) -> int:
    """After early stopping, the model still holds the trees past its best round. 0 stands for all."""
    best = booster.attr("best_iteration")
    is_linear = json.loads(booster.save_config())["learner"]["gradient_booster"]["name"] == "gblinear"
    return 0 if best is None or is_linear else int(best) + 1


def notes(estimator: Any) -> tuple[str, ...]:
    booster = _booster(estimator)
    used, stored = _rounds_used(booster), booster.num_boosted_rounds()
    note = f"Only the first {used:,} of the model's {stored:,} boosting rounds were used, up to its best one."
    return (note,) if 0 < used < stored else ()


def _predict(booster: Any, objective: str, rounds: int, frame: pd.DataFrame) -> Any:
    import xgboost

    output = booster.predict(
        xgboost.DMatrix(frame, enable_categorical=True),
        iteration_range=(0, rounds),
        output_margin=objective == "multi:softmax",
    )
    if objective == "multi:softmax":
        return softmax(output, axis=1)
    if objective in ("binary:logistic", "binary:logitraw"):
        return two_columns(expit(output) if objective == "binary:logitraw" else output)
    return output


def _booster(estimator: Any) -> Any:
    return estimator.get_booster() if hasattr(estimator, "get_booster") else estimator


def names(estimator: Any) -> tuple[str, ...] | None:
    return tuple(_booster(estimator).feature_names or ()) or None


def expectations(estimator: Any, preview: DataPreview) -> list[Expected]:
    booster = _booster(estimator)
    types = booster.feature_types or []
    expected = [NUMERIC] * booster.num_features()
    if "c" not in types:
        return expected
    # `get_categories` raises on levels that are not ASCII, so they are read from the saved form.
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    model = trees.get("gbtree", trees).get("model", {})
    stored = model.get("cats", {}).get("enc")
    for position in (position for position, kind in enumerate(types) if kind == "c"):
        if not booster.feature_names:
            expected[position] = Expected("categorical", dtype=float)  # codes in an array
            continue
        name = booster.feature_names[position]
        levels = _levels(stored[position], preview, position) if stored else preview.declared(position)
        if not levels or (not stored and len(levels) <= _highest_code(model, position)):
            raise Unusable(
                f"This XGBoost model does not store all the levels of {name!r}, and needs their exact order.",
                f"List them as the training data's category did, in `features: {{{name}: {{order: […]}}}}`.",
            )
        if stored:
            expected[position] = category_of(levels, _LEVEL_TYPES.get(stored[position].get("type")))
        else:
            caveat = (
                f"This XGBoost model stores no levels for {name!r}. "
                f"Their order in training was assumed to be {quoted(levels)}."
            )
            expected[position] = replace(category_of(levels), caveat=caveat)
    return expected


def _highest_code(model: dict[str, Any], position: int) -> int:
    """Of the levels that any tree singles out in this column."""
    trees = (_tree(tree, 0) for tree in model.get("trees", ()))
    splits = (codes for t in trees for node, codes in t.categories.items() if t.column[node] == position)
    return int(max((codes.max(initial=-1) for codes in splits), default=-1))


def _levels(stored: dict[str, Any], preview: DataPreview, position: int) -> list[Any]:
    """XGBoost counts characters but cuts bytes, so a list that is not all ASCII loses its end."""
    if "offsets" not in stored:
        return list(stored["values"])
    kept, offsets = bytes(value % 256 for value in stored["values"]), stored["offsets"]
    text = kept.decode(errors="ignore")
    whole = [text[start:end] for start, end in pairwise(offsets) if end <= len(text)]
    lengths = [end - start for start, end in pairwise(offsets)]
    if len(whole) == len(lengths):
        return whole
    rest = sorted({label_text(value) for value in preview.values(position)} - set(whole))
    guesses = [preview.declared(position)]
    if len(lengths) - len(whole) == 1:
        guesses += [[*whole, level] for level in rest]
    elif whole + rest == sorted(whole + rest):
        guesses.append(whole + rest)
    for levels in guesses:
        texts = [label_text(level) for level in levels]
        if [len(level) for level in texts] == lengths and "".join(texts).encode().startswith(kept):
            return texts
    return []


def read_trees(estimator: Any, class_index: int | None) -> TreeModel | None:
    booster, missing = _booster(estimator), getattr(estimator, "missing", np.nan)
    if rounds := _rounds_used(booster):
        booster = booster[:rounds]
    # The names of levels are not always valid UTF-8, and are not needed.
    learner = json.loads(booster.save_raw("json").decode(errors="replace"), strict=False)["learner"]
    if learner["gradient_booster"]["name"] != "gbtree":
        return None
    model, settings = learner["gradient_booster"]["model"], learner["learner_model_param"]
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in model["trees"]):
        return None
    base = np.array(json.loads(settings["base_score"]), dtype=np.float32).astype(float)
    objective = learner["objective"]["name"].partition(":")[2]
    link = {"logistic": logit, "poisson": np.log, "gamma": np.log, "tweedie": np.log}.get(objective, np.array)
    offsets = link(base) + np.zeros(max(int(settings["num_class"]), 1))

    def numbers(values: Any) -> Floats:
        matrix = single_precision(category_codes(values))
        if sparse.issparse(values):  # what is not stored is missing, not zero
            absent = np.ones(matrix.shape, dtype=bool)
            absent[values.tocoo().row, values.tocoo().col] = False
            matrix[absent] = np.nan
        return np.where(matrix == np.float32(missing), np.nan, matrix)

    trees = [_tree(tree, margin) for tree, margin in zip(model["trees"], model["tree_info"], strict=True)]
    # XGBoost adds its leaves in single precision, so its own rounding grows with the number of trees.
    return TreeModel(trees, numbers, offsets, step_cost=7, listed_go_right=True, tolerance=5e-6)


def _tree(tree: dict[str, Any], margin: int) -> Tree:
    conditions = np.array(tree["split_conditions"], dtype=np.float32)  # at a leaf, its value
    lists = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    return Tree(
        left=np.array(tree["left_children"]),
        right=np.array(tree["right_children"]),
        column=np.array(tree["split_indices"]),
        threshold=np.nextafter(conditions.astype(float), -np.inf),  # a tie goes right
        missing_right=np.array(tree["default_left"]) == 0,
        value=conditions.astype(float),
        categories={
            node: np.array(tree["categories"][at : at + size], dtype=int) for node, at, size in lists
        },
        margin=margin,
    )


def _as_fitted(estimator: Any) -> Settings:
    """Early stopping needs rows that were not saved, so the number of trees that it found is kept."""
    best = getattr(estimator, "best_iteration", None)
    trees = {} if best is None else {"n_estimators": best + 1}
    return {"n_jobs": 1, "early_stopping_rounds": None, "callbacks": None} | trees


XGBOOST = Family(
    "XGBoost",
    "xgboost",
    matches=lambda model: derives_from("xgboost", model) and not hasattr(model, "fit"),
    describe=describe,
    matches_file=lambda suffix, head: suffix in (".json", ".ubj") or head.startswith((b"{", b"binf")),
    load=load,
    trees=read_trees,
    refitting=Refitting(
        _as_fitted,
        lambda estimator: smaller("max_depth", estimator.max_depth or _USUAL_DEPTH),
        lambda estimator, directions: {"monotone_constraints": tuple(directions)},
    ),
    fails_on_empty_category=True,
    names=names,
    expectations=expectations,
    notes=notes,
    descriptions={"XGBClassifier": "XGBoost classifier", "XGBRegressor": "XGBoost regressor"},
)
