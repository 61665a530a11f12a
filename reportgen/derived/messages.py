"""What the report, `check` and `init` say about derived inputs."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.derived.derivations import Derivations
from reportgen.derived.rules import Rule
from reportgen.result.scope import DerivedInput
from reportgen.spec import Spec
from reportgen.wording import count, listing, shortened

_PLAIN_YAML = re.compile(r"[\w(][\w ()*/+.,<>=!\"-]*")
_MOST_NAMED = 4


@dataclass(frozen=True)
class Doubt:
    columns: tuple[str, ...]  # whose what-if answers cannot be trusted
    reason: str  # continues "because"
    advice: str


def spec_line(rule: Rule) -> str:
    """The rule as a line under `derived`."""
    return f"{_yaml(rule.column)}: {_yaml(rule.formula.text)}"


def quoted_line(rule: Rule) -> str:
    """That line within a sentence."""
    line = spec_line(rule)
    return f"“{line}”" if "`" in line else f"`{line}`"


def _yaml(text: str) -> str:
    if _PLAIN_YAML.fullmatch(text) and text.lower() not in ("null", "true", "false"):
        return text
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else json.dumps(text)


def derived_inputs(derivations: Derivations) -> list[DerivedInput]:
    bases = {name: "found" if name in derivations.found else "spec" for name in derivations.rules}
    entries = [(rule, bases[name]) for name, rule in derivations.rules.items()]
    entries += [(guess.rule, "guess") for guess in derivations.guesses]
    return [
        DerivedInput.model_validate(
            {"column": rule.column, "formula": rule.formula.text, "sources": rule.sources, "basis": basis}
        )
        for rule, basis in entries
    ]


def assumptions(spec: Spec, derivations: Derivations) -> Iterator[str]:
    """For page one: what remains a guess, and what was applied unasked."""
    yield from (doubt.advice for doubt in doubts_of(spec, derivations))
    by_sources: dict[tuple[str, ...], list[str]] = {}
    for name in sorted(derivations.found):
        by_sources.setdefault(derivations.rules[name].sources, []).append(name)
    # Attributes first, since page one may have no room for all.
    ordered = sorted(by_sources, key=lambda sources: spec.sensitive_attributes.keys().isdisjoint(sources))
    if parts := [f"{_few(by_sources[sources])} with {listing(sources)}" for sources in ordered]:
        more = [f"and others with {count(len(parts) - _MOST_NAMED, 'more column')}"] * (
            len(parts) > _MOST_NAMED
        )
        yield (
            "Some inputs were found to follow from other columns in every row, so they were moved together "
            f"and not tested alone: {'; '.join(parts[:_MOST_NAMED] + more)}."
        )


def doubts_of(spec: Spec, derivations: Derivations) -> Iterator[Doubt]:
    for guess in derivations.guesses:
        rule, names = guess.rule, _few([*map(spec.label_of, guess.doubted)])
        yield Doubt(
            guess.doubted,
            f"{rule.column} equals {rule.formula.text}, and the spec does not say which is computed",
            f"Tests that change {names} are inconclusive until the spec says, under `derived`, either "
            f"{quoted_line(rule)} or `{_yaml(rule.column)}: false`. That formula holds in every row, but the "
            "data cannot show which column is computed from the others.",
        )
    for attribute in dict.fromkeys(miss.attribute for miss in derivations.near_misses):
        columns = [miss.column for miss in derivations.near_misses if miss.attribute == attribute]
        follow = (
            f"{_few(columns)} follow{'s' * (len(columns) == 1)} from {attribute} in most rows, but not all"
        )
        yield Doubt(
            (attribute,),
            follow,
            f"Tests that change {spec.label_of(attribute)} are inconclusive, because {follow}. Correct the "
            f"other rows or, if an input is not derived, write `{_yaml(columns[0])}: false` under `derived`.",
        )


def curve_notes(spec: Spec, derivations: Derivations, name: str) -> Iterator[str]:
    label = spec.label_of(name)
    if followers := derivations.followers(name):
        moves = "moves" if len(followers) == 1 else "move"
        yield f"As {label} changes, {_few([*map(spec.label_of, followers)])} {moves} with it."
    if derivations.is_derived(name):
        sources = listing([*map(spec.label_of, derivations.roots(name))])
        yield (
            f"The input {label} follows from {sources}. Here it changes by itself, as it cannot for a real "
            f"person, so read the whole effect under {sources}."
        )
    for doubt in doubts_of(spec, derivations):
        if name in doubt.columns:
            yield f"These curves may show rows that cannot exist: {doubt.reason}."


def _few(names: list[str]) -> str:
    return listing(shortened(names, _MOST_NAMED, "more", "more"))
