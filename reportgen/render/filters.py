"""How templates write numbers, dates and statuses."""

import datetime
from collections.abc import Callable
from typing import Any

from reportgen import wording

FILTERS: dict[str, Callable[..., Any]] = {"number": wording.number}
