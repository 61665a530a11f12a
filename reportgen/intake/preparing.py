"""Opens the model and the data and matches one to the other, reporting all problems at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from reportgen.data.columns.cleaning import Conventions, Wanted
from reportgen.data.dataset import Dataset
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.formats.reading import read_table
from reportgen.data.groups import learn_groups
from reportgen.errors import InputError, Problem
from reportgen.intake.matching.column_names import Naming, mentions, resolve_names
from reportgen.intake.matching.columns import Matched, match_columns
from reportgen.intake.matching.dummies import with_dummies
from reportgen.intake.matching.expectations import preview_of, spellings_asked
from reportgen.intake.matching.probing import probed
from reportgen.intake.matching.table_plan import TablePlan
from reportgen.intake.output_kind import OutputKind, output_kind_of, wanted_of_target
from reportgen.intake.sources import ModelSource, data_source, open_model, unusable_at
from reportgen.models.feeding import Feeder
from reportgen.models.model import Expected
from reportgen.result.scope import DataRecord
from reportgen.spec import Spec

_NO_SOURCE = dict.fromkeys(("path", "callable", "train", "score_column", "sha256"))


@dataclass(frozen=True)
class Prepared:
    """Data and model, matched but not yet scored."""

    source: ModelSource
    output_kind: OutputKind
    plan: TablePlan
    rows: Dataset
    feeder: Feeder
    advice: str
    record: DataRecord


def prepare_inputs(
    spec: Spec, model: Any = None, data: Any = None, folder_rows: int | None = None
) -> Prepared:
    """`folder_rows` limits what is read of a Parquet folder."""
    if model is not None:
        spec = spec.model_copy(update={"model": spec.model.model_copy(update=_NO_SOURCE)})
    problems: list[Problem] = []
    source = raw = output_kind = None
    with collecting(problems):
        source = open_model(spec, model)
    fitted = source.model if source else None
    with collecting(problems):
        names = [*(name for _, name in mentions(spec)), *((fitted and fitted.names) or ())]
        raw = read_table(data_source(spec, data), spec, names, folder_rows)
    if raw is None:
        raise InputError(*problems)
    rows_read = raw.rows
    if source and fitted:
        fitted, encodings = with_dummies(fitted, raw)
        source, raw.repairs = replace(source, model=fitted), raw.repairs + encodings
    naming, matched = _match(spec, raw, source, problems)
    spec = naming.spec
    if source is not None and (not spec.data.target or spec.data.target in matched.columns):
        with collecting(problems):
            output_kind = output_kind_of(spec, fitted, matched.columns)
    table = pd.DataFrame(matched.columns, copy=False)
    if problems or source is None or output_kind is None:
        raise InputError(*dict.fromkeys(problems + group_problems(spec, table)))
    headers = {name: raw.headers[position] for name, position in naming.positions.items()}
    complete = naming.inputs if fitted and fitted.skips_incomplete else ()
    plan = TablePlan(spec, raw.name, headers, matched.rules, output_kind.target_level, complete)
    record = DataRecord(
        name=raw.name,
        rows_read=rows_read,
        rows_used=rows_read,
        repairs=raw.repairs + naming.repairs + matched.repairs,
        notes=naming.notes + matched.notes,
    )
    feeder = Feeder(tuple(matched.feeds), fitted.encode if fitted else None)
    return Prepared(source, output_kind, plan, plan.rows_of(table), feeder, matched.advice, record)


@contextmanager
def collecting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems += error.problems


def group_problems(spec: Spec, table: pd.DataFrame) -> list[Problem]:
    """Of every attribute, where building the groups stops at the first."""
    problems: list[Problem] = []
    for name, options in spec.sensitive_attributes.items():
        if name in table:
            with collecting(problems):
                alone = {"sensitive_attributes": {name: options}, "intersections": ()}
                learn_groups(spec.model_copy(update=alone), table)
    return problems


def _match(
    spec: Spec, raw: RawTable, source: ModelSource | None, problems: list[Problem]
) -> tuple[Naming, Matched]:
    model, conventions = source.model if source else None, Conventions.of(raw, spec.data)
    naming = resolve_names(spec, raw, source)
    if model and not (model.names or model.width or naming.problems):
        asked = spellings_asked(model, naming, preview_of(raw, naming, conventions))
        naming = resolve_names(spec, raw, source, asked)
    problems += naming.problems
    expected = [Expected()] * len(naming.feeds)
    if source and model and naming.feeds:
        with collecting(problems), unusable_at(spec, source.keys):
            preview = preview_of(raw, naming, conventions)
            expected = probed(model, preview, model.expectations(preview))
    # Until the model is known, nothing says whether its target holds labels or numbers.
    target = wanted_of_target(spec, model) if source else Wanted()
    matched = match_columns(raw, naming, conventions, expected, target)
    problems += matched.problems
    return naming, matched
