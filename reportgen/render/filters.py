"""How templates write numbers, dates and statuses."""

import datetime
import html
import re
from typing import Any

import yaml
from markupsafe import Markup, escape
from pydantic import BaseModel

from reportgen import wording
from reportgen.render.abridging import abridged
from reportgen.render.figures.flags import interval_of, measured
from reportgen.render.figures.style import sentence_case
from reportgen.render.tables import with_named_cells

# Spelled out, since strftime follows the machine's language.
_MONTHS = "January February March April May June July August September October November December"
_TERMS = {"not_applicable": "not applicable", "to_fix": "to be fixed", "off": "switched off"}
_SPEC_WIDTH = 105


def whole(amount: float | None) -> str:
    """A count. A stored count is null only when it is suppressed."""
    return "suppressed" if amount is None else f"{round(amount):,}"


def rate(share: float) -> str:
    """For tables, where rates line up at one decimal."""
    return wording.percent(share) if 0 < share < 0.001 or 0.999 < share < 1 else f"{share:.1%}"


def decimals(value: float, places: int = 2) -> str:
    return f"{value:z,.{places}f}".replace("-", "−")


def p_value(p: float | None) -> str:
    return "–" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def long_date(day: datetime.date) -> str:
    return f"{_MONTHS.split()[day.month - 1]} {day.day}, {day.year}"


def term(key: str) -> str:
    """A status, a state or a decision, in words."""
    return _TERMS.get(key, key)


def brief(text: str, length: int) -> str:
    """On one line, and cut after a sentence if it can be."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    sentences, stop, _ = text[:length].rpartition(". ")
    if stop and len(sentences) > length / 2:
        return f"{sentences}. …"
    return (text[:length].rpartition(" ")[0] if " " in text[length // 2 : length] else text[:length]) + "…"


def with_keys(text: str) -> Markup:
    """Stored sentences put a spec's keys between backticks, for the terminal. A page sets them as code."""
    escaped = str(escape(text))  # on Markup itself, `re.sub` would escape the tags too
    return Markup(re.sub(r"`([a-z_][\w.]*(?: \w+|: [^`]+)?)`", r"<code>\1</code>", escaped))


def plain(markup: str) -> str:
    """What a macro wrote, as text again."""
    return html.unescape(str(markup)).strip()


def _without_empty_lists(content: Any) -> Any:
    """Where empty is the default. An empty `pairs` means something, and options are the user's own."""
    if not isinstance(content, dict):
        return content
    kept = {key: value for key, value in content.items() if value != [] or key == "pairs"}
    return {key: value if key == "params" else _without_empty_lists(value) for key, value in kept.items()}


def as_yaml(model: BaseModel) -> str:
    content = _without_empty_lists(model.model_dump(mode="json", exclude_none=True))
    return yaml.safe_dump(
        content, sort_keys=False, default_flow_style=None, allow_unicode=True, width=_SPEC_WIDTH
    )


_NUMBERS = (wording.number, wording.percent, whole, rate, decimals, p_value, measured, interval_of)
_TEXTS = (
    wording.listing,
    long_date,
    term,
    brief,
    plain,
    with_keys,
    as_yaml,
    sentence_case,
    abridged,
    with_named_cells,
)
FILTERS = {function.__name__: function for function in (*_NUMBERS, *_TEXTS)} | {"counted": wording.count}
