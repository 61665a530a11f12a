"""Asks the model what it expects of each input, showing it the data where it needs that."""

import re
import warnings
from dataclasses import replace
from functools import cache

import pandas as pd

from reportgen.data.columns.cleaning import Conventions, Wanted, clean_column
from reportgen.data.columns.distinct_values import DistinctValues, Unreadable
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.labels import name_finder
from reportgen.intake.matching.column_names import Naming
from reportgen.models.feeding import Feed, Feeder
from reportgen.models.model import DataPreview, Expected, Model
from reportgen.spec.limits import MAX_LEVELS

_FEW_ROWS = 200


def preview_of(raw: RawTable, naming: Naming, conventions: Conventions) -> DataPreview:
    columns = [None if name is None else raw.columns[naming.positions[name]] for name, _ in naming.feeds]

    @cache
    def values(position: int) -> list[object]:
        try:
            found = (
                []
                if (column := columns[position]) is None
                else DistinctValues.of(column).values[:MAX_LEVELS].tolist()
            )
        except Unreadable:
            return []
        return [value for value in found if value != ""]

    def declared(position: int) -> list[object]:
        order = naming.spec.feature_options(naming.feeds[position][0] or "").order
        if order and all(re.fullmatch(r"0|-?[1-9]\d*", level) for level in order):
            return [int(level) for level in order]
        dtype = getattr(columns[position], "dtype", None)
        return list(order or (dtype.categories if isinstance(dtype, pd.CategoricalDtype) else ()))

    @cache
    def rows() -> pd.DataFrame | None:
        table, feeds = {}, []
        for (name, model_name), column in zip(naming.feeds, columns, strict=True):
            if name is not None and column is not None:
                wanted = Wanted(naming.spec.feature_options(name).kind)
                try:
                    table[name] = clean_column(column.iloc[:_FEW_ROWS], wanted, conventions).values
                except Unreadable:
                    return None  # reported when the whole column is read
            feeds.append(Feed(name, model_name, as_given(column, Expected())))
        return Feeder(tuple(feeds))(pd.DataFrame(table))

    return DataPreview(len(columns), values, declared, rows)


def as_given(column: pd.Series | None, expected: Expected) -> Expected:
    """A model that says nothing of an input gets a category as the category that it is."""
    if expected.kind is None and column is not None and isinstance(column.dtype, pd.CategoricalDtype):
        return replace(expected, dtype=column.dtype)
    return expected


def spellings_asked(model: Model, naming: Naming, preview: DataPreview) -> dict[int, str]:
    """A function stores no names, but its errors say which it looked for: `age` where the data has `AGE`."""
    asked: dict[int, str] = {}
    if (frame := preview.rows()) is None or len(naming.inputs) < preview.width:
        return asked
    finder, names = name_finder(frame.columns), list(frame.columns)
    for _ in names:
        found = {
            finder.one(name): name for name in _names_missed(model, frame.set_axis(names, axis=1).copy())
        }
        new = {
            place: name
            for place, name in found.items()
            if place is not None and name not in names and naming.positions[naming.inputs[place]] not in asked
        }
        if not new:
            break
        for place, name in new.items():
            names[place] = asked[naming.positions[naming.inputs[place]]] = name
    return asked


def _names_missed(model: Model, frame: pd.DataFrame) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            model.predict(frame)
    except (Exception, SystemExit) as error:
        return [single or double for single, double in re.findall(r"'([^']+)'|\"([^\"']+)\"", str(error))]
    return []
