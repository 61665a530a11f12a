"""The plain sweep: the model's own predictions for some rows, with some features set to other values."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.derived.derivations import Derivations
from reportgen.errors import InputError, Problem
from reportgen.models.predictor import Predictor
from reportgen.sweep.tiling import FINE, Question
from reportgen.wording import listing

PLAIN = "plain"


class Sweep:
    """`settings` has a column for each feature to change, and derived columns move with their sources.

    Memory is bounded by the predictor's batch.
    """

    tiling = FINE
    calls_predict = True  # for every answer

    def __init__(
        self, predictor: Predictor, table: pd.DataFrame, derivations: Derivations | None = None
    ) -> None:
        self.predictor = predictor
        self.derivations = derivations or Derivations(predictor.inputs)
        self.table = table[list(dict.fromkeys([*predictor.inputs, *self.derivations.columns]))]
        self.used: set[str] = set()
        self.rejected: set[str] = set()

    @property
    def method(self) -> str:
        """How the answers were computed, for provenance."""
        text = ", ".join(sorted(self.used, key=lambda name: (name == PLAIN, name))) or PLAIN
        if self.rejected:
            text += f" (set aside where it did not match the model: {', '.join(sorted(self.rejected))})"
        return text

    def across(self, rows: Ints, settings: pd.DataFrame) -> Floats:
        """Every row under every setting, as a matrix of rows by settings."""
        return next(self.across_many(rows, [settings]))

    def across_many(self, rows: Ints, all_settings: Sequence[pd.DataFrame]) -> Iterator[Floats]:
        """`across` for each of several features, which can then share work or run side by side."""
        for settings in all_settings:
            count = len(settings)
            outputs = self._predict(np.repeat(rows, count), settings, np.tile(np.arange(count), len(rows)))
            yield outputs.reshape(len(rows), count)

    def each(self, rows: Ints, settings: pd.DataFrame) -> Floats:
        """Row i under setting i. A row may appear more than once."""
        return next(self.each_many([(rows, settings)]))

    def each_many(self, questions: Sequence[Question]) -> Iterator[Floats]:
        """`each` for several pairs of rows and settings, which can then share work or run side by side."""
        return (self._predict(rows, settings, np.arange(len(rows))) for rows, settings in questions)

    def _predict(self, rows: Ints, settings: pd.DataFrame, picks: Ints) -> Floats:
        self.used.add(PLAIN)
        outputs = np.empty(len(rows))
        for start in range(0, len(rows), self.predictor.batch_rows):
            batch = slice(start, start + self.predictor.batch_rows)
            frame = self.table.take(rows[batch]).reset_index(drop=True)
            for name in settings:
                frame[name] = settings[name].take(picks[batch]).reset_index(drop=True)
            outputs[batch] = self._outputs(frame, list(settings))
        return outputs

    def _outputs(self, frame: pd.DataFrame, changed: list[str]) -> Floats:
        frame = self.derivations.recompute(frame, changed)
        try:
            return self.predictor(frame)
        except InputError as error:
            for rule in self.derivations.moved_by(changed):
                if frame[rule.column].hasnans and not self.table[rule.column].hasnans:
                    cause = (
                        f"With {listing(changed)} changed, {rule.formula.text} is undefined for some rows, "
                        f"and the model cannot take a missing {rule.column!r}."
                    )
                    fix = "Under `derived`, say what it is given there, with `fill(…, value)`."
                    raise InputError(Problem(cause, fix, self.predictor.where)) from error
            raise
