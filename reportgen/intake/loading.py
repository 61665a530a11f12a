"""From a spec to a scored table."""

import hashlib
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from reportgen.data.labels import find_label
from reportgen.errors import InputError
from reportgen.files import file_sha256
from reportgen.intake.inputs import Inputs
from reportgen.models import training
from reportgen.models.importing import import_object, source_file
from reportgen.models.predictor import Predictor
from reportgen.progress import Progress, silent
from reportgen.result.scope import DataRecord, LeftOut, ModelRecord
from reportgen.spec import Spec


def load_inputs(spec: Spec, model: Any = None, data: Any = None, progress: Progress = silent) -> Inputs:
    if isinstance(data, pd.DataFrame):
        table, data_name = data.reset_index(drop=True), "a DataFrame"
        data_hash = hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy().tobytes()).hexdigest()
    else:
        path = Path(data) if data else spec.resolve(spec.data.path or "")
        table = pd.read_csv(path, keep_default_na=False, na_values=[""])
        data_name, data_hash = path.name, file_sha256(path)
    options, read, model_hash, left_out = spec.model, len(table), None, []
    source: Any = "object" if model is not None else options.sources[0]
    if source == "path":
        file = spec.resolve(options.path or "")
        model, model_hash = joblib.load(file), file_sha256(file)
    elif source == "callable":
        model = import_object(spec, ("model", "callable"), options.callable or "")
        code = source_file(spec, options.callable or "")
        model_hash = file_sha256(code) if code else None
    others = [name for name in table if name not in (spec.data.target, spec.data.weight)]
    inputs = list(options.inputs or getattr(model, "feature_names_in_", others))
    values_only = hasattr(model, "predict") and not hasattr(model, "predict_proba")
    regression = options.task == "regression" or values_only
    weights = table[spec.data.weight].to_numpy(float) if spec.data.weight else np.ones(read)
    target = None
    if spec.data.target and regression:
        target = table[spec.data.target].to_numpy(float)
    elif spec.data.target:
        codes, labels = pd.factorize(table[spec.data.target])
        if (positive := find_label(options.positive_class, labels)) is None:
            raise InputError(spec.problem(("model", "positive_class"), "Name one of the target's labels."))
        target = np.where(codes < 0, np.nan, codes == positive)
    output: Any = (
        "value"
        if regression
        else options.output or ("score" if model is None and not options.train else "probability")
    )
    index, prepare = None, lambda frame: frame
    if source == "train" and options.train and target is not None:
        kinds = {n: float if pd.api.types.is_numeric_dtype(table[n]) else object for n in inputs}
        prepare = lambda frame: frame.astype(kinds)  # noqa: E731
        kept = training.held_out(spec, options.train, target, regression)
        frame = prepare(table.loc[~kept, inputs])
        model = training.fit(spec, options.train, frame, target[~kept], weights[~kept], regression)
        table, target, weights = table[kept].reset_index(drop=True), target[kept], weights[kept]
        left_out = [LeftOut(reason="Used to train the model", rows=read - len(table))]
    if hasattr(model, "predict_proba"):
        index = 1 if source == "train" else find_label(options.positive_class, model.classes_)
        score = lambda frame: model.predict_proba(frame)[:, index]  # noqa: E731
    else:
        score = getattr(model, "predict", model)
    if source == "score_column":
        inputs, predictor, scores = [], None, table[options.score_column].to_numpy(float)
    else:
        estimator = model if hasattr(model, "predict") else None
        predictor = Predictor(tuple(inputs), score, output == "probability", prepare, estimator, index)
        scores = predictor(table)
    task: Any = "regression" if regression else "classification"
    names = {"value": f"predicted {spec.data.target or 'value'}", "score": "score"}
    record = ModelRecord(
        source=source,
        name=str(options.path or options.callable or options.score_column or type(model).__name__),
        description=type(model).__name__,
        inputs=inputs,
        task=task,
        output=output,
        output_name=options.output_label or names.get(output, f"probability of {options.positive_class}"),
        output_unit=options.output_unit,
        positive_class=options.positive_class,
    )
    resolved = spec.model_copy(
        update={"model": options.model_copy(update={"inputs": tuple(inputs), "task": task})}
    )
    rows = DataRecord(name=data_name, rows_read=read, rows_used=len(table), left_out=left_out)
    return Inputs(
        resolved, table, predictor, scores, target, weights, None, rows, record, data_hash, model_hash
    )
