"""The principal reasons for every unfavorable decision in a table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.errors import InputError
from reportgen.explanations.applicants import Applicants
from reportgen.explanations.explained_data import ExplainedData
from reportgen.explanations.reason_codes import (
    NO_REASON,
    PRINCIPAL_REASONS,
    Reason,
    principal_reasons,
    reasons_of,
)
from reportgen.explanations.shapley.explainer import FOR_REASONS
from reportgen.progress import Progress
from reportgen.result.scope import LeftOut
from reportgen.wording import count

_PEOPLE_TOGETHER = 50_000


@dataclass(frozen=True)
class ReasonTable:
    frame: pd.DataFrame
    notes: list[str]  # which rows it covers, and how it was made
    warnings: list[str]  # what someone must look at before a notice is sent


def reason_table(applicants: Applicants, progress: Progress) -> ReasonTable:
    scored, choice = applicants.scored, applicants.chosen()
    if not scored.spec.outcome:
        cause = "The spec does not say which decisions are unfavorable."
        raise InputError(
            scored.spec.problem(("outcome",), cause, "Add `outcome`, with `favorable` and `threshold`.")
        )
    ids = applicants.ids()
    table, rows, left_out = applicants.table(np.flatnonzero(choice.kept))
    data = ExplainedData.of(scored, table)
    reasons, unfavorable = reasons_of(data), ~data.favored(data.applicants)
    people, rows = data.applicants[unfavorable], rows[unfavorable]
    ranked = [np.empty((0, PRINCIPAL_REASONS), dtype=int)]
    methods: dict[str, None] = {}
    for start in range(0, len(people), _PEOPLE_TOGETHER):
        solved = data.shapley(people[start : start + _PEOPLE_TOGETHER], FOR_REASONS, progress)
        ranked.append(principal_reasons(data, reasons, solved))
        methods[solved.method] = None
    ranks, names = np.vstack(ranked), np.array([*(reason.name for reason in reasons), None], dtype=object)
    columns = [
        pd.Series(rows + 1, name="row") if ids is None else pd.Series(ids[rows], name=scored.spec.data.id),
        pd.Series(data.outputs[people], name="output"),
        *(pd.Series(names[column], name=f"reason_{rank}") for rank, column in enumerate(ranks.T, 1)),
    ]
    covered = _coverage(applicants, len(people), len(table), choice.left_out + left_out)
    warnings = [*_warnings(data, reasons, ranks), *applicants.unfamiliar_values(table), *choice.notes]
    warnings += [f"{count(one.rows, 'row')} got no decision. {one.reason}." for one in left_out]
    warnings += [] if ids is None else _id_warnings(ids, rows)
    return ReasonTable(pd.concat(columns, axis=1), [covered, scored.decision.text, *methods], warnings)


def _coverage(applicants: Applicants, unfavorable: int, decided: int, left_out: list[LeftOut]) -> str:
    raw, training = applicants.raw, applicants.scored.scoring.training
    rows = (
        f"all {count(decided, 'row')}"
        if decided == raw.rows
        else f"{decided:,} of the {count(raw.rows, 'row')}"
    )
    case = f"unfavorable {applicants.scored.decision.noun}"
    text = f"{count(unfavorable, case)} among {rows} of {raw.name}"
    if applicants.is_audited_data and applicants.scored.model.source == "train" and training:
        text += f", including the {len(training.table):,} that the model was trained on"
    return " ".join([f"{text}.", *(f"Left out: {count(one.rows, 'row')}. {one.reason}." for one in left_out)])


def _warnings(data: ExplainedData, reasons: list[Reason], ranks: Ints) -> Iterator[str]:
    noun = data.scored.decision.noun
    for index, reason in enumerate(reasons):
        if reason.sensitive and (times := int((ranks == index).sum())):
            yield (
                f"A sensitive attribute, {reason.sensitive_text}, is among the principal reasons for "
                f"{count(times, noun)}. Have that reviewed before any notice is sent."
            )
    if without := int((ranks[:, 0] == NO_REASON).sum()):
        advice = " `explanations.baseline: near_cutoff` compares them with people who were just favored."
        yield (
            f"In {count(without, 'unfavorable ' + noun)} no input counts against the person, so no reason "
            f"is given.{advice if data.settings.baseline == 'everyone' else ''}"
        )
    if data.scored.decision.basis == "median":
        yield "The spec gives no `outcome.threshold`, so the median serves as the cutoff."


def _id_warnings(ids: np.ndarray, rows: Ints) -> list[str]:
    blank = ids[rows] == ""
    repeated = pd.Series(ids).duplicated(keep=False).to_numpy()[rows] & ~blank
    problems = ((blank, "no id"), (repeated, "an id that another row has too"))
    return [
        f"{count(lines.sum(), 'line has', 'lines have')} {what}, as in row {rows[lines.argmax()] + 1:,}."
        for lines, what in problems
        if lines.any()
    ]
