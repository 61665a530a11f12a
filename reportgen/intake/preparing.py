"""All that comes before scoring: opening the model and the data, matching them, and training."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.columns.cleaning import ColumnNeeds, Conventions
from reportgen.data.dataset import Dataset, TablePlan
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.formats.reading import read_table
from reportgen.data.group_scheme import learn_groups
from reportgen.data.where import RowChoice, choose_rows
from reportgen.derived.derivations import Derivations
from reportgen.errors import InputError, Problem
from reportgen.intake.deriving import derive
from reportgen.intake.given_frame import GivenRows
from reportgen.intake.matching.column_names import ColumnNames, mentions, resolve_names
from reportgen.intake.matching.columns import MatchedColumns, match_columns
from reportgen.intake.matching.dummies import with_dummies
from reportgen.intake.matching.probing import preview_of, probed, spellings_asked
from reportgen.intake.matching.special_values import set_codes_apart
from reportgen.intake.matching.value_labels import CodedColumns
from reportgen.intake.output_kind import OutputKind, output_kind_of, target_needs
from reportgen.intake.sources import ModelSource, data_source, open_model, unusable_at
from reportgen.models import training
from reportgen.models.describing import describe
from reportgen.models.feeding import Feed, Feeder
from reportgen.models.model import Expected, Model
from reportgen.progress import Progress, silent, waiting_for_model
from reportgen.result.scope import DataRecord
from reportgen.spec import Spec
from reportgen.spec.derived import derived_mentions
from reportgen.wording import count

_NO_SOURCE = dict.fromkeys(("path", "callable", "train", "score_column", "sha256"))


@dataclass(frozen=True)
class MatchedData:
    """A data set and a model that are matched to each other, and not yet scored."""

    spec: Spec  # resolved: each column in one spelling, and the model's inputs, task and output filled in
    dataset: Dataset  # the rows to audit
    plan: TablePlan  # how the table was made, to be applied to further parts of the same data
    as_read: DataRecord  # before any row was left out
    source: ModelSource
    output_kind: OutputKind
    feeder: Feeder
    advice: str  # the likely causes in the data, should the model fail
    training: Dataset | None  # the rows that `model.train` fitted the model on
    derivations: Derivations
    inputs_assumed: bool  # whether neither the model nor the spec names them
    given_rows: GivenRows | None  # with a model and the caller's own DataFrame


def load_and_match(
    spec: Spec, model: Any = None, data: Any = None, folder_rows: int | None = None
) -> MatchedData:
    """Reports all problems at once. `folder_rows` limits what is read of a Parquet folder."""
    if model is not None:
        spec = spec.model_copy(update={"model": spec.model.model_copy(update=_NO_SOURCE)})
    problems: list[Problem] = []
    source = raw = output_kind = None
    with collecting(problems), waiting_for_model("load"):
        source = open_model(spec, model)
    fitted = source.model if source else None
    with collecting(problems):
        names = [name for _, name in (*mentions(spec), *derived_mentions(spec))]
        names += (fitted and fitted.names) or ()
        raw, choice = _chosen_rows(spec, data, names, folder_rows)
    if raw is None:
        raise InputError(*problems)
    rows_read = len(choice.kept) + raw.rows_passed_over
    coded = CodedColumns(spec, raw, fitted)
    if source and fitted:
        fitted, encodings = with_dummies(fitted, coded.as_model_takes(raw))
        source, raw.repairs = replace(source, model=fitted), raw.repairs + encodings
    given = list(raw.columns) if raw.in_memory and fitted else []  # matching takes them out of `raw`
    naming, matched = _match(coded.in_labels(spec, fitted), raw, coded, source, problems)
    special = set_codes_apart(naming, raw, matched)
    spec = special.spec
    if source is not None and (not spec.data.target or spec.data.target in matched.columns):
        with collecting(problems):
            output_kind = output_kind_of(spec, fitted, matched.columns)
    table = pd.DataFrame(matched.columns, copy=False)
    if problems or source is None or output_kind is None:
        raise InputError(*dict.fromkeys(problems + group_problems(spec, table)))
    output = None if output_kind.output == "value" else output_kind.output
    resolved = spec.model.model_copy(update={"task": output_kind.task, "output": output})
    spec = spec.model_copy(update={"model": resolved})
    headers = {name: raw.headers[position] for name, position in naming.positions.items()}
    complete = _needed_in_every_row(fitted, naming)
    plan = TablePlan(spec, raw.name, headers, matched.rules, output_kind.target_level, complete)
    plan = plan.with_weight_unit(table)
    dataset = plan.dataset_of(table, choice.left_out)
    if not len(dataset.table):
        reasons = "; ".join(entry.reason.lower() for entry in dataset.left_out)
        raise InputError(Problem(f"No row is left to audit: {reasons}.", "Check the export.", raw.name))
    record = DataRecord(
        name=raw.name,
        rows_read=rows_read,
        rows_used=rows_read,
        repairs=raw.repairs + naming.repairs + matched.repairs,
        notes=choice.notes + naming.notes + matched.notes + special.notes,
        caveats=special.caveats,
    )
    feeder = Feeder(tuple(matched.feeds), fitted.encode if fitted else None)
    inputs_assumed = fitted is not None and not naming.stated_inputs
    given_inputs = {name: given[naming.positions[name]] for name in naming.inputs if given}
    given_rows = GivenRows.of(given_inputs, table, complete) if given_inputs else None
    dataset, derivations = derive(spec, dataset)
    return MatchedData(
        spec,
        dataset,
        plan,
        record,
        source,
        output_kind,
        feeder,
        matched.advice,
        None,
        derivations,
        inputs_assumed,
        given_rows,
    )


def _needed_in_every_row(model: Model | None, naming: ColumnNames) -> tuple[str, ...]:
    if model is None or not model.skips_incomplete:
        return ()
    return tuple(name for name, stored in naming.feeds if name and stored not in model.fills_missing)


def _chosen_rows(
    spec: Spec, data: Any, names: list[str], folder_rows: int | None
) -> tuple[RawTable, RowChoice]:
    source, names = data_source(spec, data), [*names, *spec.data.where]
    raw = read_table(source, spec, names, folder_rows, lambda part: choose_rows(spec, part).kept)
    choice = choose_rows(spec, raw)
    if not choice.kept.any():
        reasons = [f"{entry.reason} in {count(entry.rows, 'row')}." for entry in choice.left_out]
        fix = " ".join(choice.notes + reasons) if raw.rows else "Check the values and the ranges."
        raise InputError(spec.problem(("data", "where"), "No row meets these conditions.", fix))
    return choice.of(raw), choice


@contextmanager
def collecting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems += error.problems


def group_problems(spec: Spec, table: pd.DataFrame) -> list[Problem]:
    """The problems of every attribute. Building the groups would stop at the first."""
    problems: list[Problem] = []
    for name, options in spec.sensitive_attributes.items():
        if all(column in table for column in spec.attribute_columns(name)):
            with collecting(problems):
                alone = {"sensitive_attributes": {name: options}, "intersections": ()}
                learn_groups(spec.model_copy(update=alone), table)
    return problems


def _match(
    spec: Spec, raw: RawTable, coded: CodedColumns, source: ModelSource | None, problems: list[Problem]
) -> tuple[ColumnNames, MatchedColumns]:
    model, conventions = source.model if source else None, Conventions.of(raw, spec.data)
    naming = resolve_names(spec, raw, source)
    if model and not (model.names or model.width or naming.problems):
        asked = spellings_asked(model, naming, preview_of(raw, naming, conventions))
        naming = resolve_names(spec, raw, source, asked)
    problems += naming.problems
    expected = [Expected()] * len(naming.feeds)
    if source and model and naming.feeds:
        with collecting(problems), unusable_at(spec, source.keys):
            coded.ask(model, raw, naming, conventions)
            preview = preview_of(coded.as_model_takes(raw), naming, conventions)
            expected = probed(model, preview, model.expectations(preview))
    # Until the model is known, nothing says whether its target holds labels or numbers.
    target = target_needs(spec, model) if source else ColumnNeeds()
    matched = match_columns(raw, naming, conventions, coded.expected_in_labels(naming, expected), target)
    coded.feed_codes(naming, expected, matched)
    problems += matched.problems
    return naming, matched


def train_if_asked(
    matched: MatchedData, progress: Progress = silent, most_rows: int | None = None
) -> MatchedData:
    """With `model.train`, fits the model on one part of the rows and leaves the other to audit."""
    spec, rows, regression = matched.spec, matched.dataset, matched.output_kind.task == "regression"
    if not (recipe := spec.model.train):
        return matched
    progress("Training", 0, 1)
    target = np.full(len(rows.table), np.nan) if rows.target is None else rows.target
    if len(np.unique(target[~np.isnan(target)])) < 2:
        cause = "The target has fewer than two different values, so there is nothing to learn."
        raise InputError(spec.problem(("data", "target"), cause, "Check the column."))
    held_out = training.held_out(spec, recipe, target, regression)
    fitted = np.flatnonzero(~held_out)
    if most_rows and len(fitted) > most_rows:
        fitted = np.random.default_rng(spec.seed).choice(fitted, most_rows, replace=False)
    inputs = spec.model.inputs or ()
    feeder = Feeder(tuple(Feed(name, name, _for_training(spec, rows.table[name])) for name in inputs))
    frame = feeder(rows.table.take(fitted))
    pipeline = training.fit(spec, recipe, frame, target[fitted], rows.weights[fitted], regression)
    linear = "ridge regression" if regression else "logistic regression"
    kind = linear if recipe.estimator == "linear" else matched.source.name
    description = f"{kind}, trained for this audit on {count(len(fitted), 'row')}"
    model = replace(describe(pipeline), description=description)
    progress("Training", 1, 1)
    class_index = None if regression else 1
    return replace(
        matched,
        dataset=rows.without(~held_out, "Used to train the model"),
        training=rows.take(fitted),
        source=replace(matched.source, model=model),
        output_kind=replace(matched.output_kind, classes=model.classes, class_index=class_index),
        feeder=feeder,
    )


def _for_training(spec: Spec, column: pd.Series) -> Expected:
    if column.dtype == "category" or spec.feature_options(str(column.name)).kind == "categorical":
        return Expected("categorical", dtype="text")
    return Expected(dtype="days" if column.dtype.kind == "M" else np.float64)
