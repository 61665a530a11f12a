"""The scale that curves are drawn on: the output itself, or its log-odds."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.intake.scored_data import ScoredData
from reportgen.stats import log_odds, log_odds_floor, spread
from reportgen.wording import OutputUnits, number


@dataclass(frozen=True)
class CurveScale:
    units: OutputUnits
    is_logit: bool
    floor: float  # stands in for a probability of exactly 0, which has no log-odds
    mean: float  # of the outputs, on this scale
    sd: float

    @classmethod
    def of(cls, scored: ScoredData) -> "CurveScale":
        scores, weights = scored.tally.score, scored.tally.weight
        is_logit = scored.spec.effects.scale == "logit"
        floor = log_odds_floor(scores)
        values = log_odds(scores, floor) if is_logit else scores
        mean, sd = np.average(values, weights=weights), spread(values, weights)
        return cls(scored.model.units, is_logit, floor, float(mean), float(sd))

    def link(self, outputs: Floats) -> Floats:
        return log_odds(outputs, self.floor) if self.is_logit else outputs

    @property
    def rounding_noise(self) -> float:
        """Differences below this come from the arithmetic, and not from the model."""
        return 1e-12 * (abs(self.mean) + self.sd)

    def above_noise(self, size: float) -> float:
        return size if size > self.rounding_noise else 0.0

    def in_sds(self, size: float) -> float:
        """For ranking. Rounded, so that sizes which differ only by rounding noise are tied."""
        return round(size / (self.sd or 1), 9)

    def amount(self, change: float) -> str:
        return f"{number(abs(change), 2)} in log-odds" if self.is_logit else self.units.amount(change)

    def move(self, change: float) -> str:
        """For example, "rises by 7 points"."""
        if abs(change) <= max(self.rounding_noise, 1e-3 * self.sd):
            return "stays level"
        return f"{'rises' if change > 0 else 'falls'} by {self.amount(change)}"
