"""What an ONNX graph tells about its classes, its scores and the levels of its inputs."""

from typing import Any

import pandas as pd

from reportgen.data.labels import label_text

_KEEPING_COLUMNS = ("Cast", "Identity", "Reshape", "Flatten", "Imputer")
_LOOKUPS = ("Gather", "ArrayFeatureExtractor")


def output_name(graph: Any) -> str:
    """A classifier's outputs are its label and then its probabilities."""
    named = [output.name for output in graph.output if "prob" in output.name.lower()]
    return str(named[0] if named else graph.output[-1].name)


def label_name(graph: Any) -> str | None:
    named = (output.name for output in graph.output if "label" in output.name.lower())
    return next((name for name in named if name != output_name(graph)), None)


def output_columns(graph: Any) -> int:
    output = next(output for output in graph.output if output.name == output_name(graph))
    dimensions = output.type.tensor_type.shape.dim
    return int(dimensions[1].dim_value) if len(dimensions) == 2 else 1


def classes_of(graph: Any) -> list[Any] | None:
    """Those of the outputs. The members of a committee, earlier in the graph, list classes of their own."""
    from onnx.numpy_helper import to_array

    constants = {tensor.name: tensor for tensor in graph.initializer}
    decider = _source(graph, label_name(graph), _KEEPING_COLUMNS)
    if decider is not None and decider.op_type in _LOOKUPS and decider.input[0] in constants:
        return _decoded(to_array(constants[decider.input[0]]).ravel().tolist())
    return _listed(reversed(graph.node), "classlabels_")


def margin_source(graph: Any) -> Any:
    """The linear model or the SVM whose margins are the output. None if the output is anything else."""
    node = _source(graph, output_name(graph), (*_KEEPING_COLUMNS, *_LOOKUPS, "ZipMap", "Mul"))
    if node is None or node.op_type not in ("LinearClassifier", "SVMClassifier"):
        return None
    settings = {attribute.name: attribute.s for attribute in node.attribute}
    return node if settings.get("post_transform", b"NONE") == b"NONE" and "prob_a" not in settings else None


def _source(graph: Any, name: str | None, passing: tuple[str, ...]) -> Any:
    """The node that makes the value `name`, looking back through nodes of the `passing` kinds."""
    makers = {output: node for node in graph.node for output in node.output}
    node = makers.get(name)
    while node is not None and node.op_type in passing:
        node = makers.get(node.input[0])
    return node


def _listed(nodes: Any, prefix: str) -> list[Any] | None:
    from onnx.helper import get_attribute_value

    found = (get_attribute_value(a) for node in nodes for a in node.attribute if a.name.startswith(prefix))
    return next((_decoded(values) for values in found if isinstance(values, list)), None)


def _decoded(values: list[Any]) -> list[Any]:
    return [label_text(value) if isinstance(value, bytes) else value for value in values]


def levels_by_position(graph: Any, widths: dict[str, int]) -> dict[int, list[Any]]:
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
        elif node.op_type in _LOOKUPS and node.input[1] in constants:
            columns[node.output[0]] = [source[index] for index in to_array(constants[node.input[1]]).ravel()]
        elif node.op_type in ("OneHotEncoder", "LabelEncoder") and len(source) == 1:
            listed = _listed([node], "cats_") or _listed([node], "keys_") or []
            if len(listed) > 1:  # a single key is an imputer's test for a blank
                levels[source[0]] = [level for level in listed if level != "" and not pd.isna(level)]
    return levels
