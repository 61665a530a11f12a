"""Rewrites the tables of docs/spec.md from the spec's types: `python docs/update_spec.py`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reportgen.spec import Spec

PAGE = Path(__file__).with_name("spec.md")
MARKER = "<!-- `python docs/update_spec.py` writes everything below this line. -->\n"
SCHEMA = Spec.model_json_schema()
WORDS = {"string": "text", "integer": "whole number", "boolean": "true or false", "object": "mapping"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def options(field: dict[str, Any]) -> list[dict[str, Any]]:
    return [option for option in field.get("anyOf", [field]) if option.get("type") != "null"]


def section_in(field: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """The section that a key holds, and what its path gains: `[]` in a list, `.NAME` in a mapping."""
    for option in options(field):
        if "$ref" in option:
            return "", SCHEMA["$defs"][option["$ref"].rpartition("/")[2]]
        for key, step in (("items", "[]"), ("additionalProperties", ".NAME")):
            if isinstance(option.get(key), dict) and (inner := section_in(option[key])):
                return step + inner[0], inner[1]
    return None


def kind(field: dict[str, Any]) -> str:
    choices = options(field)
    if [option.get("type") for option in choices] == ["string", "number", "boolean"]:
        return "text"
    if len(choices) > 1:
        return " or ".join(dict.fromkeys(map(kind, choices))).replace("whole number or number", "number")
    [only] = choices
    if "enum" in only or "const" in only:
        return ", ".join(f"`{value}`" for value in only.get("enum") or [only["const"]])
    if only.get("type") == "array":
        return f"list ({kind(only['items'])})"
    limits = [f"{sign} {only[key]:.15g}" for key, sign in BOUNDS.items() if key in only]
    name = only.get("format") or only.get("type", "mapping")
    return ", ".join([WORDS.get(name, name), *limits])


def default(field: dict[str, Any]) -> str:
    value = field.get("default")
    if value is None or value == [] or isinstance(value, dict):
        return ""
    return "`" + json.dumps(value, ensure_ascii=False).replace('"', "") + "`"


def tables(path: str, section: dict[str, Any]) -> Iterator[str]:
    yield f"\n## `{path}`\n" if path else "\n## Top level\n"
    yield "\n| key | value | default | meaning |\n|---|---|---|---|\n"
    for key, field in section["properties"].items():
        usual = "required" if key in section.get("required", ()) else default(field)
        meaning = " ".join(field.get("description", "").split()).replace("|", "\\|")
        yield f"| `{key}` | {kind(field)} | {usual} | {meaning} |\n"
    for key, field in section["properties"].items():
        if inner := section_in(field):
            yield from tables(f"{path}.{key}{inner[0]}".lstrip("."), inner[1])


def updated_page() -> str:
    introduction = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    return introduction + MARKER + "".join(tables("", SCHEMA))


if __name__ == "__main__":
    PAGE.write_text(updated_page(), encoding="utf-8")
