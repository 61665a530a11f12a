"""LightGBM boosters and their scikit-learn wrappers."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.data.labels import label_finder
from reportgen.models.model import NUMERIC, DataPreview, Expected, Model, Unusable, category_of, two_columns

_BINARY = ("binary", "cross_entropy")
_RANKING = ("lambdarank", "rank_xendcg")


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
    common = {
        "description": "LightGBM booster",
        "names": names(booster),
        "width": booster.num_feature(),
        "expectations": partial(expectations, booster),
        "estimator": booster,
        "libraries": ("lightgbm",),
    }
    if objective in _BINARY or header["num_class"] > 1:
        return Model(
            predict=lambda frame: two_columns(booster.predict(frame)),
            output="score" if objective == "custom" else "probability",
            classes=tuple(range(max(2, header["num_class"]))),
            classes_named=False,
            **common,
        )
    unknown_scale = objective in (*_RANKING, "custom")
    return Model(predict=booster.predict, output="score" if unknown_scale else "value", **common)


def names(estimator: Any) -> tuple[str, ...] | None:
    stored = tuple(getattr(estimator, "booster_", estimator).feature_name())
    return None if stored == tuple(f"Column_{position}" for position in range(len(stored))) else stored


def expectations(estimator: Any, preview: DataPreview) -> list[Expected]:
    booster = getattr(estimator, "booster_", estimator)
    header = booster.dump_model(num_iteration=1)
    ranges = [header["feature_infos"].get(name) for name in header["feature_names"]]
    expected = [
        Expected("categorical", dtype=float) if seen and seen["values"] else NUMERIC for seen in ranges
    ]
    lists = booster.pandas_categorical or []

    def fit(position: int, levels: Sequence[Any]) -> float:
        seen = ranges[position]  # None for a column that had nothing to split on
        if seen and not -1 <= seen["min_value"] <= seen["max_value"] < len(levels):
            return -np.inf
        finder, values = label_finder(levels), preview.values(position)[:200]
        return sum(bool(finder.all(value)) for value in values) / max(1, len(values)) + bool(
            seen and seen["values"]
        )

    for position, levels in zip(_owners(lists, len(ranges), fit), lists, strict=True):
        expected[position] = category_of(levels)
    return expected


def _owners(lists: Sequence[Any], width: int, fit: Callable[[int, Any], float]) -> list[int]:
    """LightGBM stores its lists of levels in column order, but not their columns. These fit them best."""
    best: list[tuple[float, list[int]]] = [(0.0, [])]  # for the first n lists, over the columns so far
    for position in range(width):
        for placed in reversed(range(max(0, len(lists) - width + position), min(len(best), len(lists)))):
            total, owners = best[placed]
            candidate = (total + fit(position, lists[placed]), [*owners, position])
            if placed + 1 == len(best):
                best.append(candidate)
            elif candidate[0] > best[placed + 1][0]:
                best[placed + 1] = candidate
    return best[-1][1]
