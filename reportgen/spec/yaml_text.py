"""YAML to plain dicts, lists and text, with each key's line.

This stands in for `yaml.safe_load`, which keeps no line numbers for error messages, and whose typing would
turn a group named `NO` into false and the code `01234` into a number. Here, scalars stay text.
"""

import re
from itertools import pairwise
from typing import Any

import yaml

from reportgen.errors import InputError, Problem
from reportgen.spec.fields import Unquoted
from reportgen.spec.limits import MAX_SPEC_BYTES, MAX_SPEC_DEPTH, MAX_SPEC_VALUES
from reportgen.spec.origin import KeyPath

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULL_TAG = "tag:yaml.org,2002:null"
_MERGE_TAG = "tag:yaml.org,2002:merge"
_GROUPED = re.compile(r"-?[1-9]\d{0,2},\d\d\d(\.\d+)?")
_COMMENTED_COLOR = re.compile(r"(?<=color): +(#\w+)")
_TOO_DEEP = f"The spec nests deeper than the limit of {MAX_SPEC_DEPTH} levels."
_TOO_LONG = f"The spec is larger than the limit of {MAX_SPEC_BYTES:,} bytes, counting aliases in full."
_TOO_MANY = f"The spec holds more than the limit of {MAX_SPEC_VALUES:,} values, counting aliases in full."


def read_yaml(source: str, name: str) -> tuple[Any, dict[KeyPath, int]]:
    source = source.replace("\xa0", " ")  # text copied from a web page is spaced with these
    try:
        _refuse_oversized(source, name)
        root = yaml.compose(source, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_problem(error, source, name)) from error
    except yaml.reader.ReaderError as error:
        line = source.count("\n", 0, source.find(chr(error.character))) + 1
        cause = f"The spec holds the control character {chr(error.character)!r}."
        raise InputError(Problem(cause, "Remove it.", f"{name}, line {line}")) from error
    unpacker = _Unpacker(source, name)
    return (None if root is None else unpacker.unpack(root, ())), unpacker.lines


def _refuse_oversized(source: str, name: str) -> None:
    """Measured on the event stream, because composing recurses once per level."""
    depth = 0
    for seen, event in enumerate(yaml.parse(source, _Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_SPEC_DEPTH or seen > 3 * MAX_SPEC_VALUES:
            cause = _TOO_DEEP if depth > MAX_SPEC_DEPTH else _TOO_MANY
            where = f"{name}, line {event.start_mark.line + 1}" if event.start_mark else name
            raise InputError(Problem(cause, "Shorten it.", where))


def _syntax_problem(error: yaml.MarkedYAMLError, source: str, name: str) -> Problem:
    mark = error.problem_mark or error.context_mark
    context = error.context or ""
    line = source[mark.index - mark.column :].partition("\n")[0] if mark else ""
    if "nesting depth" in str(error.problem):  # the parser's own limit, which it can reach by looking ahead
        fix = _TOO_DEEP
    elif line.startswith("```"):
        fix = "Remove the ``` lines around the spec."
    elif line.lstrip(" ").startswith("\t"):
        fix = "Indent with spaces, not tabs."
    elif re.search("escape|hexa?decimal", str(error.problem)):
        fix = "A Windows path goes in single quotes, or takes `/` for `\\`."
    elif "single document" in context:
        fix = "Remove the second `---`: a spec is one document."
    elif "flow" in context or "quoted" in context:
        mark = error.context_mark or mark
        fix = "Close the bracket or quote that opens here. If a value holds `,` `:` or `>`, put it in quotes."
    else:
        fix = (
            "If a value holds `: ` or starts with one of > | * & ! % @, put it in quotes. "
            "Otherwise check the indentation, and that a space follows each key's colon."
        )
    return Problem(
        f"This is not valid YAML ({error.problem}).", fix, f"{name}, line {mark.line + 1 if mark else 1}"
    )


class _Unpacker:
    def __init__(self, source: str, name: str) -> None:
        self.source, self.name = source, name
        self.lines: dict[KeyPath, int] = {}
        self.values_seen = self.characters_seen = 0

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
        return self._scalar(node)

    def _scalar(self, node: yaml.Node) -> str:
        self.characters_seen += len(node.value)
        if self.characters_seen > MAX_SPEC_BYTES:
            raise self._error(node, _TOO_LONG, "Use fewer aliases.")
        if node.tag.startswith("!") or "python" in node.tag:
            raise self._error(node, f"YAML reads {node.tag!r} as a tag.", "If it is text, put it in quotes.")
        return str(node.value) if getattr(node, "style", None) else Unquoted(node.value)

    def _sequence(self, node: yaml.SequenceNode, keys: KeyPath, depth: int) -> list[Any]:
        self._refuse_thousands_commas(node)
        for index, item in enumerate(node.value):
            self.lines[(*keys, index)] = item.start_mark.line + 1
            if isinstance(item, yaml.ScalarNode):  # names in a list are looked up by name too
                self.lines[(*keys, item.value)] = item.start_mark.line + 1
        return [self.unpack(item, (*keys, index), depth + 1) for index, item in enumerate(node.value)]

    def _refuse_thousands_commas(self, node: yaml.SequenceNode) -> None:
        """YAML reads `[10,000, 20,500]` as four numbers."""
        joined = [(a, b) for a, b in pairwise(node.value) if b.start_mark.index == a.end_mark.index + 1]
        for first, second in joined:
            text = self.source[first.start_mark.index : second.end_mark.index]
            others_are_spaced = len(joined) < len(node.value) - 1
            if _GROUPED.fullmatch(text) and (others_are_spaced or second.value.startswith("0")):
                fix = f"Write {text.replace(',', '')}, or put a space after the comma."
                raise self._error(first, f"In a list, {text} is two numbers.", fix)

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
            path = (*keys, str(self._scalar(key)))
            if key.value in own:
                cause = f"The key {key.value!r} is repeated; it first appears on line {self.lines[path]}."
                raise self._error(key, cause, "Keep one.")
            self.lines[path] = key.start_mark.line + 1
            # `- age: {…}` in a list is looked up as `age: {…}`.
            self.lines.setdefault(tuple(part for part in path if isinstance(part, str)), self.lines[path])
            if color := _COMMENTED_COLOR.match(self.source, key.end_mark.index):
                raise self._error(key, f"YAML reads {color[1]} as a comment.", "Put it in quotes.")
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
