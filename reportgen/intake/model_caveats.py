"""What had to be assumed about a model. Each is a sentence for page one."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.numbers import numbers_in
from reportgen.data.columns.special_codes import find_codes
from reportgen.data.labels import label_text, quoted
from reportgen.errors import InputError
from reportgen.intake.model_validation import ROUNDING, tends_lower
from reportgen.intake.preparing import MatchedData
from reportgen.models.model import Model
from reportgen.models.predictor import Predictor
from reportgen.wording import listing

INPUTS_ASSUMED = (
    "The model names no inputs, so it was given every column that has no other role. "
    "It may not use them all: `model.inputs` can list those that it does."
)
GIVES_LABELS = (
    "The model gives only 0 or 1, so its outputs were taken for decisions and not for probabilities. "
    "A change that flips no decision cannot be seen."
)
_TRIAL_ROWS = 200
_STANDARD_ERRORS = 5
_MOST_TIMES = 3  # by which the means of an amount and of its prediction may differ


def feeding_caveats(model: Model, matched: MatchedData, predictor: Predictor) -> list[str]:
    """Guesses on which the outputs rest, so that reproducing recorded scores settles them."""
    feeds = matched.feeder.feeds
    caveats = [*model.caveats, *(feed.expected.caveat for feed in feeds if feed.expected.caveat)]
    if model.names is None and (model.width or 0) > 1:
        caveats.append(
            f"The model stores no column names, so their order was assumed: {quoted(predictor.inputs)}."
        )
    for feed in feeds:
        if feed.expected.two_blanks and feed.has_missing:
            caveats.append(
                f"In {feed.column!r}, the model tells None from NaN, and the data does not. "
                f"It was given {'None' if feed.expected.blank is None else 'NaN'} for every missing value."
            )
    if model.forgets_missing_code:
        caveats += _missing_codes(predictor, matched.dataset.table)
    return caveats


def _missing_codes(predictor: Predictor, table: pd.DataFrame) -> list[str]:
    """For the codes that the model answers otherwise than a missing value."""
    doubtful: dict[float, list[str]] = {}
    for name in predictor.inputs:
        if table[name].dtype.kind not in "if":
            continue
        numbers = numbers_in(table[name])
        suspected = find_codes(numbers)
        for code in (*suspected.likely, *suspected.possible):
            rows = table.take(np.flatnonzero(numbers == code)[:_TRIAL_ROWS])
            if not np.allclose(predictor(rows), predictor(rows.assign(**{name: np.nan})), rtol=ROUNDING):
                doubtful.setdefault(code, []).append(name)
    if not doubtful:
        return []
    held = listing([f"{label_text(code)} in {quoted(names)}" for code, names in doubtful.items()])
    return [
        f"The model was given {held} as a number. It does not store its code for a missing value: "
        "if it was trained with one, list that in `data.missing`."
    ]


def class_order_caveats(
    model: Model, matched: MatchedData, predictor: Predictor, scores: Floats
) -> list[str]:
    """The output for a class should be high where the model itself picks that class."""
    index, step = matched.output_kind.class_index, len(scores) // _TRIAL_ROWS + 1
    decide, classes = model.decide, model.classes
    if decide is None or classes is None or index is None:
        return []

    def picks_class(frame: pd.DataFrame) -> Floats:
        return (np.ravel(decide(frame)) == classes[index]).astype(float)

    try:
        picked = Predictor(predictor.inputs, picks_class, True, predictor.prepare)(
            matched.dataset.table[::step]
        )
    except InputError:
        return []  # its `predict` gives something other than a class
    if not tends_lower(scores[::step], picked):
        return []
    return [
        f"The output for {label_text(classes[index])!r} is low where the model itself picks that class. "
        "Check the order of its classes: the findings may be reversed."
    ]


def scale_mismatch(scores: Floats, target: Floats | None, name: str | None) -> str | None:
    """A model of log pay, or of pay in thousands, misses pay in dollars by more than any poor model would."""
    if target is None or (known := ~np.isnan(target)).sum() < 2:
        return None
    outputs, truths = scores[known], target[known]
    gap, misses = abs(outputs.mean() - truths.mean()), outputs - truths
    is_clear = gap > _STANDARD_ERRORS * misses.std() / np.sqrt(len(misses))
    smaller, larger = sorted([outputs.mean(), truths.mean()])
    is_a_multiple = truths.min() >= 0 and larger > _MOST_TIMES * smaller
    is_shifted = is_clear and (gap > truths.std() or is_a_multiple)
    if not is_shifted and not 0 < _MOST_TIMES * truths.std() < outputs.std():
        return None
    # No figures: for a large folder, these rows are only a trial, and their means are not the data's.
    side = "higher" if outputs.mean() > truths.mean() else "lower"
    how = f"it is far {side} on average" if is_shifted else "it varies far more"
    return f"The output seems to be on another scale than {name!r}, so its errors cannot be judged: {how}."
