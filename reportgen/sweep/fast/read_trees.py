"""Each library's trees, with its own rules for rounding, ties, missing values and categories."""

import json
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from reportgen.arrays import Floats, Ints
from reportgen.sweep.fast.ensemble import Tree, TreeModel
from reportgen.sweep.fast.pipelines import dense, stock_name

_MOST_NODES = 20_000_000  # the layout takes about 40 bytes for each
_LIGHTGBM_ZERO = float(np.float32(1e-35))


def read_trees(estimator: Any, class_index: int | None) -> TreeModel | None:
    """None for anything but a sum of trees with one number in each leaf."""
    if name := stock_name(estimator, "lightgbm"):
        return _lightgbm(estimator if name == "Booster" else estimator.booster_)
    if name := stock_name(estimator, "xgboost"):
        if name == "Booster":
            return _xgboost(estimator, np.nan)
        return _xgboost(estimator.get_booster(), estimator.missing)
    match stock_name(estimator).removesuffix("Classifier").removesuffix("Regressor"):
        case "RandomForest" | "ExtraTrees":
            return _forest(estimator.estimators_, class_index)
        case "DecisionTree" | "ExtraTree":
            return _forest([estimator], class_index)
        case "GradientBoosting" if estimator.init in (None, "zero"):
            return _gradient_boosting(estimator)
        case "HistGradientBoosting":
            return _histogram_boosting(estimator)
    return None


def _coded(values: Any, stored_levels: list[Any] | None = None) -> Any:
    """Category columns as their codes: among the model's own levels, if it stores them."""
    if not isinstance(values, pd.DataFrame):
        return values
    coded = values.copy(deep=False)
    for position, (name, column) in enumerate(values.select_dtypes("category").items()):
        codes = (column.cat.set_categories(stored_levels[position]) if stored_levels else column).cat.codes
        coded[name] = np.where(codes < 0, np.nan, codes)
    return coded


def _single_precision(values: Any) -> Floats:
    return dense(values, np.float32).astype(float)


def _set_bits(words: Any) -> Ints:
    return np.flatnonzero(np.unpackbits(np.array(words, dtype="<u4").view(np.uint8), bitorder="little"))


def _sklearn_tree(tree: Any, value: Floats, margin: int = 0) -> Tree:
    left, right, missing_right = tree.children_left, tree.children_right, tree.missing_go_to_left == 0
    return Tree(left, right, tree.feature, tree.threshold, missing_right, value, margin=margin)


def _forest(members: list[Any], class_index: int | None) -> TreeModel | None:
    fitted = [member.tree_ for member in members]
    if sum(tree.node_count for tree in fitted) > _MOST_NODES:
        return None
    trees = [_sklearn_tree(tree, tree.value[:, 0, class_index or 0]) for tree in fitted]
    return TreeModel(trees, _single_precision, np.zeros(1), step_cost=15, divisor=len(trees))


def _gradient_boosting(model: Any) -> TreeModel:
    trees = [
        _sklearn_tree(member.tree_, model.learning_rate * member.tree_.value[:, 0, 0], margin)
        for (_, margin), member in np.ndenumerate(model.estimators_)
    ]
    offsets = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
    return TreeModel(trees, _single_precision, offsets, step_cost=7)


