"""scikit-learn estimators, pipelines and wrappers, and whatever else has their methods."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from reportgen import internals
from reportgen.arrays import Floats
from reportgen.models.families.family import Family, family_of, package_of
from reportgen.models.families.refitting import Refitting, Settings, smaller
from reportgen.models.families.scikit_inputs import expectations, members
from reportgen.models.model import Model, Unusable, scores_pairs, two_columns
from reportgen.models.trees import Tree, TreeModel, dense, set_bits, single_precision

InputForm = Callable[[pd.DataFrame], Any]  # from a frame to what the estimator takes

_MOST_NODES = 20_000_000  # the sweep takes about 40 bytes for each
_DEEP = 12  # stands in for the depth of trees that have no limit
_WRAPPERS = (
    ("SearchCV", "chosen by a parameter search"),
    ("Calibrated", "calibrated"),
    ("Threshold", "with its own threshold"),
    ("Pipeline", "in a pipeline"),
)


def scikit_family(others: Sequence[Family]) -> Family:
    """`others` are the families whose estimators may be inside a pipeline or a wrapper."""
    return Family(
        "scikit-learn",
        "sklearn",
        matches=lambda model: hasattr(model, "predict") or hasattr(model, "predict_proba"),
        describe=partial(describe, others=[family for family in others if family.expectations]),
        trees=read_trees,
        refitting=Refitting(_quiet, _simpler, _monotone),
        distribution="scikit-learn",
    )


def describe(estimator: Any, others: Sequence[Family]) -> Model:
    firsts, lasts = list(_chain(estimator, 0)), list(_chain(estimator, -1))
    _require_fitted(lasts[-1], others)
    names, width = _names(firsts, others), getattr(estimator, "n_features_in_", None) or None
    # An estimator that only imitates scikit-learn's needs a frame for the types of its columns.
    imitates = family_of(firsts[-1], others) and not isinstance(firsts[-1], BaseEstimator)
    as_array = names is None and width is not None and not imitates
    form: InputForm = pd.DataFrame.to_numpy if as_array else _as_frame
    if takes_text := _takes_text(firsts[-1]):
        form, width = _only_column, 1
    inner = [family_of(part, others) for part in lasts + members(lasts[-1])]
    model = Model(
        _description(lasts, others),
        partial(_call, getattr(estimator, "predict", estimator), form),
        names=names,
        width=width,
        unused=_dropped(firsts[-1]),
        expectations=partial(expectations, estimator, others),
        output="value" if isinstance(lasts[-1], BaseEstimator) and is_regressor(lasts[-1]) else None,
        estimator=None if takes_text else estimator,  # whoever looks into it hands it frames
    )
    if last := family_of(lasts[-1], others):
        cut = last.threshold(lasts[-1]) if len(_deciding(lasts)) == len(lasts) else None
        model = replace(model, notes=last.notes(lasts[-1]), threshold=cut)
    for family in others:
        if family in inner:
            model = family.mark(model)
            for message in family.harmless_warnings:
                warnings.filterwarnings("ignore", message=message)
    return _as_classifier(model, lasts, form)


def _takes_text(first: Any) -> bool:
    """A vectorizer takes a list of texts. Given a frame, it would read the column names."""
    if isinstance(first, FeatureUnion):
        return any(_takes_text(list(_chain(branch, 0))[-1]) for _, branch in first.transformer_list)
    return isinstance(first, CountVectorizer | HashingVectorizer)


def _as_frame(frame: pd.DataFrame) -> pd.DataFrame:
    return frame


def _only_column(frame: pd.DataFrame) -> pd.Series:
    return frame.iloc[:, 0]


def _deciding(lasts: list[Any]) -> list[Any]:
    """The parts whose `predict` is the model's. A calibrator asks those inside it only for their scores."""
    return list(takewhile(lambda part: not hasattr(part, "calibrated_classifiers_"), lasts))


def _as_classifier(model: Model, lasts: list[Any], form: InputForm) -> Model:
    estimator = lasts[0]
    thresholder = next((p for p in _deciding(lasts) if "ThresholdClassifier" in type(p).__name__), None)
    methods = [name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)]
    if thresholder is not None and thresholder.response_method != "auto":
        methods = [thresholder.response_method]
    classes = getattr(estimator, "classes_", None)
    if classes is not None and not len(classes):  # as some libraries' regressors have
        return replace(model, output="value")
    if classes is None and methods[:1] != ["predict_proba"]:
        if not methods:
            return model
        return replace(model, output="score", predict=partial(_call, estimator.decision_function, form))
    if classes is not None and np.ndim(classes[0]):
        raise Unusable("This model predicts several targets.", "Audit one at a time, through a `callable`.")
    labels = (0, 1) if classes is None else tuple(np.asarray(classes).tolist())
    probability = methods[:1] == ["predict_proba"]
    if methods == ["decision_function"] and len(labels) > 2 and _scores_pairs(lasts[-1]):
        raise scores_pairs()
    method = partial(_call, getattr(estimator, (*methods, "predict")[0]), form)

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
        threshold=model.threshold if thresholder is None else _threshold(thresholder, labels, probability),
        decide=model.predict if hasattr(estimator, "predict") else None,
    )


def _scores_pairs(estimator: Any) -> bool:
    svm = getattr(estimator, "estimator_", estimator)  # inside a bagging or a feature elimination
    return getattr(svm, "decision_function_shape", None) == "ovo"


def _call(method: Callable[[Any], Any], form: InputForm, frame: pd.DataFrame) -> Any:
    return method(form(frame))


