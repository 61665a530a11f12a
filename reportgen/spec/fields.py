"""Building blocks of the spec. YAML scalars arrive as text, and each field's type converts them."""

import datetime
import re
import sys
from collections import Counter
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
)

Item = TypeVar("Item")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Unquoted(str):
    """A YAML scalar written without quotes, which a free-form field may read as a number or a flag."""


_INTEGER = re.compile(r"[-+]?(0|[1-9]\d*)")
_DECIMAL = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None}


def _as_number(value: Any) -> Any:
    """Unquoted numbers become numbers; `01234` and `1:30` stay text."""
    if isinstance(value, Unquoted):
        if len(value) > sys.float_info.max_10_exp:
            return str(value)
        if _INTEGER.fullmatch(value):
            return int(value)
        return float(value) if _DECIMAL.fullmatch(value) else str(value)
    return value


def _as_free_form(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_free_form(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_free_form(item) for item in value]
    if isinstance(value, Unquoted) and value.lower() in _CONSTANTS:
        return _CONSTANTS[value.lower()]
    return _as_number(value)


def _as_text(value: Any) -> Any:
    if hasattr(value, "item") and not getattr(value, "ndim", 0):
        value = value.item()
    if isinstance(value, str | int | float | datetime.date) or hasattr(value, "__fspath__"):
        return str(value)
    return value


def _as_point(value: Any) -> Any:
    if isinstance(value, bool | datetime.date):
        return str(value)
    return _as_number(value)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _lowercase(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _count_or_all(value: Any, validate: Any) -> Any:
    try:
        return validate(_lowercase(value))
    except ValidationError:
        raise ValueError(f"{value!r} is neither a whole number from 2 up nor `all`.") from None


def _count_all_or_auto(value: Any, validate: Any) -> Any:
    try:
        return validate(_lowercase(value))
    except ValidationError:
        raise ValueError(f"{value!r} is neither a whole number from 2 up nor `all` or `auto`.") from None


def _possible_path(text: str) -> str:
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"{text[:80]!r} holds a control character. Put a Windows path in single quotes.")
    if len(text) > 1000 or any(len(part.encode()) > 255 for part in re.split(r"[/\\]", text)):
        raise ValueError("This is too long to be a path.")
    return text


def names_with_options(value: Any) -> Any:
    """Accept `[a, b]`, `[a, {b: {…}}]` and `{a: , b: {…}}` alike."""
    value = _as_list(value)
    if isinstance(value, dict):
        entries = list(value.items())
    elif isinstance(value, list | tuple):
        entries = []
        for item in value:
            if isinstance(item, list | tuple):
                raise ValueError("Each entry should be a name, not a list.")
            entries += item.items() if isinstance(item, dict) else [(item, None)]
    else:
        return value
    require_distinct([str(name) for name, _ in entries])
    return {str(name): {} if options is None else options for name, options in entries}


def require_distinct(items: Any) -> Any:
    if repeated := [item for item, times in Counter(items).items() if times > 1]:
        raise ValueError(f"{repeated[0]!r} is listed more than once. Remove the repeat.")
    return items


# A name or a label. `Yes`, `1` and `01234` all stay as they were typed.
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
PathText = Annotated[Text, AfterValidator(_possible_path)]
# A value of a feature: a number, a date or a level.
Point = Annotated[int | float | str, BeforeValidator(_as_point)]
FreeForm = Annotated[dict[str, Any], BeforeValidator(_as_free_form)]
RowCount = Annotated[Annotated[int, Field(ge=2)] | Literal["all"], WrapValidator(_count_or_all)]
RowCountOrAuto = Annotated[
    Annotated[int, Field(ge=2)] | Literal["all", "auto"], WrapValidator(_count_all_or_auto)
]
Share = Annotated[float, Field(gt=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
# A keyword, in any letter case.
Choice = Annotated[Item, BeforeValidator(_lowercase)]
# A list, where one item may be written without brackets.
Several = Annotated[tuple[Item, ...], BeforeValidator(_as_list)]
