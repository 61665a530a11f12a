"""Inputs that are functions of one column: powers, logs, bands, indicators, dummies and recodes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from reportgen.derived.derivations import ancestors
from reportgen.derived.evaluation import is_text
from reportgen.derived.rules import Rule
from reportgen.derived.search.screening import Candidate, candidate_sources
from reportgen.derived.search.table import SampledColumn, SearchTable, abbreviates, is_named_after, literal
from reportgen.spec.formula import written

_CURVES = ("{}", "{} ** 2", "{} ** 3", "sqrt({})", "log({})", "log1p({})", "log10({})", "log2({})", "1 / {}")
_MOST_TRIED = 6  # sources for one input
_MOST_LEVELS, _MOST_BANDS = 60, 12


def one_column_rules(search: SearchTable, declared: Mapping[str, Rule]) -> dict[str, Rule]:
    targets = [name for name in search.columns if name in search.inputs]
    candidates = candidate_sources(search, targets) if targets else {}
    choice, rules = _SourceChoice(search, candidates), dict(declared)
    # Likely sources come last. Where each of two columns determines the other, the first then follows.
    for name in sorted(candidates, key=choice.standing):
        if name in declared:
            continue
        usable = (one for one in choice.ranked(name) if name not in ancestors(one.source, rules))
        for _, candidate in zip(range(_MOST_TRIED), usable, strict=False):
            if rule := search.first_rule(name, _formulas(search, name, candidate)):
                rules[name] = rule
                break
    return {name: rule for name, rule in rules.items() if name not in declared}


class _SourceChoice:
    def __init__(self, search: SearchTable, candidates: Mapping[str, list[Candidate]]) -> None:
        self.search, self.candidates = search, candidates
        pairs = [(name, one.source) for name, found in candidates.items() for one in found]
        self.named_sources = {source for name, source in pairs if is_named_after(name, source)}
        self.named_followers = {name for name, source in pairs if is_named_after(name, source)}
        spare = ((name, source) for name, source in pairs if search.is_spare(source))
        self.dummy_counts = Counter(source for name, source in spare if self._is_dummy(name, source))

    def standing(self, name: str) -> tuple[Any, ...]:
        """Higher for a column that is more likely the one that the others were made from."""
        spec, column = self.search.spec, self.search.columns[name]
        decimals = np.inf if column.decimals is None else column.decimals
        size = 0 if is_text(column.values) else np.nanmax(np.abs(column.values))
        asked = (bool(spec.feature_options(name).expect_output), name in (spec.features or ()))
        by_name = (name not in self.named_followers, name in self.named_sources)
        by_values = (is_text(column.values), column.distinct, -decimals, -size)
        return name in self.search.attributes, *asked, *by_name, *by_values, -len(name), name

    def ranked(self, name: str) -> list[Candidate]:
        def rank(candidate: Candidate) -> tuple[Any, ...]:
            source, search = candidate.source, self.search
            is_sensitive = source in search.attributes or self._has_sensitive_bands(source)
            by_detail = (search.columns[source].distinct, self.standing(source))
            by_name = (is_named_after(name, source), source not in self.named_followers)
            return is_sensitive, *by_name, not search.is_spare(source), *by_detail

        allowed = (one for one in self.candidates[name] if self._may_follow(name, one))
        return sorted(allowed, key=rank, reverse=True)

    def _may_follow(self, name: str, candidate: Candidate) -> bool:
        source = candidate.source
        if name in self.search.attributes:
            # An input that gives an attribute away is a proxy, and not its source.
            return source in self.search.attributes or self._is_band_of(name, source)
        return not self.search.is_spare(source) or self._looks_made_from(name, candidate)

    def _looks_made_from(self, name: str, candidate: Candidate) -> bool:
        """Any fine enough column, such as a branch or a cohort, determines inputs that it did not make."""
        column, source = self.search.columns[name], self.search.columns[candidate.source]
        if is_named_after(name, source.name) or abbreviates(name, source.name):
            return True
        if column.is_indicator:
            return self.dummy_counts[source.name] > 1 and self._is_dummy(name, source.name)
        is_scored_level = is_text(source.values) and source.distinct <= _MOST_LEVELS and column.decimals != 0
        return is_scored_level or (candidate.is_banded and column.distinct > 2)

    def _has_sensitive_bands(self, source: str) -> bool:
        return any(self._is_band_of(attribute, source) for attribute in self.search.attributes)

    def _is_band_of(self, attribute: str, source: str) -> bool:
        columns = self.search.columns
        is_quantity = source in self.search.inputs and not is_text(columns[source].values)
        is_coarse = attribute in columns and columns[attribute].distinct <= _MOST_BANDS
        return is_quantity and is_coarse and is_named_after(attribute, source)

    def _is_dummy(self, name: str, source: str) -> bool:
        column, levels = self.search.columns[name], self.search.columns[source]
        is_small = column.is_indicator and levels.distinct <= _MOST_LEVELS
        return is_small and np.ptp(levels.codes[column.values == 1]) == 0


def _formulas(search: SearchTable, name: str, candidate: Candidate) -> Iterator[str]:
    """A formula says more than a lookup, and also serves for values that no row has."""
    column, source = search.columns[name], search.columns[candidate.source]
    text = written(source.name)
    if column.is_indicator and candidate.is_function:
        yield from _conditions(search, column, source)
    elif not (is_text(column.values) or is_text(source.values)) and column.distinct > 2:
        yield from (curve.format(text) for curve in _CURVES)
    if candidate.is_function:
        yield f"lookup({text})"


def _conditions(search: SearchTable, column: SampledColumn, source: SampledColumn) -> Iterator[str]:
    text = written(source.name)
    ones, zeros = (pd.unique(source.values[column.values == side]) for side in (1, 0))
    if pd.isna(ones).all():
        yield f"missing({text})"
    if pd.isna(zeros).all():
        yield f"not missing({text})"
    ones, zeros = ones[~pd.isna(ones)], zeros[~pd.isna(zeros)]
    # Under `min_cell`, a formula must not name a value that could be one person's.
    if not (len(ones) and len(zeros)) or search.spec.report.min_cell:
        return
    if len(ones) == 1:
        yield f"{text} == {literal(ones[0])}"
    if not is_text(source.values):
        for lower, upper, sign in ((zeros, ones, ">"), (ones, zeros, "<")):
            if lower.max() < upper.min():
                yield from (f"{text} {test}" for test in _cuts(lower.max(), upper.min(), sign))
    if len(zeros) == 1:
        yield f"{text} != {literal(zeros[0])}"


def _cuts(below: float, above: float, sign: str) -> Iterator[str]:
    """Tests against the roundest number that parts the two values."""
    for decimals in range(-12, 13):
        cut = round((below + above) / 2, decimals)
        if below < cut <= above:
            yield f"{'>=' if sign == '>' else '<'} {literal(cut)}"
        if below <= cut < above:
            yield f"{'>' if sign == '>' else '<='} {literal(cut)}"
        if below <= cut <= above:
            return
