"""XGBoost boosters and their scikit-learn wrappers."""

import json
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.special import expit, softmax

from reportgen.data.labels import label_text
from reportgen.models.model import NUMERIC, DataPreview, Expected, Model, Unusable, category_of, two_columns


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
    return Model(
        "XGBoost booster",
        partial(_predict, booster, objective),
        names=names(booster),
        width=booster.num_features(),
        expectations=partial(expectations, booster),
        output=output,
        classes=tuple(range(max(2, classes))) if output == "probability" else None,
        classes_named=False,
        estimator=booster,
        libraries=("xgboost",),
    )


def _predict(booster: Any, objective: str, frame: pd.DataFrame) -> Any:
    import xgboost

    # After early stopping the file holds the extra trees too, and only the wrapper leaves them out.
    best = booster.attr("best_iteration")
    output = booster.predict(
        xgboost.DMatrix(frame, enable_categorical=True),
        iteration_range=(0, 0 if best is None else int(best) + 1),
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
    stored = trees.get("gbtree", trees).get("model", {}).get("cats", {}).get("enc")
    for position in (position for position, kind in enumerate(types) if kind == "c"):
        if not booster.feature_names:
            expected[position] = Expected("categorical", dtype=float)  # codes in an array
            continue
        levels = _levels(stored[position], preview, position) if stored else preview.declared(position)
        if not levels:
            name = booster.feature_names[position]
            raise Unusable(
                f"This XGBoost model does not store all the levels of {name!r}, and needs their exact order.",
                f"List them as the training data's category did, in `features: {{{name}: {{order: […]}}}}`.",
            )
        expected[position] = category_of(levels)
    return expected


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
