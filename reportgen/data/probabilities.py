"""Groups known only as probabilities: reading their columns, and what a grouping keeps of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.columns.numbers import numbers_in
from reportgen.data.labels import folded, quoted
from reportgen.errors import InputError
from reportgen.result.findings import INTERSECTION_SIGN
from reportgen.spec import Spec
from reportgen.spec.analysis import Estimator
from reportgen.wording import number

_ROUNDING = 0.005 + 1e-9  # of one probability that is written with two decimals
_LIKELIEST_BITS = 8
_REMAINDER_NAMES = ("Other", "Remainder", "Not listed")


@dataclass(frozen=True)
class Probabilities:
    """A grouping's probabilities. Each group is one of their columns, within one stratum of the rows.

    A stratum is a combination of the known attributes that an intersection crosses them with.
    """

    attributes: tuple[str, ...]  # those of the grouping's parts that are probabilities
    column_of: Ints  # by group
    stratum_of: Ints  # by group
    decided_by: Estimator
    rows: Floats  # rows by columns. Each row sums to 1, or is all zeros if nothing is known.

    @property
    def key(self) -> str:
        return INTERSECTION_SIGN.join(self.attributes)

    def with_rows(self, by_attribute: Mapping[str, Floats]) -> "Probabilities":
        """Several attributes are taken to be independent, given their probabilities."""
        return replace(self, rows=reduce(_crossed, (by_attribute[name] for name in self.attributes)))

    def take(self, rows: Ints | slice) -> "Probabilities":
        return replace(self, rows=self.rows[rows])

    def of_groups(self, strata: Ints) -> Floats:
        """Rows by groups."""
        return self.rows[:, self.column_of] * (strata[:, None] == self.stratum_of)


def _crossed(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ik->ijk", first, second).reshape(len(first), first.shape[1] * second.shape[1])


def _listed(spec: Spec, name: str, table: pd.DataFrame) -> tuple[Floats, Floats, Mask]:
    """The listed groups' probabilities, what they leave, and whether that is more than rounding."""
    columns = list(spec.sensitive_attributes[name].probabilities.values())
    listed = np.column_stack([numbers_in(table[column]) for column in columns])
    left, slack = 1 - np.nansum(listed, axis=1), _ROUNDING * len(columns)
    _require_probabilities(spec, name, listed, left < -slack)
    # Beside probabilities that already sum to 1, a blank can only be 0.
    known = ~np.isnan(listed).any(axis=1) | (left <= slack)
    return np.nan_to_num(listed) * known[:, None], left.clip(min=0) * known, known & (left > slack)


def _require_probabilities(spec: Spec, name: str, listed: Floats, too_much: Mask) -> None:
    keys = ("sensitive_attributes", name, "probabilities")
    columns = list(spec.sensitive_attributes[name].probabilities.values())
    code = "If that is a code for a missing value, list it under `data.special`."
    for column, values in zip(columns, listed.T, strict=True):
        if (values < 0).any():
            cause = f"The column {column!r} holds negative probabilities, such as {np.nanmin(values):g}."
            raise InputError(spec.problem(keys, cause, f"Correct them. {code}"))
    if too_much.any():
        largest = np.nansum(listed[too_much], axis=1).max()
        cause = f"The probabilities in {quoted(columns)} sum past 1, up to {largest:.6g}."
        fix = "Each person is in one group, so check that no two of these overlap."
        if np.nanmax(listed) > 1:
            fix = f"If they are percentages, divide them by 100. {code}"
            if spec.data.percent == "points":
                fix += " Values with a % sign need `data.percent: fraction`."
        raise InputError(spec.problem(keys, cause, fix))


def patterns_in(spec: Spec, name: str, table: pd.DataFrame) -> Ints:
    """For each row, which groups it may be in and which is likeliest, as one number; 0 if it is not known.

    Rows have few patterns, so the groups of a whole folder can be learned from counts of them.
    """
    listed, left, has_remainder = _listed(spec, name, table)
    possible = np.column_stack([listed > 0, has_remainder])
    likeliest = np.column_stack([listed, left]).argmax(axis=1)
    return (possible @ (1 << np.arange(possible.shape[1])) << _LIKELIEST_BITS) + likeliest


@dataclass(frozen=True)
class ProbabilityCoder:
    """Of one attribute."""

    spec: Spec
    name: str
    kept: Ints  # of the listed groups and then the remainder, those that any row may be in

    @classmethod
    def learn(cls, spec: Spec, name: str, patterns: Ints) -> "ProbabilityCoder":
        every = cls(spec, name, np.arange(len(spec.sensitive_attributes[name].probabilities) + 1))
        return replace(every, kept=np.flatnonzero(every.possible(patterns).any(axis=0)))

    @property
    def _listed(self) -> Mapping[str, str]:
        return self.spec.sensitive_attributes[self.name].probabilities

    @property
    def groups(self) -> tuple[str, ...]:
        taken = set(map(folded, self._listed))
        names = [*self._listed, next((n for n in _REMAINDER_NAMES if folded(n) not in taken), "(remainder)")]
        return tuple(names[place] for place in self.kept)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if len(self._listed) in self.kept:
            notes.append(f"{self.groups[-1]} is what the listed probabilities leave of 1.")
        if empty := [group for place, group in enumerate(self._listed) if place not in self.kept]:
            notes.append(f"Not listed, since the probability is 0 in every row: {quoted(empty)}.")
        return tuple(notes)

    def possible(self, patterns: Ints) -> Mask:
        """Rows by groups."""
        return (patterns[:, None] >> (_LIKELIEST_BITS + self.kept)) & 1 == 1

    def likeliest(self, patterns: Ints) -> Ints:
        """Each row's likeliest group, or -1. Only for sampling: counting by it biases every gap."""
        return np.where(patterns > 0, np.searchsorted(self.kept, patterns % (1 << _LIKELIEST_BITS)), -1)

    def __call__(self, patterns: pd.Series) -> Ints:
        """Each row's stratum. An attribute alone has just one."""
        return np.where(patterns.to_numpy() > 0, 0, -1)

    def read(self, table: pd.DataFrame) -> Floats:
        listed, left, _ = _listed(self.spec, self.name, table)
        rows = np.column_stack([listed, left])[:, self.kept]
        return rows / np.maximum(rows.sum(axis=1, keepdims=True), np.finfo(float).tiny)


def probability_hint(name: str, numbers: Floats) -> str | None:
    """For an attribute that is about to be cut into bands. `numbers` are its distinct values."""
    if not (numbers.min() >= 0 and numbers.max() <= 1 and len(numbers) > 2):
        return None
    return (
        f"The attribute {name!r} runs from {number(numbers.min(), 2)} to {number(numbers.max(), 2)}, like a "
        "probability, but was cut into bands, which can hide a gap. If it is the chance of being in a group, "
        f"list it under `probabilities`, as in `race: {{probabilities: {{Black: {name}}}}}`."
    )
