"""From a spec to the explanation of one person, or to the reasons for every unfavorable decision."""

import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.audit.branding import read_logo, require_templates
from reportgen.audit.provenance import creation_time
from reportgen.errors import InputError, Problem, ReportgenWarning
from reportgen.explanations.applicants import Applicants
from reportgen.explanations.case import case_fields
from reportgen.explanations.explained_data import ExplainedData, require_model
from reportgen.explanations.reason_table import reason_table
from reportgen.explanations.summary import explanation_problems
from reportgen.intake.opening import open_scored_data
from reportgen.intake.sources import absolute_if_path, data_source
from reportgen.progress import Progress, silent
from reportgen.result.case import Case
from reportgen.spec import Spec
from reportgen.spec.loading import SpecSource, as_spec
from reportgen.spec.private_paths import without_folders
from reportgen.stats import MIN_ROWS
from reportgen.wording import count


def explain(
    spec: SpecSource,
    row: int | None = None,
    model: Any = None,
    data: Any = None,
    *,
    id: Any = None,
    progress: Progress = silent,
) -> Case:
    """Explain one person: the `row` of the data, counting from 1, or the one with this `id`.

    `model` replaces the spec's. `data` (a DataFrame or a path) holds the person, who is compared with the
    rows of the spec's `data.path` or, if there is no such file, with those of `data` itself.
    """
    if (row is None) == (id is None):
        raise InputError(Problem("Say whom to explain.", "Give either a row (--row) or an id (--id)."))
    stated = _stated_spec(spec, model, data)
    created, logo = creation_time(stated), read_logo(stated)
    require_templates(stated)
    with _open_applicants(stated, model, data, progress) as applicants:
        scored, ids = applicants.scored, applicants.ids()
        position = applicants.row_with_id(id) if row is None else applicants.row_numbered(row)
        table, _, left_out = applicants.table(np.array([position]))
        if left_out:
            cause = f"Row {position + 1:,} cannot be explained. {left_out[0].reason}."
            raise InputError(Problem(cause, "Fill it in.", applicants.raw.name))
        explained = ExplainedData.of(scored, table)
        notes = [*applicants.unfamiliar_values(table), *_few_rows(applicants)]
        if not applicants.chosen().kept[position]:
            notes.append("This row is not among those that `data.where` keeps.")
        return Case(
            title=stated.title,
            created=created,
            data_name=applicants.raw.name,
            row=position + 1,
            id=None if ids is None else ids[position] or None,
            model=scored.model,
            model_sha256=scored.scoring.source.sha256,
            notes=notes,
            report=without_folders(stated).report,
            logo=logo,
            **case_fields(explained, explained.applicants[0], progress),
        )


def reasons(
    spec: SpecSource, model: Any = None, data: Any = None, *, progress: Progress = silent
) -> pd.DataFrame:
    """A row for each unfavorable decision: its id or row number, its output, and up to four reasons.

    `model` and `data` are as in `explain`. The frame's `attrs["notes"]` says which rows it covers and how.
    """
    with _open_applicants(_stated_spec(spec, model, data), model, data, progress) as applicants:
        table = reason_table(applicants, progress)
    for text in [*table.warnings, *_few_rows(applicants)]:
        warnings.warn(text, ReportgenWarning, stacklevel=2)
    table.frame.attrs["notes"] = table.notes
    return table.frame


def _stated_spec(source: SpecSource, model: Any, data: Any) -> Spec:
    return as_spec(source, [name for name, given in (("model", model), ("data", data)) if given is not None])


@contextmanager
def _open_applicants(spec: Spec, model: Any, data: Any, progress: Progress) -> Iterator[Applicants]:
    """The spec's data trains the model and gives the baseline, since a file of new applicants cannot."""
    model, data = absolute_if_path(model), absolute_if_path(data)
    source = data_source(spec, data)
    is_new = data is not None and bool(spec.data.path) and spec.resolve(spec.data.path or "").exists()
    if is_new and isinstance(source, Path):
        is_new = not source.samefile(data_source(spec, None))
    # A model's own code may change the current folder.
    with chdir(Path.cwd()), open_scored_data(spec, model, None if is_new else data, progress) as scored:
        require_model(scored)
        if problems := explanation_problems(scored):
            raise InputError(*problems)
        yield Applicants.read(scored, source, is_audited_data=not is_new)


def _few_rows(applicants: Applicants) -> list[str]:
    rows = len(applicants.scored.scores)
    advice = "Name the audit's data in `data.path`, and give new applicants with --data."
    return [f"The baseline rests on only {count(rows, 'row')}. {advice}"] * (rows < MIN_ROWS)
