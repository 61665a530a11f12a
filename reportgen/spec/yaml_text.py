"""YAML to plain dicts, lists and text, with each key's line.

YAML's own typing would turn `Yes`, `NO` and `01234` into something else, so scalars stay text here.
"""

from typing import Any

import yaml

from reportgen.errors import InputError, Problem
from reportgen.spec.fields import Unquoted
from reportgen.spec.limits import MAX_SPEC_DEPTH, MAX_SPEC_VALUES
from reportgen.spec.origin import KeyPath

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULL_TAG = "tag:yaml.org,2002:null"
_MERGE_TAG = "tag:yaml.org,2002:merge"
_TOO_DEEP = f"The spec nests deeper than the limit of {MAX_SPEC_DEPTH} levels."
_TOO_MANY = f"The spec holds more than the limit of {MAX_SPEC_VALUES:,} values, counting aliases in full."


def read_yaml(source: bytes, name: str) -> tuple[Any, dict[KeyPath, int]]:
    try:
        _refuse_oversized(source, name)
        root = yaml.compose(source, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_problem(error, name)) from error
    except yaml.YAMLError as error:
        raise InputError(Problem("This is not UTF-8 text.", "Save the spec as UTF-8.", name)) from error
    unpacker = _Unpacker(name)
    return (None if root is None else unpacker.unpack(root, ())), unpacker.lines


def _refuse_oversized(source: bytes, name: str) -> None:
    """Measured on the event stream, because composing recurses once per level."""
    depth = 0
    for seen, event in enumerate(yaml.parse(source, _Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_SPEC_DEPTH or seen > 3 * MAX_SPEC_VALUES:
            cause = _TOO_DEEP if depth > MAX_SPEC_DEPTH else _TOO_MANY
            raise InputError(Problem(cause, "Shorten it.", f"{name}, line {event.start_mark.line + 1}"))


def _syntax_problem(error: yaml.MarkedYAMLError, name: str) -> Problem:
    mark = error.problem_mark or error.context_mark
    context = error.context or ""
    if "single document" in context:
        fix = "Remove the second `---`: a spec is one document."
    elif "flow" in context or "quoted" in context:
        mark = error.context_mark or mark
        fix = "Close the bracket or quote that opens here. If a value holds `,` `:` or `>`, put it in quotes."
    else:
        fix = (
            "If a value holds `: ` or starts with one of > | * & ! % @, put it in quotes. "
            "Otherwise check the indentation, which must be spaces and not tabs."
        )
    return Problem(
        f"This is not valid YAML ({error.problem}).", fix, f"{name}, line {mark.line + 1 if mark else 1}"
    )


class _Unpacker:
    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[KeyPath, int] = {}
        self.values_seen = 0

    def unpack(self, node: yaml.Node, keys: KeyPath, depth: int = 0) -> Any:
        self.values_seen += 1
        if depth > MAX_SPEC_DEPTH:
            raise self._error(node, _TOO_DEEP, "Check for an alias that refers to itself.")
        if self.values_seen > MAX_SPEC_VALUES:
            raise self._error(node, _TOO_MANY, "Use fewer aliases.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys, depth)
        if isinstance(node, yaml.SequenceNode):
            return self._sequence(node, keys, depth)
        if node.tag.startswith("!") or "python" in node.tag:
            raise self._error(node, f"YAML reads {node.tag!r} as a tag.", "If it is text, put it in quotes.")
        return str(node.value) if getattr(node, "style", None) else Unquoted(node.value)

    def _sequence(self, node: yaml.SequenceNode, keys: KeyPath, depth: int) -> list[Any]:
        for index, item in enumerate(node.value):
            self.lines[(*keys, index)] = item.start_mark.line + 1
            if isinstance(item, yaml.ScalarNode):  # names in a list are looked up by name too
                self.lines[(*keys, item.value)] = item.start_mark.line + 1
        return [self.unpack(item, (*keys, index), depth + 1) for index, item in enumerate(node.value)]

    def _mapping(self, node: yaml.MappingNode, keys: KeyPath, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if key.tag == _MERGE_TAG:
                merged = self._merged(value, keys, depth) | merged
                continue
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(
                    key, "A key must be a name.", "If the value starts with `{`, put it in quotes."
                )
            path = (*keys, key.value)
            if key.value in own:
                cause = f"The key {key.value!r} is repeated; it first appears on line {self.lines[path]}."
                raise self._error(key, cause, "Keep one.")
            self.lines[path] = key.start_mark.line + 1
            own[key.value] = None if value.tag == _NULL_TAG else self.unpack(value, path, depth + 1)
        return merged | own

    def _merged(self, node: yaml.Node, keys: KeyPath, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for part in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(part, yaml.MappingNode):
                raise self._error(part, "`<<` can merge only mappings.", "Point it at a mapping.")
            merged = self.unpack(part, keys, depth + 1) | merged
        return merged

    def _error(self, node: yaml.Node, cause: str, fix: str) -> InputError:
        return InputError(Problem(cause, fix, f"{self.name}, line {node.start_mark.line + 1}"))