def _histogram_boosting(model: Any) -> TreeModel:
    def tree(predictor: Any, margin: int) -> Tree:
        nodes = predictor.nodes
        return Tree(
            left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
            right=nodes["right"].astype(int),
            column=nodes["feature_idx"],
            threshold=nodes["num_threshold"],
            missing_right=nodes["missing_go_to_left"] == 0,
            value=nodes["value"],
            categories={
                int(node): _set_bits(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
                for node in np.flatnonzero(nodes["is_categorical"])
            },
            margin=margin,
        )

    def numbers(values: Any) -> Floats:
        return dense(model._preprocess_X(values, reset=False))

    trees = [tree(predictor, margin) for stage in model._predictors for margin, predictor in enumerate(stage)]
    return TreeModel(trees, numbers, np.ravel(model._baseline_prediction), step_cost=20)


def _lightgbm(booster: Any) -> TreeModel | None:
    # The text form stops at the best iteration, as predict does, and is far quicker to get than the JSON.
    header, *texts = booster.model_to_string().partition("end of trees")[0].split("\nTree=")
    fields = [dict(line.split("=", 1) for line in text.splitlines() if "=" in line) for text in texts]
    if any(tree.get("is_linear") == "1" for tree in fields):
        return None
    margin_count = booster.num_model_per_iteration()
    trees, zero_is_missing = [], np.zeros(booster.num_feature(), dtype=bool)
    for position, text in enumerate(fields):
        tree, zero_columns = _lightgbm_tree(text, position % margin_count)
        trees.append(tree)
        zero_is_missing[zero_columns] = True

    def numbers(values: Any) -> Floats:
        whole = isinstance(values, np.ndarray) and values.dtype.kind in "iu"
        matrix = _single_precision(values) if whole else dense(_coded(values, booster.pandas_categorical))
        return np.where(np.abs(matrix) <= _LIGHTGBM_ZERO, np.where(zero_is_missing, np.nan, 0), matrix)

    divisor = len(trees) // margin_count if "\naverage_output" in header else 1
    return TreeModel(trees, numbers, np.zeros(margin_count), step_cost=15, divisor=divisor)


def _lightgbm_tree(text: dict[str, str], margin: int) -> tuple[Tree, Ints]:
    """The tree, and the columns in which it takes zero for missing."""

    def read(key: str, dtype: Any = np.int64) -> np.ndarray:
        return np.array(text.get(key, "").split(), dtype=dtype)

    column, threshold, kind = read("split_feature"), read("threshold", float), read("decision_type")
    value, by_category, missing_kind = read("leaf_value", float), kind & 1 > 0, kind >> 2 & 3
    # A node that saw no missing value in training takes one for zero.
    missing_right = by_category | np.where(missing_kind == 0, threshold < 0, kind & 2 == 0)
    bounds, words = read("cat_boundaries"), read("cat_threshold")
    categories = {
        int(node): _set_bits(words[bounds[int(threshold[node])] : bounds[int(threshold[node]) + 1]])
        for node in np.flatnonzero(by_category)
    }
    # Leaves are numbered apart, as -1, -2 and so on. Here they follow the inner nodes.
    left, right = (
        np.where(side < 0, len(kind) + ~side, side) for side in map(read, ("left_child", "right_child"))
    )

    def padded(inner: np.ndarray) -> np.ndarray:
        return np.concatenate([inner, np.full(len(value), -1)])

    questions = padded(column), padded(threshold), padded(missing_right)
    values = np.concatenate([np.zeros(len(kind)), value])
    tree = Tree(padded(left), padded(right), *questions, values, categories, margin)
    return tree, column[(missing_kind == 1) & ~by_category]


def _xgboost(booster: Any, missing: float) -> TreeModel | None:
    if (best := booster.attr("best_iteration")) is not None:
        booster = booster[: int(best) + 1]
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
        matrix = _single_precision(_coded(values))
        if sparse.issparse(values):  # what is not stored is missing, not zero
            absent = np.ones(matrix.shape, dtype=bool)
            absent[values.tocoo().row, values.tocoo().col] = False
            matrix[absent] = np.nan
        return np.where(matrix == np.float32(missing), np.nan, matrix)

    trees = [
        _xgboost_tree(tree, margin) for tree, margin in zip(model["trees"], model["tree_info"], strict=True)
    ]
    # XGBoost adds its leaves in single precision, so its own rounding grows with the number of trees.
    return TreeModel(trees, numbers, offsets, step_cost=7, listed_go_right=True, tolerance=5e-6)


def _xgboost_tree(tree: dict[str, Any], margin: int) -> Tree:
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
