"""Seeded samples of rows in which small groups survive."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints

_MOST_OF_SAMPLE_FOR_FLOORS = 0.6


def generator(seed: int, *purpose: str) -> np.random.Generator:
    """A stream of its own for each purpose, so that no result depends on the order of the work."""
    return np.random.default_rng([seed, *(zlib.crc32(word.encode()) for word in purpose)])


def floor_chances(total: int, strata: Sequence[Ints], group_rows: Sequence[Ints], size: int) -> Floats:
    """The least chance that each row's groups need. `group_rows` has all groups' sizes, unknown first."""
    group_count = sum(map(np.count_nonzero, group_rows))
    floor = size * min(0.1, _MOST_OF_SAMPLE_FOR_FLOORS / max(group_count, 1))
    wanted = np.zeros(total)
    for codes, rows in zip(strata, group_rows, strict=True):
        wanted = np.maximum(wanted, np.minimum(1, floor / rows[codes + 1]))
    return wanted


@dataclass(frozen=True)
class Sample:
    rows: Ints  # positions in the table, ascending
    weights: Floats  # each row's own weight, times the number of rows that it stands for


@dataclass(frozen=True)
class PrioritySampler:
    """Each row has a seeded ticket between 0 and 1, and is in the sample when that is below its chance."""

    tickets: Floats
    chance: Floats
    row_weights: Floats

    @classmethod
    def stratified(cls, weights: Floats, strata: Sequence[Ints], size: int, seed: int) -> "PrioritySampler":
        """`size` rows, with up to a tenth of them set aside for each group of each stratification."""
        total = len(weights)
        tickets = generator(seed, "sample").random(total)
        if size >= total:
            return cls(tickets, np.ones(total), weights)
        wanted = floor_chances(total, strata, [np.bincount(codes + 1) for codes in strata], size)
        return cls.of_size(tickets, wanted, weights, size)

    @classmethod
    def of_size(cls, tickets: Floats, wanted: Floats, weights: Floats, size: int) -> "PrioritySampler":
        """Each row has at least its `wanted` chance. Rows whose tickets cannot win may be left out."""
        # The rest of the sample is spread evenly: raise everyone's chance until exactly `size` rows are in.
        outside = tickets[tickets >= wanted]
        still_needed = max(size - (len(tickets) - len(outside)), 0)
        base = np.partition(outside, still_needed)[still_needed]
        return cls(tickets, np.maximum(wanted, base), weights)

    def sample(self, at_least: Floats | float = 0.0) -> Sample:
        """The drawn rows, topped up so that each row's chance is `at_least` this."""
        chance = np.minimum(1, np.maximum(self.chance, at_least))
        rows = np.flatnonzero(self.tickets < chance)
        return Sample(rows, self.row_weights[rows] / chance[rows])

    def chances_for(self, wanted: int, codes: Ints) -> Floats:
        """For each row, the chance that admits exactly `wanted` rows of its stratum."""
        strata = (codes + 1).astype(np.min_scalar_type(codes.max() + 1))  # small types sort fastest
        queue = self._by_ticket[np.argsort(strata[self._by_ticket], kind="stable")]
        sizes = np.bincount(strata)
        next_in_line = queue.take(sizes.cumsum() - sizes + wanted, mode="clip")
        return np.where(sizes > wanted, self.tickets[next_in_line], 1)[strata]

    @cached_property
    def _by_ticket(self) -> Ints:
        return np.argsort(self.tickets, kind="stable")

    def plain(self, size: int | str, among: Ints | None = None) -> Sample:
        """A smaller sample in which every row has the same chance."""
        rows = np.arange(len(self.tickets)) if among is None else among
        if isinstance(size, int) and size < len(rows):
            rows = np.sort(rows[np.argpartition(self.tickets[rows], size)[:size]])
        return Sample(rows, self.row_weights[rows])
