"""The one place that asks the model: these rows, with these features set to these values."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.models.predictor import Predictor


class Sweep:
    """`settings` has a column for each feature to change. Memory is bounded by the predictor's batch."""

    def __init__(self, predictor: Predictor, table: pd.DataFrame) -> None:
        self.predictor = predictor
        self.table = table[list(predictor.inputs)]

    @property
    def method(self) -> str:
        """How the answers were computed, for provenance."""
        return "plain"

    def across(self, rows: Ints, settings: pd.DataFrame) -> Floats:
        """Every row under every setting, as a matrix of rows by settings."""
        count = len(settings)
        outputs = np.empty(len(rows) * count)
        for start in range(0, len(outputs), self.predictor.batch_rows):
            cells = np.arange(start, min(start + self.predictor.batch_rows, len(outputs)))
            outputs[cells] = self._predict(rows[cells // count], settings.take(cells % count))
        return outputs.reshape(len(rows), count)

    def each(self, rows: Ints, settings: pd.DataFrame) -> Floats:
        """Row i under setting i. A row may appear more than once."""
        outputs = np.empty(len(rows))
        for start in range(0, len(rows), self.predictor.batch_rows):
            batch = slice(start, start + self.predictor.batch_rows)
            outputs[batch] = self._predict(rows[batch], settings.iloc[batch])
        return outputs

    def _predict(self, rows: Ints, settings: pd.DataFrame) -> Floats:
        frame = self.table.take(rows).reset_index(drop=True)
        for name in settings:
            frame[name] = settings[name].reset_index(drop=True)
        return self.predictor(frame)
