"""Tests that the model, as loaded and fed, is one whose outputs can be trusted."""

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from reportgen.arrays import Floats
from reportgen.data.columns.numbers import numbers_in
from reportgen.errors import InputError, Problem
from reportgen.models.predictor import Predictor
from reportgen.spec import Spec
from reportgen.wording import count, number

_REPEATED_ROWS = 200
ROUNDING = 1e-5  # of the largest output: what single precision and another summing order can change
_HARMLESS = 0.01  # of the outputs' standard deviation


def check_repeatable(predictor: Predictor, table: pd.DataFrame, scores: Floats) -> list[str]:
    """Curves compare one row's outputs across batches, so these must depend on nothing but the row."""
    rows = np.unique(np.linspace(0, len(table) - 1, _REPEATED_ROWS).astype(int))[::-1]
    first = predictor(table.take(rows))
    changes = np.abs(predictor(table.take(rows)) - first)
    cause = "The model answers differently when it is asked the same twice"
    fix = "Switch off its randomness, such as dropout or sampling."
    rounding = ROUNDING * np.abs(scores).max()
    if changes.max() <= rounding:
        cause = "The model's output for a row depends on which other rows it is given"
        fix = "Use the means, ranks and levels from training, not those of the batch."
        try:
            alike = predictor(table.take(rows[[0, 0]]))
        except InputError as error:
            detail = f"{cause}: it fails on two equal rows. {error.problems[0].cause}"
            raise InputError(Problem(detail, fix, predictor.where)) from error
        changes = np.abs(np.append(first - scores[rows], alike - first[0]))
    if changes.max() <= rounding:
        return []
    cause += f", by up to {number(changes.max(), 2)}."
    if changes.max() > 5 * _HARMLESS * scores.std() or changes.mean() > _HARMLESS * scores.std():
        raise InputError(Problem(cause, f"Its curves would show that noise. {fix}", predictor.where))
    return [f"{cause} That is slight, but a rerun may not match exactly."]


def check_recorded(spec: Spec, table: pd.DataFrame, scores: Floats) -> int:
    """How many recorded scores the model reproduces. It raises unless that is all of them."""
    if not (name := spec.data.recorded_scores):
        return 0
    keys, recorded = ("data", "recorded_scores"), numbers_in(table[name])
    known = ~np.isnan(recorded)
    if not known.any():
        raise InputError(spec.problem(keys, f"The column {name!r} holds no scores.", "Check the export."))
    recorded, scores = recorded[known], scores[known]
    fewest_digits = 2 if spec.model.output == "probability" else 0
    tolerance = ROUNDING * np.abs(scores).max() + _half_last_digit(recorded, fewest_digits)
    gaps = np.abs(recorded - scores)
    if (gaps <= tolerance).all():
        return len(gaps)
    fix = "Check that this is the production version, and that the data is as production saw it."
    if (np.abs(1 - recorded - scores) <= tolerance).all():
        fix = "They are the probabilities of the other class: check `model.positive_class`."
    elif (np.abs(recorded / 100 - scores) <= tolerance).all():
        fix = "They are percentages: export them on the model's own scale."
    cause = (
        f"The model does not reproduce the recorded scores: {(gaps > tolerance).sum():,} of "
        f"{count(len(gaps), 'row')} differ, by up to {gaps.max():.3g}."
    )
    raise InputError(spec.problem(keys, cause, fix))


def reproduced_note(spec: Spec, rows: int) -> str:
    name = spec.data.recorded_scores
    return f"The model reproduces the recorded scores in {name!r} on all {count(rows, 'row')} that have one."


def _half_last_digit(recorded: Floats, fewest_digits: int) -> float:
    """How far rounding can have moved the recorded scores."""
    for digits in range(fewest_digits, 7):
        if np.allclose(recorded, recorded.round(digits), rtol=1e-7, atol=0):
            return 0.5 * 10.0**-digits
    return 0.0


def check_direction(scores: Floats, target: Floats | None, label: str | None) -> list[str]:
    """An output about the wrong class turns every finding around, and shows as worse than chance."""
    if target is not None and tends_lower(scores, target):
        return [
            f"The output tends to be lower, not higher, for rows whose true outcome is {label!r}. "
            "Check that it is about that class: if it is not, the findings are reversed."
        ]
    return []


def tends_lower(scores: Floats, is_positive: Floats) -> bool:
    """Whether the scores are clearly lower where `is_positive` is 1 than where it is 0."""
    step = max(1, len(scores) // 20_000)
    positive, negative = (scores[::step][is_positive[::step] == side] for side in (1, 0))
    if not len(positive) or not len(negative):
        return False
    test = mannwhitneyu(positive, negative, alternative="less")
    return bool(test.pvalue < 0.001 and test.statistic < 0.45 * len(positive) * len(negative))
