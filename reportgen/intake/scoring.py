"""Scores a data set with a model, and tests the scores."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.numbers import numbers_in
from reportgen.data.dataset import Dataset
from reportgen.data.formats.reading import data_sha256
from reportgen.data.group_scheme import attribute_values
from reportgen.data.sampling import Sample
from reportgen.data.slices import slices_of
from reportgen.derived.messages import derived_inputs
from reportgen.intake.model_remarks import review_outputs
from reportgen.intake.other_rows import RefitData
from reportgen.intake.output_kind import as_labels, gives_labels, stored_threshold
from reportgen.intake.preparing import MatchedData, load_and_match, train_if_asked
from reportgen.intake.scorecard import with_target_facing
from reportgen.intake.sources import data_source
from reportgen.models.model import Model
from reportgen.models.predictor import Predictor
from reportgen.models.saved import other_version
from reportgen.progress import Progress, one_step, silent, tracked
from reportgen.result.scope import DataRecord, ModelRecord
from reportgen.spec import Spec


@dataclass(frozen=True)
class Scoring(MatchedData):
    """One model's outputs for a data set."""

    predictor: Predictor | None  # None with `model.score_column`
    scores: Floats
    data: DataRecord
    model: ModelRecord
    data_sha256: str
    refit_data: RefitData | None = None

    @property
    def audited_in_training(self) -> bool:
        """Whether more audited rows are among `refit.data` than chance would put there."""
        return self.refit_data is not None and self.refit_data.holds_audited_rows

    @property
    def model_threshold(self) -> float | None:
        return stored_threshold(self.source.model, self.output_kind.class_index)

    def sampled(self, sample: Sample) -> "Scoring":
        """The sampled rows, weighted to stand for all."""
        dataset = replace(self.dataset.take(sample.rows), weights=sample.weights)
        return replace(self, dataset=dataset, scores=self.scores[sample.rows])


def load_and_score(spec: Spec, model: Any = None, data: Any = None, progress: Progress = silent) -> Scoring:
    """`model` and `data` replace what the spec names."""
    progress("Reading", 0, 1)
    matched = load_and_match(spec, model, data)
    data_hash = data_sha256(data_source(spec, data))
    progress("Reading", 1, 1)
    return scoring_of(train_if_asked(matched, progress), data_hash, progress)


def predictor_of(model: Model, matched: MatchedData) -> Predictor:
    """For the matched model, or another that takes the same inputs in the same form."""
    kind = matched.output_kind
    if model.classes != kind.classes:
        raise ValueError(f"The model has the classes {model.classes}, and not {kind.classes}.")
    return Predictor(
        matched.spec.model.inputs or (),
        model.predict if kind.class_index is None else partial(_class_column, model, kind.class_index),
        kind.output == "probability",
        matched.feeder,
        model.estimator,
        kind.class_index,
        matched.spec.origin.where(matched.source.keys),
        str(other_version(model.saved_with)) if model.saved_with else matched.advice,
        matched.feeder(_whole_row(matched.dataset.table)) if model.fails_on_empty_category else None,
    )


def score(dataset: Dataset, predictor: Predictor, progress: Progress = silent) -> Floats:
    table, step = dataset.table, predictor.batch_rows
    starts = tracked(range(0, len(table), step), "Scoring", progress)
    return np.concatenate([predictor(table.iloc[start : start + step]) for start in starts])


def scoring_of(matched: MatchedData, data_hash: str = "", progress: Progress = silent) -> Scoring:
    """Scores the rows with the matched model, tests the scores, and records both for the report."""
    dataset, model = matched.dataset, matched.source.model
    predictor = predictor_of(model, matched) if model else None
    if predictor is None:
        scores = numbers_in(dataset.table[matched.spec.model.score_column])
    else:
        scores = score(dataset, predictor, progress)
    matched = with_target_facing(matched, scores)
    with one_step("Testing the outputs", progress):
        remarks = review_outputs(matched, predictor, scores)
    # A spec that asks for log-odds says that the outputs are probabilities. The caveat still stands.
    if (
        predictor
        and matched.spec.effects.scale != "logit"
        and gives_labels(model, matched.output_kind, scores)
    ):
        matched, predictor = _with_labels(matched), replace(predictor, probability=False)
    spec, kind = matched.spec, matched.output_kind
    record = ModelRecord(
        source=matched.source.kind,
        name=matched.source.name,
        description=model.description if model else "column of recorded scores",
        inputs=list(spec.model.inputs or ()),
        derived=derived_inputs(matched.derivations),
        task=kind.task,
        output=kind.output,
        output_name=kind.name,
        output_unit=spec.model.output_unit,
        positive_class=kind.label,
        notes=remarks.notes,
        caveats=remarks.caveats,
        inputs_assumed=matched.inputs_assumed,
        scale_mismatch=remarks.scale_mismatch,
    )
    inherited = {field.name: getattr(matched, field.name) for field in fields(MatchedData)}
    data = data_record(matched.spec, matched.as_read, dataset)
    return Scoring(
        **inherited, predictor=predictor, scores=scores, data=data, model=record, data_sha256=data_hash
    )


def _with_labels(matched: MatchedData) -> MatchedData:
    spec = matched.spec
    spec = spec.model_copy(update={"model": spec.model.model_copy(update={"output": "score"})})
    return replace(matched, spec=spec, output_kind=as_labels(spec, matched.output_kind))


def thinned(matched: MatchedData, size: int) -> MatchedData:
    """About `size` random rows, and one of each level and extreme, so that all the spec names is there."""
    spec, table = matched.spec, matched.dataset.table
    chosen = np.random.default_rng(spec.seed).random(len(table)) < size / len(table)
    attributes = attribute_values(spec, table)
    for name in dict.fromkeys([*matched.derivations.columns, *attributes]):
        column = attributes[name] if name in attributes else table[name]
        chosen[column.isna().argmax()] = True
        if isinstance(column.dtype, pd.CategoricalDtype) or name in spec.sensitive_attributes:
            chosen[np.flatnonzero(~column.duplicated())[:size]] = True
        elif column.count():
            chosen[[column.argmin(), column.argmax()]] = True
    for labels in slices_of(spec, table).values():
        chosen[np.unique(labels.codes, return_index=True)[1]] = True
    return replace(matched, dataset=matched.dataset.without(~chosen, "Not needed for a trial"))


def _class_column(model: Model, index: int, frame: pd.DataFrame) -> Any:
    output = np.asarray(model.predict(frame))
    if output.shape[1:] != (len(model.classes or ()),):
        raise ValueError(f"its output has shape {output.shape}, not a column for each class")
    return output[:, index]


def _whole_row(table: pd.DataFrame) -> pd.DataFrame:
    firsts = {name: column.take([column.notna().argmax()]) for name, column in table.items()}
    return pd.DataFrame({name: first.reset_index(drop=True) for name, first in firsts.items()})


def data_record(spec: Spec, record: DataRecord, rows: Dataset) -> DataRecord:
    notes = list(record.notes)
    if rows.target is not None and (unknown := int(np.isnan(rows.target).sum())):
        notes.append(
            f"The true outcome is missing in {spec.head_count(unknown, 'row', 'rows')}. "
            "Such rows count in the curves and the decision rates, but not in performance or error rates."
        )
    changes = {"rows_used": len(rows.table), "left_out": list(rows.left_out), "notes": notes}
    return record.model_copy(update=changes)
