"""Edits of a result, found from its types, so that they include any field that is added later."""

import datetime
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

_PLAIN = {
    bool: True,
    int: 7,
    float: 0.7,
    datetime.date: datetime.date(2020, 1, 1),
    datetime.datetime: datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC),
}


def _is_model(kind):
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def fields_of(kind, known=None):
    """Every `Type.field` that a value of this type can hold."""
    known = set() if known is None else known
    for name, field in kind.model_fields.items() if _is_model(kind) else ():
        if f"{kind.__name__}.{name}" not in known:
            known.add(f"{kind.__name__}.{name}")
            fields_of(field.annotation, known)
    for part in get_args(kind):
        fields_of(part, known)
    return known


def example(kind):
    """A value of that type with nothing left empty."""
    origin, parts = get_origin(kind), [part for part in get_args(kind) if part is not NoneType]
    if origin is Literal:
        return parts[0]
    if origin in (Annotated, Union, UnionType):
        return example(parts[0])
    if origin is dict:
        return {example(parts[0]): example(parts[1])}
    if origin is not None:
        return origin(example(part) for part in parts if part is not ...)
    if _is_model(kind):
        return kind.model_construct(**{name: example(f.annotation) for name, f in kind.model_fields.items()})
    return _PLAIN.get(kind, "text")


def _is_empty(value):
    return value is None or (isinstance(value, list | tuple | dict) and not value)


def filled(value, keep):
    """With an example in each empty field, apart from those named in `keep`. Only a list's first item."""
    if isinstance(value, list) and value:
        return [filled(value[0], keep), *value[1:]]
    if not isinstance(value, BaseModel):
        return value
    return value.model_copy(
        update={
            name: example(type(value).model_fields[name].annotation)
            if _is_empty(part)
            else filled(part, keep)
            for name, part in value
            if name not in keep
        }
    )


def edits(record, done=None):
    """Pairs of a `Type.field` and a copy of the record with that field changed. Each field comes once."""
    done = set() if done is None else done
    for name, value in record:
        field = f"{type(record).__name__}.{name}"
        if field not in done and not _is_empty(value):
            done.add(field)
            yield field, record.model_copy(update={name: _changed(value)})
        elif field not in done and f"empty {field}" not in done:
            done.add(f"empty {field}")
            yield field, record.model_copy(update={name: example(type(record).model_fields[name].annotation)})
        for inner, edited in _edits_inside(value, done):
            yield inner, record.model_copy(update={name: edited})


def _edits_inside(value, done):
    if isinstance(value, BaseModel):
        yield from edits(value, done)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from ((field, value | {key: edited}) for field, edited in _edits_inside(item, done))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            for field, edited in _edits_inside(item, done):
                yield field, type(value)([*value[:index], edited, *value[index + 1 :]])


def _changed(value):
    """A list loses its last item. A record is changed in its first field."""
    if isinstance(value, BaseModel):
        return next(edits(value))[1]
    if isinstance(value, dict):
        return dict(list(value.items())[:-1])
    if isinstance(value, list | tuple):
        return value[:-1]
    if isinstance(value, bool):
        return not value
    if isinstance(value, datetime.date):
        return value - datetime.timedelta(days=1)
    if value in (others := {"high": "medium", "medium": "high", "marginal": "high"}):
        return others[value]
    return value + 1 if isinstance(value, int | float) else f"{value} 987"
