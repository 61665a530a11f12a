"""ONNX graphs, run by onnxruntime."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.labels import label_text
from reportgen.models.families.family import Family
from reportgen.models.model import Expected, Model, Unusable, stored_levels, two_columns

_KEEPING_COLUMNS = ("Cast", "Identity", "Reshape", "Flatten", "Imputer")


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
    levels = _stored_levels(graph, widths)
    expected = [_expected(dtype, levels.get(position)) for position, dtype in enumerate(dtypes)]
    classes = _attribute(graph.node, "classlabels_")
    runner = _Runner(proto.SerializeToString(), widths, _output_name(graph), classes)
    model = Model(
        "ONNX model",
        runner,
        names=tuple(inputs) if len(inputs) == len(dtypes) > 1 else None,
        width=len(dtypes),
        expectations=lambda _: expected,
    )
    if classes is not None:
        return replace(model, classes=tuple(classes))
    if (columns := _output_columns(graph)) > 1:
        return replace(model, classes=tuple(range(columns)), classes_named=False)
    is_regressor = any("Regressor" in node.op_type for node in graph.node)
    return replace(model, output="value") if is_regressor else model


def _output_name(graph: Any) -> str:
    """A classifier's outputs are its label and then its probabilities."""
    named = [output.name for output in graph.output if "prob" in output.name.lower()]
    return str(named[0] if named else graph.output[-1].name)


def _output_columns(graph: Any) -> int:
    output = next(output for output in graph.output if output.name == _output_name(graph))
    dimensions = output.type.tensor_type.shape.dim
    return int(dimensions[1].dim_value) if len(dimensions) == 2 else 1


def _expected(dtype: np.dtype, levels: list[Any] | None) -> Expected:
    if dtype.kind == "O":
        text = Expected("categorical", dtype="text", blank="")
        return stored_levels(levels, "text", "nan" if "nan" in levels else "") if levels else text
    return stored_levels(levels, dtype) if levels else Expected("numeric", dtype=dtype)


def _attribute(nodes: Any, prefix: str) -> list[Any] | None:
    from onnx.helper import get_attribute_value

    for node in nodes:
        for attribute in node.attribute:
            if attribute.name.startswith(prefix) and isinstance(
                values := get_attribute_value(attribute), list
            ):
                return [label_text(value) if isinstance(value, bytes) else value for value in values]
    return None


def _stored_levels(graph: Any, widths: dict[str, int]) -> dict[int, list[Any]]:
    """Follows each input column through the nodes that only move it, to the encoder that lists its levels."""
    from onnx.numpy_helper import to_array

    positions = iter(range(sum(widths.values())))
    columns = {name: [next(positions) for _ in range(width)] for name, width in widths.items()}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    levels = {}
    for node in graph.node:
        source = columns.get(node.input[-1 if node.op_type == "Where" else 0]) if node.input else None
        if source is None:
            continue
        if node.op_type in (*_KEEPING_COLUMNS, "Where"):
            columns[node.output[0]] = source
        elif node.op_type == "Concat" and all(name in columns for name in node.input):
            columns[node.output[0]] = [position for name in node.input for position in columns[name]]
        elif node.op_type in ("Gather", "ArrayFeatureExtractor") and node.input[1] in constants:
            columns[node.output[0]] = [source[index] for index in to_array(constants[node.input[1]]).ravel()]
        elif node.op_type in ("OneHotEncoder", "LabelEncoder") and len(source) == 1:
            listed = _attribute([node], "cats_") or _attribute([node], "keys_") or []
            if len(listed) > 1:  # a single key is an imputer's test for a blank
                levels[source[0]] = [level for level in listed if level != "" and not pd.isna(level)]
    return levels


class _Runner:
    """Holds the graph as bytes, since a session cannot be sent to another process."""

    def __init__(self, graph: bytes, widths: dict[str, int], output: str, classes: list[Any] | None) -> None:
        self.arguments = (graph, widths, output, classes)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.arguments

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.arguments[0], options, providers=["CPUExecutionProvider"])

    def __call__(self, frame: pd.DataFrame) -> Any:
        _, widths, output_name, classes = self.arguments
        tensors, start = {}, 0
        ranks = {tensor.name: len(tensor.shape) for tensor in self.session.get_inputs()}
        for name, width in widths.items():
            block = frame.iloc[:, start : start + width].to_numpy()
            tensors[name], start = block.ravel() if ranks[name] == 1 else block, start + width
        [output] = self.session.run([output_name], tensors)
        if isinstance(output, list):  # one mapping from class to probability for each row
            return np.array([[row[label] for label in classes or ()] for row in output])
        return two_columns(output.ravel()) if classes and output.size == len(frame) else output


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
