"""Matches further data or another model by the audit's own rules: `refit.data`, and challengers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset
from reportgen.data.formats.reading import data_sha256, missing_file
from reportgen.data.labels import folded, label_text
from reportgen.errors import InputError
from reportgen.intake.preparing import MatchedData, load_and_match
from reportgen.models.feeding import Feeder
from reportgen.spec import Spec
from reportgen.spec.sources import DataSpec

_MEANING = ("target", "positive_label", "weight", "missing", "special", "percent", "day_first")
_LAYOUT = ("encoding", "separator", "decimal", "thousands", "sheet", "header_row", "columns")
_MOST_SHARED_BY_CHANCE = 0.05


@dataclass(frozen=True)
class RefitData:
    """The rows of `refit.data`."""

    dataset: Dataset
    feeder: Feeder
    sha256: str
    holds_audited_rows: bool


def spec_with_only(spec: Spec, **sections: Any) -> Spec:
    """A spec of these sections alone, so that no other key asks for a column. Errors keep their lines."""
    bare = Spec.model_construct(**sections)
    bare._origin = spec.origin
    return bare


def read_refit_data(audited: MatchedData, model: Any = None) -> RefitData | None:
    """`model` is the caller's own object, if the spec does not name the model."""
    spec, keys = audited.spec, ("refit", "data")
    if not (spec.refit and spec.refit.data) or audited.source.kind == "score_column":
        return None
    if not (path := spec.resolve(spec.refit.data)).exists():
        cause, fix = missing_file(path)
        raise InputError(spec.problem(keys, cause, fix or "Paths are relative to the spec's folder."))
    same_format = path.suffix.lower() == spec.resolve(audited.as_read.name).suffix.lower()
    options = {key: getattr(spec.data, key) for key in _MEANING + _LAYOUT * same_format}
    searches = spec.alternatives is not None and spec.alternatives.budget > 0
    if searches and spec.outcome and spec.outcome.thresholds:
        options["segment"] = spec.data.segment
    reading = spec_with_only(
        spec,
        model=spec.model,
        data=DataSpec.model_construct(**options),
        derived=spec.derived,
        features=spec.features,
        sensitive_attributes=spec.sensitive_attributes if searches else {},
    )
    try:
        matched = load_and_match(reading, model, path)
    except InputError as error:
        where = spec.origin.where(keys)
        raise InputError(*(replace(problem, where=where) for problem in error.problems)) from error
    alike = audited.dataset
    if audited.plan.positive_is_rest and alike.target is not None:
        alike = replace(alike, target=1 - alike.target)
    shared = _holds_rows_of(matched.dataset, alike, spec.model.inputs or ())
    return RefitData(matched.dataset, matched.feeder, data_sha256(path), shared)


def _holds_rows_of(training: Dataset, audited: Dataset, inputs: tuple[str, ...]) -> bool:
    """Different people can have equal rows. How often, the repeats within the training rows tell."""
    known, asked = (_row_hashes(rows, inputs) for rows in (training, audited))
    by_chance = known.duplicated(keep=False).mean()
    margin = _MOST_SHARED_BY_CHANCE + 3 * np.sqrt(by_chance * (1 - by_chance) / len(asked))
    return bool(asked.isin(known).mean() > by_chance + margin)


def _row_hashes(rows: Dataset, inputs: tuple[str, ...]) -> pd.Series:
    def comparable(column: pd.Series) -> pd.Series:
        if column.dtype.kind in "iuf":
            return column.astype(np.float32)  # a text file may hold fewer digits
        return column.astype("category").map(lambda level: folded(label_text(level)), "ignore").astype(object)

    columns = [comparable(rows.table[name]) for name in inputs]
    columns += [] if rows.target is None else [pd.Series(rows.target, dtype=np.float32)]
    return pd.util.hash_pandas_object(pd.concat(columns, axis=1, ignore_index=True), index=False)
