"""The settings of a rerun: the spec file's, and the stored ones where a default has changed since."""

from typing import Any, TypeVar

from pydantic import BaseModel

from reportgen.result.audit import AuditResult
from reportgen.spec import Spec
from reportgen.version import __version__

_Section = TypeVar("_Section", bound=BaseModel)
_SECTIONS_OF_METHOD = ("effects", "checks")


def with_stored_defaults(spec: Spec, stored: AuditResult) -> Spec:
    """Only numbers of method are taken over, so a result cannot switch a check off or accept a flag."""
    if stored.provenance.reportgen_version == __version__:
        return spec
    filled = {name: _filled(getattr(spec, name), getattr(stored.spec, name)) for name in _SECTIONS_OF_METHOD}
    return spec.model_copy(update=filled)


def _is_number_of_method(default: Any, stored: Any) -> bool:
    return type(stored) in (int, float) and (type(default) in (int, float) or default == "auto")


def _filled(stated: _Section, stored: _Section) -> _Section:
    changes: dict[str, Any] = {}
    for name, value in stated:
        then = getattr(stored, name)
        if isinstance(value, BaseModel) and type(value) is type(then):
            changes[name] = _filled(value, then)
        elif name not in stated.model_fields_set and _is_number_of_method(value, then):
            changes[name] = then
    return stated.model_copy(update={name: v for name, v in changes.items() if v != getattr(stated, name)})
