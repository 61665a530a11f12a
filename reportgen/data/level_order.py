"""Levels that have an order, such as age bands."""

import math
import re
from collections.abc import Sequence

from reportgen.data.columns.special_codes import looks_like_a_code
from reportgen.data.labels import find_label, folded
from reportgen.spec import Spec

_NUMBER = r"[$€£]?(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(k?)%?"
_UNIT = r"(?: ?(?:years?|yrs?)(?: old)?)?"
_BELOW = (
    rf"(?:<=?|≤|under|below|less than|younger than|up to) ?{_NUMBER}{_UNIT}",
    rf"{_NUMBER}{_UNIT} (?:or|and) (?:under|below|less|younger)",
    rf"[(\[]-inf, ?{_NUMBER}[)\]]",
)
_ABOVE = (rf"(?:>|over|above|more than|greater than|older than) ?{_NUMBER}{_UNIT}",)
_FROM = (
    rf"(?:>=|≥) ?{_NUMBER}{_UNIT}",
    rf"{_NUMBER}{_UNIT}(?: ?\+| (?:or|and) (?:over|above|more|older|up)){_UNIT}",
    rf"{_NUMBER} ?(?:-|–|to|to under) ?<?{_NUMBER}{_UNIT}",
    rf"[(\[]{_NUMBER}, ?(?:{_NUMBER}|inf)[)\]]",
)
_MOST_OTHER_LEVELS = 3  # such as "Unknown" and 8888


def stated_level_order(spec: Spec, name: str) -> tuple[str, ...] | None:
    attribute = spec.sensitive_attributes.get(name)
    return spec.feature_options(name).order or (attribute.order if attribute else None)


def band_start(label: str) -> float | None:
    """Where a band such as "25-34", "<25" or "65+" begins. None if the label is no band."""
    text = re.sub(r"^aged? ", "", folded(label))
    for pattern in (*_BELOW, *_ABOVE, *_FROM):
        if match := re.fullmatch(pattern, text):
            number = float(match[1].replace(",", "")) * (1000 if match[2] else 1)
            if pattern in _BELOW:
                return -math.inf
            return math.nextafter(number, math.inf) if pattern in _ABOVE else number
    return None


def bands_in_order(labels: Sequence[str]) -> list[int]:
    """The places of the labels that are bands, lowest first. Empty unless nearly all are."""
    starts = {place: start for place, label in enumerate(labels) if (start := band_start(label)) is not None}
    # A number between two bands, as in "30%-<36%", "36", "50%-60%", is a band of its own.
    first, last = min(starts.values(), default=0), max(starts.values(), default=0)
    numbers = {place: int(text) for place, text in enumerate(labels) if text.isdecimal()}
    starts |= {
        place: n for place, n in numbers.items() if first < n < last and (n < 100 or not looks_like_a_code(n))
    }
    others = len(labels) - len(starts)
    is_clear = len(set(starts.values())) == len(starts) > 1 and others <= min(_MOST_OTHER_LEVELS, len(starts))
    return sorted(starts, key=starts.__getitem__) if is_clear else []


def levels_in_order(spec: Spec, name: str, labels: Sequence[str]) -> list[int]:
    """The places of the labels that have an order, by the spec or as bands."""
    if (stated := stated_level_order(spec, name)) is None:
        return bands_in_order(labels)
    places = (find_label(level, labels) for level in stated)
    return list(dict.fromkeys(place for place in places if place is not None))


def ordered_first(order: Sequence[int], count: int) -> list[int]:
    """All of `count` places, beginning with those that have an order."""
    return list(dict.fromkeys([*order, *range(count)]))
