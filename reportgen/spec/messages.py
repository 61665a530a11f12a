"""Validation errors, reworded for the person who typed the spec."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from reportgen.errors import Problem, suggest
from reportgen.spec.origin import KeyPath, Origin
from reportgen.spec.root import Spec

MOST_PROBLEMS = 30  # each costs a search for the nearest name
_WANTED = {
    "bool": "`true` or `false`",
    "date": "a real date, written like 2027-06-30",
    "dict": "a mapping of `key: value` lines",
    "finite": "a finite number",
    "float": "a number, with a point for decimals and no `%`",
    "int": "a whole number, without separators",
    "string": "text; if it starts with `[` or `{`, put it in quotes",
    "tuple": "a list, such as [a, b]",
}
_WHEN_MISSING = {
    "model": "Add `model:` with one of path, callable, train or score_column.",
    "data": "Add `data:` with the table's path.",
    "favorable": "Write `favorable: high` if a high output is good for the person, or `favorable: low`.",
}
_PATTERNS = {
    "sha256": "Give the file's 64 hexadecimal digits.",
    "color": 'Write a color such as "#1f4e79", in quotes.',
}


def explain(error: ValidationError, origin: Origin) -> list[Problem]:
    details = error.errors()
    parents = {detail["loc"][:n] for detail in details for n in range(len(detail["loc"]))}
    problems: dict[KeyPath, Problem] = {}
    for detail in details:
        # A list whose items were refused also comes out too short, which says nothing new.
        if detail["type"] == "too_short" and detail["loc"] in parents:
            continue
        keys = tuple(key for key in detail["loc"] if key not in ("int", "float", "str", "[key]"))
        problems.setdefault(keys, Problem(*_reword(detail, keys), origin.where(keys)))
        if len(problems) == MOST_PROBLEMS:
            break
    return list(problems.values())


def _reword(detail: ErrorDetails, keys: KeyPath) -> tuple[str, str]:
    kind, key, context = detail["type"], str(keys[-1]) if keys else "", detail.get("ctx", {})
    given = _shown(detail["input"])
    if kind == "extra_forbidden":
        return f"Unknown key {key!r}.", _fix_unknown_key(key, keys[:-1])
    if kind == "missing" or (detail["input"] is None and key in _WHEN_MISSING):
        return f"`{key}` is required.", _WHEN_MISSING.get(key, "Add it.")
    if detail["loc"][-1:] == ("int",):
        return f"{given} cannot be used here.", "It should be a number, a date or a level."
    if kind == "model_type":
        known = ", ".join(list(_section_at(keys).model_fields)[:4])
        return (
            f"{given} cannot be used here.",
            f"It should hold `key: value` lines, with keys such as {known}.",
        )
    if keys == ("outcome", "threshold") and isinstance(detail["input"], dict):
        return f"{given} cannot be used here.", "For a threshold by segment, the key is `thresholds`."
    if kind == "tuple_type" and keys[0] in ("pairs", "intersections"):
        return f"{given} cannot be used here.", "It should be a list of lists, such as [[a, b]]."
    if kind == "value_error":
        return str(context["error"]), ""
    if kind == "literal_error":
        return f"{given} is not allowed here.", suggest(
            given.strip("'"), re.findall(r"'(.*?)'", context["expected"])
        )
    if kind == "string_pattern_mismatch":
        return f"{given} is not valid here.", _PATTERNS.get(key, "")
    if kind in ("too_long", "too_short") and "max_length" in context:
        return f"The list is longer than the limit of {context['max_length']} items.", "Shorten it."
    if kind == "less_than_equal":
        return f"{given} is past the limit of {context['le']}.", "Lower it."
    if wanted := _WANTED.get(kind.split("_")[0]) if "too_" not in kind else None:
        return f"{given} cannot be used here.", f"It should be {wanted}."
    rule = re.sub(r"^\w+ should", "It should", detail["msg"]).replace(" after validation", "")
    return f"{given} cannot be used here.", f"{rule}."


def _shown(value: Any) -> str:
    if value is None:
        return "An empty value"
    if isinstance(value, dict | list | tuple):
        return "This mapping" if isinstance(value, dict) else "This list"
    return repr(str(value)[:80])


def _section_at(keys: KeyPath) -> type[BaseModel]:
    section: type[BaseModel] = Spec
    remaining = iter(keys)
    for name in remaining:
        if (field := section.model_fields.get(str(name))) is None:
            continue
        if section is Spec and name in ("features", "sensitive_attributes"):
            next(remaining, None)  # the user's own column name
        section = next(sections_in(field.annotation), section)
    return section


def _fix_unknown_key(key: str, parents: KeyPath) -> str:
    fix = suggest(key, _section_at(parents).model_fields)
    homes = [
        f"under `{name}:`"
        for name, field in Spec.model_fields.items()
        if any(key in inner.model_fields for inner in sections_in(field.annotation))
    ] + ["at the top level"] * (key in Spec.model_fields)
    if homes and not fix.startswith("Did you mean"):
        return f"It belongs {' or '.join(homes)}; check its indentation."
    return fix


def sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)
