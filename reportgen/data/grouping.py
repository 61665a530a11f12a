"""A sensitive attribute, or an intersection of several, as a partition of the rows."""

from dataclasses import dataclass, replace

from reportgen.arrays import Ints

UNKNOWN = -1


@dataclass(frozen=True)
class Grouping:
    name: str  # the column, or "sex × race"
    label: str
    parts: tuple[str, ...]
    groups: tuple[str, ...]
    codes: Ints  # for each row, its index in `groups`, or UNKNOWN
    named_reference: int | None = None
    banded: bool = False  # cut from a numeric column
    notes: tuple[str, ...] = ()

    @property
    def is_intersection(self) -> bool:
        return len(self.parts) > 1

    def with_codes(self, codes: Ints) -> "Grouping":
        """The same groups, for other rows."""
        return replace(self, codes=codes)
