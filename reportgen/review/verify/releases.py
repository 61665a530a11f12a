"""Release numbers, and the fields that each earlier release stored."""

import json
import re
from functools import cache
from pathlib import Path

from pydantic import BaseModel


@cache
def release_number(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))


def is_later_addition(record: BaseModel, name: str, version: str) -> bool:
    """Whether the field was added after that release, and the record says nothing in it.

    That a file lacks a key shows nothing: it may have been deleted, and `render` writes the missing keys.
    """
    kind = type(record)
    if (known := _fields_of(version)) is None or name in known.get(kind.__name__, ()):
        return False
    return bool(
        getattr(record, name)
        == kind.model_fields[name].get_default(call_default_factory=True, validated_data={})
    )


@cache
def _fields_of(version: str) -> dict[str, list[str]] | None:
    """By type, from the first list that is of that release or a later one. None if there is none."""
    lists = {release_number(file.stem): file for file in Path(__file__).parent.glob("fields-*.json")}
    release = min((number for number in lists if number >= release_number(version)), default=None)
    return None if release is None else json.loads(lists[release].read_bytes())
