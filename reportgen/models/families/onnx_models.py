"""ONNX graphs, run by onnxruntime."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.models.families import onnx_graph
from reportgen.models.families.family import Family
from reportgen.models.model import Expected, Model, Output, Unusable, scores_pairs, stored_levels, two_columns


def load(path: Path) -> Any:
    import onnx

    return onnx.load(str(path))


def describe(proto: Any) -> Model:
    from onnx.helper import tensor_dtype_to_np_dtype

    graph = proto.graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = {value.name: value.type.tensor_type for value in graph.input if value.name not in weights}
    if any(len(tensor.shape.dim) > 2 for tensor in inputs.values()):
        raise Unusable("This ONNX model does not take rows and columns.", "Wrap it in a `callable`.")
    widths = {name: t.shape.dim[1].dim_value if len(t.shape.dim) == 2 else 1 for name, t in inputs.items()}
    dtypes = [
        tensor_dtype_to_np_dtype(t.elem_type) for name, t in inputs.items() for _ in range(widths[name])
    ]
    if not all(widths.values()):
        raise Unusable("This ONNX model does not say how many columns it takes.", "Wrap it in a `callable`.")
    levels = onnx_graph.levels_by_position(graph, widths)
    expected = [_expected(dtype, levels.get(position)) for position, dtype in enumerate(dtypes)]
    classes, margins = onnx_graph.classes_of(graph), onnx_graph.margin_source(graph)
    if margins is not None and margins.op_type == "SVMClassifier" and len(classes or ()) > 2:
        raise scores_pairs()
    output, label = onnx_graph.output_name(graph), onnx_graph.label_name(graph)
    runner = _Runner(proto.SerializeToString(), widths, output, label, classes, margins is not None)
    model = Model(
        "ONNX model",
        runner,
        names=tuple(inputs) if len(inputs) == len(dtypes) > 1 else None,
        width=len(dtypes),
        expectations=lambda _: expected,
    )
    if classes is not None:
        decide = runner.labels if label else None
        scale: Output | None = None if margins is None else "score"
        return replace(model, classes=tuple(classes), decide=decide, output=scale)
    if (columns := onnx_graph.output_columns(graph)) > 1:
        return replace(model, classes=tuple(range(columns)), classes_named=False)
    is_regressor = any("Regressor" in node.op_type for node in graph.node)
    return replace(model, output="value") if is_regressor else model


def _expected(dtype: np.dtype, levels: list[Any] | None) -> Expected:
    if dtype.kind == "O":
        text = Expected("categorical", dtype="text", blank="")
        return stored_levels(levels, "text", "nan" if "nan" in levels else "") if levels else text
    return stored_levels(levels, dtype) if levels else Expected("numeric", dtype=dtype)


@dataclass(frozen=True)
class _Runner:
    """Holds the graph as bytes, since a session cannot be sent to another process."""

    graph: bytes
    widths: dict[str, int]
    output_name: str
    label_name: str | None
    classes: list[Any] | None
    gives_margins: bool

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "session"}

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, frame: pd.DataFrame) -> Any:
        output, classes = self._run(self.output_name, frame), self.classes or []
        if isinstance(output, list):  # one mapping from class to probability for each row
            output = np.array([[row[label] for label in classes] for row in output])
        if self.gives_margins and len(classes) == 2 and self.label_name:
            # Which column of a margin has which sign depends on the converter. The graph's label does not.
            size = np.abs(output.reshape(len(frame), -1)[:, 0])
            return two_columns(np.where(self.labels(frame) == classes[1], size, -size), probability=False)
        is_one_column = classes and output.size == len(frame)
        return two_columns(output.ravel(), not self.gives_margins) if is_one_column else output

    def labels(self, frame: pd.DataFrame) -> Any:
        return np.ravel(self._run(self.label_name, frame))

    def _run(self, output_name: str | None, frame: pd.DataFrame) -> Any:
        tensors, start = {}, 0
        ranks = {tensor.name: len(tensor.shape) for tensor in self.session.get_inputs()}
        for name, width in self.widths.items():
            block = frame.iloc[:, start : start + width].to_numpy()
            tensors[name], start = block.ravel() if ranks[name] == 1 else block, start + width
        return self.session.run([output_name], tensors)[0]


ONNX = Family(
    "ONNX",
    "onnx",
    matches=lambda model: type(model).__name__ == "ModelProto",
    describe=describe,
    matches_file=lambda suffix, head: suffix == ".onnx",
    load=load,
    distribution="onnxruntime",
    requires=("onnxruntime",),
    underscores_names=True,
)
