"""Values as text, so that what the spec says can be matched to what the data and the model hold."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def label_text(value: Any) -> str:
    """A level's name. 10.0 is "10", since a blank turns a column of integers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def folded(text: str) -> str:
    """Text without differences of letter case and spacing."""
    return " ".join(text.split()).casefold()


def _quantity(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _truth(text: str) -> float | str:
    return _TRUTH.get(folded(text), _quantity(text))


_EVER_LOOSER: tuple[Callable[[str], Any], ...] = (str, folded, _quantity, _truth)


def find_label(wanted: Any, available: Iterable[Any]) -> int | None:
    """The position of the one value that `wanted` names: exactly, else up to case, number form or yes/true."""
    text, names = label_text(wanted), [label_text(value) for value in available]
    for key in _EVER_LOOSER:
        if matches := [position for position, name in enumerate(names) if key(name) == key(text)]:
            return matches[0] if len(matches) == 1 else None
    return None
