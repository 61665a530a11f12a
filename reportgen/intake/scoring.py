"""From a spec to a scored table: match the data to the model, score it, and test the scores."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from reportgen.arrays import Floats, Mask
from reportgen.data.dataset import Dataset
from reportgen.data.formats.reading import data_sha256
from reportgen.data.sampling import Sample
from reportgen.errors import InputError, Problem
from reportgen.intake import model_validation
from reportgen.intake.fitting import train_model
from reportgen.intake.matching.table_plan import TablePlan, numbers_in
from reportgen.intake.output_kind import OutputKind
from reportgen.intake.preparing import Prepared, prepare_inputs
from reportgen.intake.sources import ModelSource, data_source
from reportgen.models.model import Model
from reportgen.models.predictor import Predictor
from reportgen.models.saved import other_version
from reportgen.progress import Progress, silent, tracked
from reportgen.result.scope import DataRecord, ModelRecord
from reportgen.spec import Spec
from reportgen.wording import count


@dataclass(frozen=True)
class Scoring:
    """One model's outputs for a data set."""

    spec: Spec  # resolved: each column in one spelling, and the model's inputs, task and output filled in
    dataset: Dataset  # the rows to audit
    predictor: Predictor | None  # None with `model.score_column`
    scores: Floats
    model_threshold: float | None  # the model's own cut on `scores`, if it stores one
    data: DataRecord
    model: ModelRecord
    data_sha256: str
    model_sha256: str | None
    training: Dataset | None = None  # the rows that `model.train` fitted the model on
    libraries: tuple[str, ...] = ()  # distributions that the model needs, for provenance
    plan: TablePlan | None = None  # how the table was made, to be applied to further parts of the same data

    def where(self, chosen: Mask) -> "Scoring":
        return replace(self, dataset=self.dataset.where(chosen), scores=self.scores[chosen])

    def sampled(self, sample: Sample) -> "Scoring":
        """The sampled rows, weighted to stand for all."""
        dataset = replace(self.dataset.take(sample.rows), weights=sample.weights)
        return replace(self, dataset=dataset, scores=self.scores[sample.rows])


def load_and_score(spec: Spec, model: Any = None, data: Any = None, progress: Progress = silent) -> Scoring:
    """`model` and `data` replace what the spec names."""
    progress("Reading", 0, 1)
    prepared = prepare_inputs(spec, model, data)
    data_hash = data_sha256(data_source(spec, data))
    progress("Reading", 1, 1)
    return score_prepared(prepared, data_hash, progress)


def score_prepared(
    prepared: Prepared, data_hash: str, progress: Progress = silent, trial_rows: int | None = None
) -> Scoring:
    """With `trial_rows`, only about so many rows are trained on and scored."""
    spec, source, output_kind, rows = prepared.plan.spec, prepared.source, prepared.output_kind, prepared.rows
    model, feeder, class_index = source.model, prepared.feeder, output_kind.class_index
    if not len(rows.table):
        reasons = "; ".join(entry.reason.lower() for entry in rows.left_out)
        raise InputError(
            Problem(f"No row is left to audit: {reasons}.", "Check the export.", prepared.record.name)
        )
    training = None
    if spec.model.train:
        progress("Training", 0, 1)
        model, feeder, training, rows = train_model(
            spec, spec.model.train, rows, output_kind.task == "regression", trial_rows
        )
        class_index = 1 if model.classes else None
        progress("Training", 1, 1)
    if trial_rows:
        rows = rows.without(~_trial_sample(spec, rows.table, trial_rows), "Not needed for a trial")
    notes = list(output_kind.notes)
    if model is None:
        predictor, scores = None, numbers_in(rows.table[spec.model.score_column])
    else:
        predictor = Predictor(
            spec.model.inputs or (),
            model.predict if class_index is None else partial(_class_column, model, class_index),
            output_kind.output == "probability",
            feeder,
            model.estimator,
            class_index,
            spec.origin.where(source.keys),
            str(other_version(model.saved_with)) if model.saved_with else prepared.advice,
            feeder(_whole_row(rows.table)) if "xgboost" in model.libraries else None,
        )
        scores = _scores(predictor, rows.table, progress)
        notes += _version_notes(model) + model_validation.check_repeatable(predictor, rows.table, scores)
    notes += model_validation.check_recorded(spec, rows.table, scores, output_kind.output == "probability")
    if output_kind.task == "classification":
        notes += model_validation.check_direction(scores, rows.target, output_kind.label)
    return Scoring(
        spec=_resolved(spec, output_kind),
        dataset=rows,
        predictor=predictor,
        scores=scores,
        model_threshold=output_kind.threshold,
        data=_data_record(prepared.record, rows),
        model=_model_record(spec, source, model, output_kind, notes),
        data_sha256=data_hash,
        model_sha256=source.sha256,
        training=training,
        libraries=model.libraries if model else (),
        plan=prepared.plan,
    )


