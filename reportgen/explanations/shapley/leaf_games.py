"""The Shapley values of single leaves, from the patterns of people and of background rows.

A leaf's path tests some players. A row's pattern has a bit for each of them whose tests it fails. A hybrid
reaches the leaf only if no player fails in both rows. Then the `a` players that the background row fails
must come from the person, and each gains B(a, f + 1); the `f` that the person fails must not, and each loses
B(a + 1, f), where B is the beta function. So of the background, only the weight at each pattern matters.

Both functions take patterns as leaves by rows, and yield for each bit a matrix of leaves by people.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import sparse
from scipy.special import beta

from reportgen.arrays import Floats, Ints, sums_by


def by_table(people: Ints, background: Ints, shares: Floats, bits: int) -> Iterator[Floats]:
    """Tabulates all 2^bits patterns, so that a person costs one look-up for each bit.

    B(a, f + 1) is the integral of t^(a-1) (1-t)^f, which a few Gauss points give exactly. At each point, a
    sum over subsets adds up t^a for the background rows that fail only where a pattern passes.
    """
    leaves, column = len(people), np.arange(len(people))[:, None]
    places = (background.astype(np.intp) * leaves + column).ravel()
    weights = np.bincount(places, np.tile(shares, leaves), leaves << bits).reshape(-1, 1, leaves)
    powers, factors = _quadrature(bits)
    sums = weights * powers[:, :, None]
    for bit in range(bits):
        halves = sums.reshape(-1, 2, sums[0].size << bit)
        halves[:, 1] += halves[:, 0]
    # Reversed, a pattern's place holds the sum over the subsets of its complement.
    passing, failing = (np.einsum("pk,pkl->lp", factor, sums[::-1]).ravel() for factor in factors)
    own = (column << bits) | people
    gains = passing.take(own)
    for bit in range(bits):
        yield gains - failing.take(own | (1 << bit))


@cache
def _quadrature(bits: int) -> tuple[Floats, tuple[Floats, Floats]]:
    """Patterns by points: t^a, and the factors (1-t)^f / t and (1-t)^(f-1) / t with the points' weights."""
    points, weights = np.polynomial.legendre.leggauss((bits + 1) // 2)
    t, failed = (points + 1) / 2, _bits_of(np.arange(2**bits), bits).sum(axis=1, keepdims=True)
    passing = weights / 2 * (1 - t) ** failed / t
    return t**failed, (passing, passing / (1 - t))


def by_pairs(people: Ints, background: Ints, shares: Floats, bits: int) -> Iterator[Floats]:
    """Pairs each person with each distinct pattern of the background: for long paths, or few people."""
    patterns, weights = _distinct(background, shares)
    (leaves, count), width = people.shape, patterns.shape[1]
    meeting = (people[:, :, None] & patterns[:, None, :] == 0) & (weights > 0)[:, None, :]
    own, other = np.divmod(np.flatnonzero(meeting), width)
    other += own // count * width
    own_bits, other_bits = _bits_of(people.ravel(), bits), _bits_of(patterns.ravel(), bits)
    f, a = own_bits.sum(axis=1)[own], other_bits.sum(axis=1)[other]
    # An entry for no player at all is never used.
    sizes = np.arange(bits + 1)
    gain = beta(sizes.clip(min=1)[:, None], sizes + 1)
    weight, starts = weights.ravel()[other], np.searchsorted(own, np.arange(people.size + 1))
    gains = sparse.csr_array((weight * gain[a, f], other, starts), (people.size, patterns.size)) @ other_bits
    losses = np.bincount(own, weight * gain[f, a], people.size)
    for bit in range(bits):
        yield (gains[:, bit] - losses * own_bits[:, bit]).reshape(leaves, count)


def _distinct(patterns: Ints, shares: Floats) -> tuple[Ints, Floats]:
    """Each leaf's distinct patterns with their weights, padded with weights of zero."""
    order = np.argsort(patterns, axis=1, kind="stable")
    ordered = np.take_along_axis(patterns, order, axis=1)
    ranks = (np.diff(ordered, axis=1, prepend=ordered[:, :1]) != 0).cumsum(axis=1)
    width = ranks.max() + 1
    places = (ranks + width * np.arange(len(patterns))[:, None]).ravel()
    distinct = np.zeros(len(patterns) * width, dtype=patterns.dtype)
    distinct[places] = ordered.ravel()
    weights = sums_by(places, shares[order].ravel(), len(distinct))
    return distinct.reshape(-1, width), weights.reshape(-1, width)


def _bits_of(patterns: Ints, bits: int) -> np.ndarray:
    octets = patterns.astype("<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=bits, bitorder="little")


def table_cost(bits: int, people: int, background_rows: int) -> float:
    """About how many nanoseconds a leaf takes, like the next."""
    return 2.0**bits * (bits**2 / 3 + 3 * bits) + 5 * background_rows + 4 * bits * people


def pairs_cost(bits: int, people: int, background_rows: int) -> float:
    return 30 * background_rows + people * (3 * min(background_rows, 2**bits) + 12 * bits)