def _threshold(thresholder: Any, labels: tuple[Any, ...], probability: bool) -> tuple[float, int]:
    if hasattr(thresholder, "best_threshold_"):
        cut, label = thresholder.best_threshold_, internals.tuned_label(thresholder)()
    else:
        cut, label = thresholder.threshold, thresholder.pos_label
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


def _require_fitted(estimator: Any, others: Sequence[Family]) -> None:
    is_known = package_of(estimator) == "sklearn" or family_of(estimator, others)
    if is_known and isinstance(estimator, BaseEstimator):
        try:
            check_is_fitted(estimator)
        except NotFittedError as error:
            cause = f"This {type(estimator).__name__} has not been fitted."
            raise Unusable(cause, "Save the model after `fit`, or use `model.train`.") from error


def _names(firsts: list[Any], others: Sequence[Family]) -> tuple[str, ...] | None:
    for part in firsts:
        if (family := family_of(part, others)) and family.names:
            return family.names(part)
    stored = next((part.feature_names_in_ for part in firsts if hasattr(part, "feature_names_in_")), None)
    return None if stored is None else tuple(map(str, stored))


def _dropped(first: Any) -> frozenset[str]:
    if not isinstance(first, ColumnTransformer) or not hasattr(first, "feature_names_in_"):
        return frozenset()
    used = {
        position
        for name, step, _ in first.transformers_
        if step != "drop"
        for position in internals.input_positions(first)[name]
    }
    return frozenset(name for position, name in enumerate(first.feature_names_in_) if position not in used)


def _description(lasts: list[Any], others: Sequence[Family]) -> str:
    kinds = [type(part).__name__ for part in lasts]
    wrappers = [words for kind, words in _WRAPPERS if any(kind in name for name in kinds[:-1])]
    name = kinds[-1]
    if family := family_of(lasts[-1], others):
        name = family.descriptions.get(name, name)
    elif package_of(lasts[-1]) == "sklearn" and not re.search("[A-Z]{2}", name):
        name = "scikit-learn " + re.sub(r"(?<!^)(?=[A-Z])", " ", name).lower()
    return ", ".join([name, *reversed(wrappers)])


def _quiet(estimator: Any) -> Settings:
    return {"verbose": 0} if estimator.get_params().get("verbose") else {}


def _simpler(estimator: Any) -> list[Settings]:
    """Shallower trees, or a stronger penalty."""
    settings = estimator.get_params(deep=False)
    if "max_depth" in settings:
        return smaller("max_depth", settings["max_depth"] or _DEEP)
    for name, factor in (("C", 0.1), ("alpha", 10)):
        if isinstance(value := settings.get(name), int | float) and 0 < value < np.inf:
            return [{name: float(f"{value * factor**steps:.6g}")} for steps in (1, 2)]
    return []


def _monotone(estimator: Any, directions: Sequence[int]) -> Settings:
    return {"monotonic_cst": list(directions)} if "monotonic_cst" in estimator.get_params() else {}


def read_trees(estimator: Any, class_index: int | None) -> TreeModel | None:
    match type(estimator).__name__.removesuffix("Classifier").removesuffix("Regressor"):
        case "RandomForest" | "ExtraTrees":
            return _forest(estimator.estimators_, class_index)
        case "DecisionTree" | "ExtraTree":
            return _forest([estimator], class_index)
        case "GradientBoosting" if estimator.init in (None, "zero"):
            return _gradient_boosting(estimator)
        case "HistGradientBoosting":
            return _histogram_boosting(estimator)
    return None


def _tree(tree: Any, value: Floats, margin: int = 0) -> Tree:
    left, right, missing_right = tree.children_left, tree.children_right, tree.missing_go_to_left == 0
    return Tree(left, right, tree.feature, tree.threshold, missing_right, value, margin=margin)


def _forest(estimators: list[Any], class_index: int | None) -> TreeModel | None:
    fitted = [member.tree_ for member in estimators]
    if sum(tree.node_count for tree in fitted) > _MOST_NODES:
        return None
    trees = [_tree(tree, tree.value[:, 0, class_index or 0]) for tree in fitted]
    return TreeModel(trees, single_precision, np.zeros(1), step_cost=15, divisor=len(trees))


def _gradient_boosting(model: Any) -> TreeModel:
    trees = [
        _tree(member.tree_, model.learning_rate * member.tree_.value[:, 0, 0], margin)
        for (_, margin), member in np.ndenumerate(model.estimators_)
    ]
    offsets = internals.initial_margins(model)(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
    return TreeModel(trees, single_precision, offsets, step_cost=7)


def _histogram_boosting(model: Any) -> TreeModel:
    def tree(predictor: Any, margin: int) -> Tree:
        nodes, left_categories = internals.histogram_nodes(predictor)
        return Tree(
            left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
            right=nodes["right"].astype(int),
            column=nodes["feature_idx"],
            threshold=nodes["num_threshold"],
            missing_right=nodes["missing_go_to_left"] == 0,
            value=nodes["value"],
            categories={
                int(node): set_bits(left_categories[nodes["bitset_idx"][node]])
                for node in np.flatnonzero(nodes["is_categorical"])
            },
            margin=margin,
        )

    def numbers(values: Any) -> Floats:
        return dense(internals.histogram_preprocess(model)(values, reset=False))

    stages = internals.histogram_trees(model)
    trees = [tree(predictor, margin) for stage in stages for margin, predictor in enumerate(stage)]
    return TreeModel(trees, numbers, np.ravel(internals.histogram_baseline(model)), step_cost=20)
