"""Values and names as text, so that what the spec says can be matched to what the data and the model hold."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from reportgen.wording import listing

# Missing where a number or a date is due. Elsewhere they may be real levels.
USUAL_MISSING = frozenset(
    {"na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "nil", "missing", "\\n"}
    | {"?", ".", "-", "--", "–", "—"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"}
)
_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}
_NUMBER = re.compile(r"[-+]?(\d{1,30}(?P<fraction>[.,]\d*)?|\.\d+)")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))
_MOST_QUOTED = 5

Key = Callable[[str], Hashable]


def label_text(value: Any) -> str:
    """A level's name. 10.0 is "10", since a blank turns a column of integers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def tidy(text: str) -> str:
    """Text without padding, doubled spaces or invisible marks."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def folded(text: str) -> str:
    """Text without differences of letter case and spacing."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def quoted(values: Iterable[Any]) -> str:
    """A few values for a sentence: "'a', 'b' and 3 more"."""
    names = [repr(label_text(value)[:60]) for value in values]
    more = len(names) - _MOST_QUOTED
    return listing(names[:_MOST_QUOTED] + [f"{more:,} more"] * (more > 0))


def unstopped(text: str) -> str:
    """Folded, and without a full stop at the end of a word: `>50K.` is `>50K`."""
    return re.sub(r"^([^.]+)\.$", r"\1", folded(text))


def _quantity(text: str) -> Hashable:
    text = folded(text)
    if not _NUMBER.fullmatch(text) or re.search(r",\d{3}$", text):
        return text
    return int(text) if text.lstrip("+-").isdecimal() else float(text.replace(",", "."))


def _truth(text: str) -> Hashable:
    return _TRUTH.get(folded(text), _quantity(text))


def _unspaced(text: str) -> str:
    return re.sub(r"[\s_]", "", folded(text))


def _unpunctuated(text: str) -> str:
    return re.sub(r"[-\s_.,:/()\[\]]", "", folded(text)) or text


class TextMatcher:
    """Finds values among `available` by ever looser keys, stopping at the first that matches any."""

    def __init__(self, available: Iterable[Any], keys: Sequence[Key]) -> None:
        self._texts = [label_text(value) for value in available]
        self._keys = keys
        self._indexes: dict[Key, dict[Hashable, list[int]]] = {}

    def all(self, wanted: Any) -> list[int]:
        text = label_text(wanted)
        for key in self._keys:
            if key not in self._indexes:
                index: dict[Hashable, list[int]] = {}
                for position, name in enumerate(self._texts):
                    index.setdefault(key(name), []).append(position)
                self._indexes[key] = index
            if matches := self._indexes[key].get(key(text)):
                return matches
        return []

    def one(self, wanted: Any) -> int | None:
        matches = self.all(wanted)
        return matches[0] if len(matches) == 1 else None


def label_finder(available: Iterable[Any]) -> TextMatcher:
    """Matches exactly, else up to spacing, case, a full stop, number form or yes/true/1."""
    return TextMatcher(available, (str, tidy, folded, unstopped, _quantity, _truth))


def name_finder(available: Iterable[Any]) -> TextMatcher:
    """Matches column names exactly, else up to case, spaces and punctuation: `my inc` is `My_Inc`."""
    return TextMatcher(available, (str, tidy, folded, _unspaced, _unpunctuated))


def find_label(wanted: Any, available: Iterable[Any]) -> int | None:
    """The position of the one value that `wanted` names."""
    return label_finder(available).one(wanted)
