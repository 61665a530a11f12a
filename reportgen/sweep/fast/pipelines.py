"""Taking a model apart: the steps that transform, the estimator at the end, and the inputs that get mixed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen import internals
from reportgen.models.families.family import stock_name
from reportgen.models.families.scikit_inputs import members
from reportgen.models.predictor import Predictor

_WRAPPERS = ("SearchCV", "ThresholdClassifier", "ThresholdClassifierCV", "FrozenEstimator")
# Each output column of these depends on one input column of the same row.
_COLUMNWISE = {
    *("Binarizer", "KBinsDiscretizer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"),
    *("MaxAbsScaler", "MinMaxScaler", "RobustScaler", "StandardScaler"),
    *("PowerTransformer", "QuantileTransformer", "SplineTransformer", "SimpleImputer", "MissingIndicator"),
    *("RFE", "RFECV", "SelectFromModel", "SelectKBest", "SelectPercentile", "VarianceThreshold"),
}


@dataclass(frozen=True)
class ModelParts:
    predictor: Predictor
    steps: tuple[Any, ...]
    estimator: Any

    @classmethod
    def of(cls, predictor: Predictor) -> "ModelParts":
        *steps, estimator = _flattened(predictor.estimator) or [None]
        return cls(predictor, tuple(steps), estimator)

    def transform(self, frame: pd.DataFrame) -> Any:
        values = self.predictor.prepare(frame)
        for step in self.steps:
            values = step.transform(values)
        return values

    def separable_inputs(self) -> set[str]:
        """The inputs that no step can mix with another. A sample could miss mixing that few rows show."""
        inputs = self.predictor.inputs
        if not all(map(_is_columnwise, self.steps[1:])):
            return set()
        if not self.steps or _is_columnwise(self.steps[0]):
            return set(inputs)
        first = self.steps[0]
        if stock_name(first) != "ColumnTransformer" or first.n_features_in_ != len(inputs):
            return set()
        return set(inputs) - {inputs[position] for position in _mixed_positions(first)}


def _flattened(step: Any) -> list[Any]:
    name = stock_name(step)
    if name.endswith(_WRAPPERS):
        return _flattened(members(step)[0])
    if name == "Pipeline":
        return [inner for _, outer in step.steps for inner in _flattened(outer)]
    return [] if step is None or isinstance(step, str) else [step]


def _is_columnwise(step: Any) -> bool:
    for inner in _flattened(step):
        match stock_name(inner):
            case "ColumnTransformer":
                separate = not _mixed_positions(inner)
            case "FeatureUnion":
                separate = all(_is_columnwise(branch) for _, branch in inner.transformer_list)
            case "FunctionTransformer":
                separate = inner.func is None or (isinstance(inner.func, np.ufunc) and not inner.kw_args)
            case name:
                separate = name in _COLUMNWISE
        if not separate:
            return False
    return True


def _mixed_positions(columns: Any) -> set[int]:
    mixed: set[int] = set()
    for name, branch, _ in columns.transformers_:
        positions = internals.input_positions(columns)[name]
        if len(positions) > 1 and not _is_columnwise(branch):
            mixed.update(positions)
    return mixed
