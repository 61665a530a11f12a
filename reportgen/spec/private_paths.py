"""Keeps the folders of the author's machine out of a result, which is mailed and archived."""

from pathlib import PureWindowsPath
from typing import Any, TypeVar, get_args

from reportgen.spec.fields import FreeForm, PathText, Section

_Section = TypeVar("_Section", bound=Section)
_MAY_HOLD_PATHS = (get_args(PathText)[-1], get_args(FreeForm)[-1])  # their validators tell these types apart


def without_folders(section: _Section) -> _Section:
    """Each path that does not start in the spec's own folder is cut down to its last name."""
    changes = {}
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if (cut := _cut(value, _may_hold_paths([field.annotation, *field.metadata]))) != value:
            changes[name] = cut
    return section.model_copy(update=changes)


def _may_hold_paths(annotations: Any) -> bool:
    return any(one in _MAY_HOLD_PATHS or _may_hold_paths(get_args(one)) for one in annotations)


def _cut(value: Any, may_be_path: bool) -> Any:
    if isinstance(value, Section):
        return without_folders(value)
    if isinstance(value, dict):
        return {key: _cut(item, may_be_path) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_cut(item, may_be_path) for item in value)
    if not (may_be_path and isinstance(value, str)):
        return value
    path = PureWindowsPath(value)  # which understands both kinds of slash
    is_elsewhere = bool(path.root) or value.startswith(("~", ".."))
    return path.name if is_elsewhere and len(path.parts) > 1 else value
