"""Numbers and lists as a person would write them. Findings and pages share these, so they agree."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

_PLURAL_UNITS = ("points", "hours", "days", "weeks", "months", "years", "dollars")


def number(value: float, digits: int = 3) -> str:
    """`digits` significant digits, but never rounding the whole part."""
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    if not -5 <= magnitude < 15:
        return f"{value:.{digits}g}".replace("-", "−")
    text = f"{value:,.{max(0, digits - 1 - magnitude)}f}"
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return text.replace("-", "−")


def percent(share: float) -> str:
    """Whole percents from 10% to 99%; outside that, enough digits not to read as 0% or 100%."""
    points = 100 * share
    if 99.95 <= points < 100:
        return "over 99.9%"
    return f"{number(points, 3 if 99 < points < 100 else 2)}%"


def ratio_text(ratio: float, threshold: float | None = None, decimals: int = 2) -> str:
    """With more decimals where rounding would put the ratio on its threshold, or across it."""
    if threshold is not None:
        sides = {d: (round(ratio, d) < threshold, round(ratio, d) > threshold) for d in range(decimals, 10)}
        decimals = next(d for d in sides if sides[d] == sides[9])
    return f"{ratio:.{decimals}f}"


def unitless(value: float, threshold: float | None = None) -> str:
    """An AUC, a standardized gap or the like, the same in a finding's sentence and in its table."""
    return ratio_text(value, threshold).replace("-", "−") if 0.1 <= abs(value) < 10 else number(value, 2)


def difference_text(gap: float, size: str, positive: str, negative: str) -> str:
    """A gap keeps its size on either side of zero: "3 points worse", or "3 points better"."""
    return f"{size} {positive if gap > 0 else negative}" if gap else "no difference"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def count(amount: float, noun: str, plural: str = "") -> str:
    whole = round(amount)
    return f"{whole:,} {noun if whole == 1 else plural or noun + 's'}"


def listing(names: Sequence[str], last: str = "and") -> str:
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} {last} {names[-1]}"


def shortened(names: Sequence[str], most: int, noun: str, plural: str = "") -> list[str]:
    """At most `most` items, of which the last counts those left out: "3 other groups"."""
    if len(names) <= most:
        return list(names)
    return [*names[: most - 1], count(len(names) - most + 1, noun, plural)]


def is_age(name: str) -> bool:
    """Whether "age" is a word of the column's name: `age`, `applicant_age`, `AgeYears`, but not `mileage`."""
    return "age" in [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def level_name(level: str) -> str:
    """In quotes if it would otherwise read as several items of a list."""
    return f"“{level}”" if any(joint in level for joint in (", ", " or ", " and ")) else level


def feature_value(value: float | str, unit: str | None = None, digits: int = 3) -> str:
    """A value of a feature: a level or a date as it is, a number with its unit."""
    if isinstance(value, str):
        return value
    could_be_year = not unit and 1800 <= value < 2200 and value == int(value)
    return _with_unit(str(int(value)) if could_be_year else number(value, digits), unit)


def _with_unit(text: str, unit: str | None) -> str:
    if text == "1" and unit in _PLURAL_UNITS:
        unit = unit.removesuffix("s")
    return f"{text}{'' if unit == '%' else ' '}{unit}" if unit else text


@dataclass(frozen=True)
class OutputUnits:
    """Speaks of the model's output in its own units."""

    name: str  # "probability of default", "predicted wage", "score"
    probability: bool
    unit: str | None = None

    def level(self, value: float) -> str:
        """An output: "44%" or "612"."""
        return percent(value) if self.probability else _with_unit(number(value), self.unit)

    def level_beside(self, value: float, cutoff: float) -> str:
        """With as many digits as it takes to show its side of the cutoff. A cutoff is given in full."""
        factor, unit = (100, "%") if self.probability else (1, self.unit)
        apart = (n for n in range(3, 16) if number(factor * value, n) != number(factor * cutoff, n))
        return _with_unit(number(factor * value, next(apart, 6)), unit)

    def amount(self, change: float) -> str:
        """The size of a difference between outputs: "7.2 points" or "1.4 USD"."""
        return _with_unit(self.bare_amount(change), "points" if self.probability else self.unit)

    def bare_amount(self, change: float) -> str:
        """The same, without its unit."""
        return number((100 if self.probability else 1) * abs(change), 2)


class _RatePoints(OutputUnits):
    """Rates have one decimal, so their difference keeps it: 26.4% less 13.8% is 12.6 points."""

    def bare_amount(self, change: float) -> str:
        return number(100 * abs(change), 3 if abs(change) >= 0.1 else 2)


RATE_POINTS = _RatePoints("share", probability=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return count(5 * max(1, round(seconds / 5)), "second")
    return count(seconds / 60, "minute") if seconds < 90 * 60 else count(seconds / 3600, "hour")