def _class_column(model: Model, index: int, frame: pd.DataFrame) -> Any:
    output = np.asarray(model.predict(frame))
    if output.shape[1:] != (len(model.classes or ()),):
        raise ValueError(f"its output has shape {output.shape}, not a column for each class")
    return output[:, index]


def _whole_row(table: pd.DataFrame) -> pd.DataFrame:
    firsts = {name: column.take([column.notna().argmax()]) for name, column in table.items()}
    return pd.DataFrame({name: first.reset_index(drop=True) for name, first in firsts.items()})


def _scores(predictor: Predictor, table: pd.DataFrame, progress: Progress) -> Floats:
    starts = tracked(range(0, len(table), predictor.batch_rows), "Scoring", progress)
    return np.concatenate([predictor(table.iloc[start : start + predictor.batch_rows]) for start in starts])


def _trial_sample(spec: Spec, table: pd.DataFrame, size: int) -> Mask:
    """Random rows, and one of each level and each extreme, so that whatever the spec refers to is there."""
    chosen = np.random.default_rng(spec.seed).random(len(table)) < size / len(table)
    for name in dict.fromkeys([*(spec.model.inputs or ()), *spec.sensitive_attributes]):
        column = table[name]
        chosen[column.isna().argmax()] = True
        if isinstance(column.dtype, pd.CategoricalDtype) or name in spec.sensitive_attributes:
            chosen[np.flatnonzero(~column.duplicated())[:size]] = True
        elif column.count():
            chosen[[column.argmin(), column.argmax()]] = True
    return chosen


def _version_notes(model: Model) -> list[str]:
    versions = f"was saved with scikit-learn {model.saved_with} and loaded with {sklearn.__version__}"
    return [f"The model {versions}."] if model.saved_with else []


def _resolved(spec: Spec, output_kind: OutputKind) -> Spec:
    output = None if output_kind.output == "value" else output_kind.output
    return spec.model_copy(
        update={"model": spec.model.model_copy(update={"task": output_kind.task, "output": output})}
    )


def _data_record(record: DataRecord, rows: Dataset) -> DataRecord:
    notes = list(record.notes)
    if rows.target is not None and (unknown := int(np.isnan(rows.target).sum())):
        notes.append(
            f"The true outcome is missing in {count(unknown, 'row')}. "
            "Such rows count in the curves and the decision rates, but not in performance or error rates."
        )
    return record.model_copy(
        update={"rows_used": len(rows.table), "left_out": list(rows.left_out), "notes": notes}
    )


def _model_record(
    spec: Spec, source: ModelSource, model: Model | None, output_kind: OutputKind, notes: list[str]
) -> ModelRecord:
    return ModelRecord(
        source=source.kind,
        name=source.name,
        description=model.description if model else "column of recorded scores",
        inputs=list(spec.model.inputs or ()),
        task=output_kind.task,
        output=output_kind.output,
        output_name=output_kind.name,
        output_unit=spec.model.output_unit,
        positive_class=output_kind.label,
        notes=notes,
    )
