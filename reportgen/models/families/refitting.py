"""What a family says about fitting one of its estimators again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Settings = dict[str, Any]


@dataclass(frozen=True)
class Refitting:
    """Each function takes the estimator, and returns parameters for a clone of it."""

    base: Callable[[Any], Settings]  # to fit it as before, but quietly and on one core
    simpler: Callable[[Any], list[Settings]]  # ever simpler
    monotone: Callable[[Any, Sequence[int]], Settings]  # from each column's direction; empty if it cannot


def smaller(name: str, size: int, least: int = 1) -> list[Settings]:
    """Half and a quarter of a size such as a depth."""
    sizes = dict.fromkeys(max(size // divisor, least) for divisor in (2, 4))
    return [{name: one} for one in sizes if one < size]
