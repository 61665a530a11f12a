"""Which of a model's inputs follow from which columns, and computing them again when those change."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter

import pandas as pd

from reportgen.derived.rules import Rule


@dataclass(frozen=True)
class Guess:
    """A relation that holds in every row. It is not applied, since the data cannot show its direction."""

    rule: Rule  # in the likeliest direction
    doubted: tuple[str, ...]  # the columns whose what-if answers depend on it


@dataclass(frozen=True)
class NearMiss:
    """An input that follows from a sensitive attribute in most rows only, and so cannot be moved with it."""

    column: str
    attribute: str


@dataclass(frozen=True)
class Derivations:
    inputs: tuple[str, ...] = ()  # the model's
    rules: Mapping[str, Rule] = field(default_factory=dict)  # by column, each after those of its sources
    found: frozenset[str] = frozenset()  # the columns whose rule the spec does not state
    guesses: tuple[Guess, ...] = ()
    near_misses: tuple[NearMiss, ...] = ()
    optional: tuple[Rule, ...] = ()  # not applied, since the input can change without any other
    made_columns: tuple[str, ...] = ()  # sources that the data lacks, made from sets of dummies

    @classmethod
    def of(cls, inputs: tuple[str, ...], rules: Iterable[Rule]) -> "Derivations":
        """Keeps the rules that lead to an input."""
        by_column = {rule.column: rule for rule in sorted(rules, key=lambda rule: rule.column)}
        order = TopologicalSorter({name: rule.sources for name, rule in by_column.items()}).static_order()
        ordered, needed = [name for name in order if name in by_column], set(inputs)
        for name in reversed(ordered):
            if name in needed:
                needed.update(by_column[name].sources)
        return cls(inputs, {name: by_column[name] for name in ordered if name in needed})

    @cached_property
    def own_inputs(self) -> tuple[str, ...]:
        """What can change freely: the inputs that follow from nothing, and the sources of the others."""
        return tuple(dict.fromkeys(root for name in self.inputs for root in self.roots(name)))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The inputs, and all that they follow from."""
        sources = (source for rule in self.rules.values() for source in rule.sources)
        return tuple(dict.fromkeys([*self.inputs, *sources]))

    def is_derived(self, name: str) -> bool:
        return name in self.rules

    def roots(self, name: str) -> tuple[str, ...]:
        """The own inputs that a column follows from: itself, if it is not derived."""
        return self._roots.get(name, (name,))

    @cached_property
    def _roots(self) -> dict[str, tuple[str, ...]]:
        roots: dict[str, tuple[str, ...]] = {}
        for name, rule in self.rules.items():
            roots[name] = tuple(
                dict.fromkeys(root for one in rule.sources for root in roots.get(one, (one,)))
            )
        return roots

    def followers(self, name: str) -> tuple[str, ...]:
        """The model's inputs that change with a column, however indirectly."""
        return tuple(rule.column for rule in self.moved_by([name]) if rule.column in self.inputs)

    def moved_by(self, changed: Collection[str]) -> list[Rule]:
        """A column that is itself changed keeps the value that it was given."""
        moved, rules = set(changed), []
        for name, rule in self.rules.items():
            if name not in moved and not moved.isdisjoint(rule.sources):
                moved.add(name)
                rules.append(rule)
        return rules

    def recompute(self, frame: pd.DataFrame, changed: Collection[str] | None = None) -> pd.DataFrame:
        """A frame in which what follows from `changed` is computed again. By default, all derived columns."""
        frame = frame.copy(deep=False)
        for rule in self.rules.values() if changed is None else self.moved_by(changed):
            frame[rule.column] = rule.compute(frame)
        return frame

    def follow_edits(self, edited: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """For rows of `table` that someone has edited: computes again what follows from the edits."""
        frame = edited.copy(deep=False)
        for name, rule in self.rules.items():
            if set(rule.sources) <= set(frame):
                as_they_were = table[list(rule.sources)].reindex(frame.index).astype(object)
                if not frame[list(rule.sources)].astype(object).equals(as_they_were):
                    frame[name] = rule.compute(frame)
        return frame

    def as_inputs(self, settings: pd.DataFrame) -> pd.DataFrame | None:
        """Settings in terms of the model's inputs. None if those differ from row to row, as a ratio does."""
        if not (rules := self.moved_by(list(settings))):
            return settings
        known = {*settings, *(rule.column for rule in rules)}
        if not all(known.issuperset(rule.sources) for rule in rules):
            return None
        return self.recompute(settings, list(settings))[[name for name in self.inputs if name in known]]


def ancestors(name: str, rules: Mapping[str, Rule]) -> set[str]:
    """All that a column follows from, however indirectly."""
    found: set[str] = set()
    waiting = [name]
    while waiting:
        if rule := rules.get(waiting.pop()):
            waiting += set(rule.sources) - found
            found.update(rule.sources)
    return found
