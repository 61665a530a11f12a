"""A model that was fitted on `pd.get_dummies(table)`, audited on the table's own columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.columns.distinct_values import DistinctValues, Unreadable
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.labels import USUAL_MISSING, folded, label_finder, label_text, name_finder, quoted, tidy
from reportgen.models.model import DataPreview, Expected, Model
from reportgen.wording import count, listing

Dummies = Mapping[str, str]  # of one column: the level that each of the model's names stands for


def with_dummies(model: Model, raw: RawTable) -> tuple[Model, list[str]]:
    """The model as one that takes `sex` where it stores `sex_Male`, and the sentences that say so."""
    sources, partly = {}, []
    for position, dummies in _candidates(model, raw).items():
        name = tidy(raw.headers[position])
        if (without := _levels_without(raw.columns[position], dummies)) is not None:
            sources[name] = dummies
            partly += [f"{count(without, 'level')} of {name!r}"] * bool(without)
    if not sources:
        return model, []
    repairs = [f"The model takes dummy columns, which were made from {quoted(sources)}."]
    if partly:
        repairs.append(f"The model has no dummy column for {listing(partly)}: such a level is 0 in all.")
    encoder = _DummyEncoder(model.names or (), sources)
    names = encoder.inputs
    expectations = partial(_expectations, model, encoder)
    return replace(model, names=names, width=len(names), encode=encoder, expectations=expectations), repairs


def _candidates(model: Model, raw: RawTable) -> dict[int, dict[str, str]]:
    """Names that the data lacks, by the column that they start with, unless that is an input itself."""
    finder, names = name_finder(raw.headers), model.names or ()
    inputs = {finder.one(name) for name in names}
    found: dict[int, dict[str, str]] = {}
    for name in names:
        if name in model.unused or finder.all(name):
            continue
        for cut in reversed([place for place, character in enumerate(name) if character == "_"]):
            if (position := finder.one(name[:cut])) is not None and position not in inputs:
                found.setdefault(position, {})[name] = name[cut + 1 :]
                break
    return found


def _levels_without(column: pd.Series, dummies: Dummies) -> int | None:
    """How many levels have no dummy. None if the names mean something else, as `age_log` and `age_65` do."""
    try:
        texts = {folded(label_text(value)) for value in DistinctValues.of(column).values} - {""}
    except Unreadable:
        return None
    levels = sorted(texts)
    places = _places(levels, dummies)
    without = [text for text, place in zip(levels, places, strict=True) if place < 0]
    stated = [text for text in without if text not in USUAL_MISSING]
    are_numbers = pd.to_numeric(pd.Series(stated, dtype=object), errors="coerce").notna().all()
    return None if len(without) == len(levels) or (are_numbers and len(stated) > 1) else len(without)


def _places(levels: Sequence[Any], dummies: Dummies) -> list[int]:
    """Each level's place among the dummies, or -1. Some libraries store a space as `_`."""
    finder = label_finder(level.replace("_", " ") for level in dummies.values())
    places = (finder.one(label_text(level).replace("_", " ")) for level in levels)
    return [-1 if place is None else place for place in places]


@dataclass(frozen=True)
class _DummyEncoder:
    stored: tuple[str, ...]
    sources: Mapping[str, Dummies]

    @property
    def inputs(self) -> tuple[str, ...]:
        source_of = {name: source for source, dummies in self.sources.items() for name in dummies}
        return tuple(dict.fromkeys(source_of.get(name, name) for name in self.stored))

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        columns: dict[str, Any] = dict(frame.items())
        for source, dummies in self.sources.items():
            codes, levels = pd.factorize(frame[source])
            places = np.array(_places([*levels, "nan"], dummies))[codes]  # `dummy_na` makes a `_nan`
            columns |= {name: (places == place).astype(float) for place, name in enumerate(dummies)}
        return pd.DataFrame({name: columns[name] for name in self.stored})


def _expectations(model: Model, encoder: _DummyEncoder, preview: DataPreview) -> list[Expected]:
    inputs, stored = encoder.inputs, encoder.stored
    outer = {place: inputs.index(name) for place, name in enumerate(stored) if name in inputs}
    inner = dict(zip(stored, model.expectations(preview.through(outer, len(stored))), strict=True))
    return [inner.get(name, Expected("categorical", dtype="text")) for name in inputs]
