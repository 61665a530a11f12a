"""Follows each input through a scikit-learn model to the step that knows its type and levels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from reportgen import internals
from reportgen.data.labels import label_text
from reportgen.models.families.family import Family, family_of, package_of
from reportgen.models.model import NUMERIC, DataPreview, Expected, stored_levels


@dataclass(frozen=True)
class _Source:
    """An input whose values reach this step unchanged."""

    position: int
    direct: bool = True  # False once a step may have filled its blanks or changed its dtype
    blank: Any = np.nan


Sources = list[_Source | None]
LazyRows = Callable[[], Any]  # a few rows as they reach a step; only computed for steps of unknown effect


def members(estimator: Any) -> list[Any]:
    """The fitted models to which a wrapper or a committee hands its input as it is."""
    kind = type(estimator).__name__
    if hasattr(estimator, "calibrated_classifiers_"):
        return [fold.estimator for fold in estimator.calibrated_classifiers_]
    if kind.startswith(("Voting", "Stacking", "OneVs")):
        return list(getattr(estimator, "estimators_", ()))
    if kind == "FrozenEstimator":
        return [estimator.estimator]
    if "ThresholdClassifier" in kind:
        return [getattr(estimator, "estimator_", estimator.estimator)]
    return [
        getattr(estimator, name) for name in ("best_estimator_", "regressor_") if hasattr(estimator, name)
    ]


def expectations(estimator: Any, others: Sequence[Family], preview: DataPreview) -> list[Expected]:
    tracer = _Tracer(preview, others)
    tracer.visit(estimator, [_Source(position) for position in range(preview.width)], preview.rows)
    return tracer.expected


class _Tracer:
    def __init__(self, preview: DataPreview, others: Sequence[Family]) -> None:
        self.preview, self.others = preview, others
        self.expected = [Expected()] * preview.width

    def visit(self, step: Any, sources: Sources, rows: LazyRows) -> Sources:
        """Records what the step knows, and returns the sources of its output columns, or none."""
        if not any(sources) or (isinstance(step, str) and step == "drop"):
            return []
        if _passes_through(step):
            return sources
        if isinstance(step, Pipeline):
            for _, inner in step.steps:
                sources, rows = self.visit(inner, sources, rows), _transformed(inner, rows)
            return sources
        if isinstance(step, ColumnTransformer):
            return self._columns(step, sources, rows)
        if isinstance(step, SimpleImputer):
            return self._imputer(step, sources)
        branches = (
            [inner for _, inner in step.transformer_list] if isinstance(step, FeatureUnion) else members(step)
        )
        for inner in branches:
            self.visit(inner, sources, rows)
        if branches:
            return []
        if (family := family_of(step, self.others)) and family.expectations:
            known = {place: source.position for place, source in enumerate(sources) if source}
            self._record(sources, family.expectations(step, self.preview.through(known, len(sources))))
        elif isinstance(step, FunctionTransformer) or package_of(step) != "sklearn":
            return _left_unchanged(step, sources, rows)
        else:
            self._leaf(step, sources)
        return []

    def _columns(self, step: ColumnTransformer, sources: Sources, rows: LazyRows) -> Sources:
        sources, rows = _by_name(step, sources, rows)
        if len(sources) != step.n_features_in_:
            return []
        result: Sources = [None] * max(part.stop for part in step.output_indices_.values())
        for name, inner, _ in step.transformers_:
            places, part = internals.input_positions(step)[name], step.output_indices_[name]
            found = self.visit(inner, [sources[place] for place in places], _narrowed(rows, places))
            if len(found) == part.stop - part.start:
                result[part] = found
        return result

    def _imputer(self, step: SimpleImputer, sources: Sources) -> Sources:
        if step.strategy in ("mean", "median"):
            self._record(sources, [NUMERIC] * len(sources))
        filled: Sources = [
            source and _Source(source.position, False, step.missing_values) for source in sources
        ]
        if not step.keep_empty_features:
            filled = [
                source for source, fill in zip(filled, step.statistics_, strict=False) if not pd.isna(fill)
            ]
        return filled + [None] * (len(step.indicator_.features_) if step.add_indicator else 0)

    def _leaf(self, step: Any, sources: Sources) -> None:
        if hasattr(step, "categories_"):
            self._record(sources, [_encoded(levels) for levels in step.categories_])
        elif (encoder := internals.histogram_encoder(step)) is not None:
            encoded = map(_encoded, encoder.categories_)
            self._record(sources, [next(encoded) if is_one else NUMERIC for is_one in step.is_categorical_])
        elif not _takes_anything(step):
            self._record(sources, [NUMERIC] * len(sources))

    def _record(self, sources: Sources, found: Sequence[Expected]) -> None:
        if len(sources) != len(found):
            return
        for source, new in zip(sources, found, strict=True):
            if source is None:
                continue
            old = self.expected[source.position]
            if not source.direct:
                new = replace(new, dtype=object if new.dtype is object else None)
                # An imputer of NaN lets None through, and the encoder then has it as a level.
                passes_none = new.blank is None and source.blank is not None
                new = replace(new, two_blanks=True) if passes_none else replace(new, blank=source.blank)
            if old.kind == new.kind == "categorical":
                new = replace(old, levels=tuple(dict.fromkeys(old.levels + new.levels)))
            if old.kind != "categorical" or new.kind == "categorical":
                self.expected[source.position] = new


def _takes_anything(step: Any) -> bool:
    return (
        type(step).__module__.startswith(("sklearn.dummy", "sklearn.feature_extraction"))
        or isinstance(step, MissingIndicator)
        or isinstance(getattr(step, "estimator", None), Pipeline)
    )


def _encoded(levels: np.ndarray) -> Expected:
    # An encoder takes None and NaN for two levels, and knows only the one that it was trained on.
    blanks = levels[pd.isna(levels)].tolist()
    dtype, blank = (
        object if levels.dtype.kind in "OU" else None,
        None if any(b is None for b in blanks) else np.nan,
    )
    expected = stored_levels(pd.Index(levels).dropna().tolist(), dtype, blank)
    return replace(expected, two_blanks=len(blanks) > 1)


def _passes_through(step: Any) -> bool:
    if isinstance(step, FunctionTransformer):
        return step.func is None
    return step is None or isinstance(step, str) or hasattr(step, "fit_resample")


def _transformed(step: Any, rows: LazyRows) -> LazyRows:
    @cache
    def transformed() -> Any:
        try:
            return rows() if _passes_through(step) else step.transform(rows().copy())
        except Exception:
            return None  # nothing can be learned past this step; scoring will report a real failure

    return transformed


def _narrowed(rows: LazyRows, places: list[int]) -> LazyRows:
    return lambda: rows().iloc[:, places] if isinstance(rows(), pd.DataFrame) else None


def _by_name(step: ColumnTransformer, sources: Sources, rows: LazyRows) -> tuple[Sources, LazyRows]:
    """Behind a step of the user's own, columns may come in another order than in training."""
    if not hasattr(step, "feature_names_in_"):
        return sources, rows
    frame = rows()
    if not isinstance(frame, pd.DataFrame) or len(frame.columns) != len(sources):
        return sources, rows
    named = dict(zip(frame.columns, sources, strict=True))
    names = step.feature_names_in_
    return [named.get(name) for name in names], lambda: frame.reindex(columns=names)


def _left_unchanged(step: Any, sources: Sources, rows: LazyRows) -> Sources:
    """For a step of the user's own: the columns that come out of it, on a few rows, as they went in."""
    after, before = _transformed(step, rows)(), rows()
    if not all(isinstance(frame, pd.DataFrame) for frame in (after, before)) or len(after) != len(before):
        return []
    named = {name: source for name, source in zip(before.columns, sources, strict=False) if source}

    def is_kept(name: Any, column: pd.Series) -> bool:
        given = before[name].notna().to_numpy()
        return list(map(label_text, before[name][given])) == list(map(label_text, column[given]))

    return [
        replace(named[name], direct=named[name].direct and column.equals(before[name]))
        if name in named and is_kept(name, column)
        else None
        for name, column in after.items()
    ]
