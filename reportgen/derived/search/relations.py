"""Runs the searches, and decides which relations to apply and which to leave to the user."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.derived.derivations import Derivations, Guess, ancestors
from reportgen.derived.rules import Rule, learn_rule
from reportgen.derived.search.dummy_sets import dummy_sources
from reportgen.derived.search.near_misses import near_misses
from reportgen.derived.search.one_column import one_column_rules
from reportgen.derived.search.table import SearchTable, is_named_after, literal
from reportgen.derived.search.two_columns import OPERATIONS, PRODUCT, Relation, TwoColumnSearch
from reportgen.spec import Spec
from reportgen.spec.formula import parse_formula, written

_FEWEST_ROWS = 10


def find_derivations(
    spec: Spec, table: pd.DataFrame, stated: Iterable[Rule], left_out: Collection[str]
) -> tuple[pd.DataFrame, Derivations]:
    """`left_out` are columns that no input can follow from. The table gains one for each set of dummies."""
    inputs, declared = spec.model.inputs or (), {rule.column: rule for rule in stated}
    if len(table) < _FEWEST_ROWS:
        return table, Derivations.of(inputs, declared.values())
    search = SearchTable(spec, table, left_out)
    found = one_column_rules(search, declared)
    rules = declared | {name: rule for name, rule in found.items() if name not in spec.derived}
    in_use = {*spec.derived, *rules, *(source for rule in rules.values() for source in rule.sources)}
    sets = dummy_sources(search, in_use)
    table = table.assign(**{name: values for name, (values, _) in sets.items()}) if sets else table
    for source, (_, levels) in sets.items():
        for name, level in levels.items():
            rules[name] = learn_rule(name, parse_formula(f"{written(source)} == {literal(level)}"), table)

    guesses = []
    for relation in _two_column_relations(search, Derivations.of(inputs, rules.values())):
        rule = relation.rule
        backward = [name for name in rule.sources if rule.column in ancestors(name, rules)]
        if _is_plain(search, relation, rules) and not declared.keys() & backward:
            # `owner` looks like a function of `owner * income`, until the product is found.
            rules = {name: one for name, one in rules.items() if name not in backward} | {rule.column: rule}
        elif not backward:
            guesses.append(rule)

    optional = list(_optional(search, Derivations.of(inputs, rules.values()), declared, guesses))
    left = {rule.column for rule in optional}
    derivations = Derivations.of(inputs, (rule for name, rule in rules.items() if name not in left))
    derivations = replace(
        derivations,
        found=frozenset(derivations.rules.keys() - declared.keys()),
        guesses=tuple(_guess(search, derivations, rule) for rule in guesses),
        optional=tuple(optional),
        made_columns=tuple(sets),
    )
    return table, replace(derivations, near_misses=tuple(near_misses(search, derivations)))


def _two_column_relations(search: SearchTable, known: Derivations) -> list[Relation]:
    """Any of three columns can be written in terms of the other two, so only the likeliest way is kept."""
    finder, rules = TwoColumnSearch(search), known.rules
    targets = [name for name in search.columns if name in known.own_inputs and name not in search.attributes]
    relations = [one for name in targets for one in finder.relations(name) if _matters(search, known, one)]
    chosen: dict[str, Relation] = {}
    seen: set[frozenset[str]] = set()
    for relation in sorted(relations, key=lambda one: _likelihood(search, known, one), reverse=True):
        rule = relation.rule
        together = frozenset([rule.column, *rule.sources])
        with_chosen = {**rules, **{name: one.rule for name, one in chosen.items()}}
        is_cycle = any(
            rule.column in ancestors(name, with_chosen) - ancestors(name, rules) for name in together
        )
        if together not in seen and rule.column not in chosen and not is_cycle:
            chosen[rule.column] = relation
        seen.add(together)
    return [chosen[name] for name in sorted(chosen) if name not in search.spec.derived]


def _matters(search: SearchTable, known: Derivations, relation: Relation) -> bool:
    """Whether changing one column could leave the model with a row that cannot exist."""
    rule = relation.rule
    outside = [name for name in rule.sources if name not in known.columns]
    if not outside or _is_plain(search, relation, known.rules):
        return True
    if len(outside) == len(rule.sources):
        return False
    if outside[0] in search.attributes:
        return True
    # A spare total of two inputs is no concern. Only names or a ratio's decimals point the other way.
    finest = max(_decimals(search, name) for name in rule.sources)
    is_ratio = "/" in relation.operation.text and _decimals(search, rule.column) > finest
    return is_ratio or is_named_after(rule.column, outside[0])


def _is_plain(search: SearchTable, relation: Relation, rules: Mapping[str, Rule]) -> bool:
    """A product with an indicator cannot be undone, and a sensitive attribute is not made from inputs."""
    rule = relation.rule
    behind = {name for source in rule.sources for name in (source, *ancestors(source, rules))}
    attributes = behind & search.attributes
    if relation.operation is PRODUCT and relation.has_indicator:
        return bool(attributes) or search.inputs.issuperset(rule.sources)
    return any(is_named_after(rule.column, name) for name in attributes)


def _likelihood(search: SearchTable, known: Derivations, relation: Relation) -> tuple[Any, ...]:
    rule = relation.rule
    return (
        _is_plain(search, relation, known.rules),
        sum(is_named_after(rule.column, name) for name in rule.sources),
        _decimals(search, rule.column),
        -OPERATIONS.index(relation.operation),
        sum(name in known.own_inputs for name in rule.sources),
        -len(rule.formula.text),
    )


def _decimals(search: SearchTable, name: str) -> float:
    decimals = search.columns[name].decimals
    return np.inf if decimals is None else decimals


def _guess(search: SearchTable, known: Derivations, rule: Rule) -> Guess:
    sources = [root for name in rule.sources for root in (*known.roots(name), name)]
    # Where a source is not in use, the column can change by itself: that source would make up the difference.
    is_held = all(name in known.columns for name in rule.sources)
    doubted = [name for name in sources if name in known.columns or name in search.attributes]
    return Guess(rule, tuple(dict.fromkeys(doubted + [rule.column] * is_held)))


def _optional(
    search: SearchTable, derivations: Derivations, declared: Mapping[str, Rule], guesses: Collection[Rule]
) -> Iterator[Rule]:
    """The only input that follows from a spare column can be varied by itself, with nothing wrong."""
    stated = [*guesses, *declared.values()]
    involved = {name for rule in stated for name in (rule.column, *rule.sources)}
    for name, rule in derivations.rules.items():
        source = rule.sources[0]
        is_alone = len(rule.sources) == 1 and derivations.followers(source) == (name,)
        if (
            is_alone
            and search.is_spare(source)
            and source not in involved
            and source not in derivations.rules
        ):
            yield rule
