"""The groups of every attribute and intersection: learned once from a table, then applied to any rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.groups import BandCoder, Grouping, LevelCoder, learn_attribute, learn_probable
from reportgen.data.intersections import learn_intersection
from reportgen.data.level_labels import labeled_levels
from reportgen.data.probabilities import (
    ProbabilityCoder,
    patterns_in,
)
from reportgen.result.findings import INTERSECTION_SIGN
from reportgen.spec import Spec


@dataclass(frozen=True)
class GroupScheme:
    """The groups of every attribute and intersection. Without rows, it is cheap to send to workers."""

    groupings: tuple[Grouping, ...]  # with empty `codes`
    coders: Mapping[str, LevelCoder | BandCoder | ProbabilityCoder]
    combinations: Mapping[str, Ints]  # an intersection's group at each combination of its parts' groups

    spec: Spec

    def codes(self, values: pd.DataFrame) -> dict[str, Ints]:
        """From `attribute_values`: each row's group, by the grouping's name."""
        codes: dict[str, Ints] = {
            name: coder(values[name]).astype(np.int16) for name, coder in self.coders.items()
        }
        for grouping in self.groupings:
            if grouping.is_intersection:
                of_parts = tuple(codes[part] for part in grouping.parts)
                codes[grouping.name] = self.combinations[grouping.name][of_parts]
        return codes

    def strata(self, values: pd.DataFrame) -> dict[str, Ints]:
        """From `attribute_values`: each attribute's `Grouping.strata`."""
        return {
            name: coder.likeliest(values[name].to_numpy())
            if isinstance(coder, ProbabilityCoder)
            else coder(values[name])
            for name, coder in self.coders.items()
        }

    def apply(self, table: pd.DataFrame) -> tuple[Grouping, ...]:
        codes = self.codes(attribute_values(self.spec, table))
        read = {
            name: one.read(table) for name, one in self.coders.items() if isinstance(one, ProbabilityCoder)
        }
        return tuple(
            replace(one, codes=codes[one.name], probable=one.probable and one.probable.with_rows(read))
            for one in self.groupings
        )


def attribute_values(spec: Spec, table: pd.DataFrame) -> pd.DataFrame:
    """A column for each attribute: its own, or the patterns of its probabilities."""
    columns = {
        name: patterns_in(spec, name, table) if options.probabilities else table[name]
        for name, options in spec.sensitive_attributes.items()
    }
    return pd.DataFrame(columns, index=table.index, copy=False)


def probabilities_of(groupings: Sequence[Grouping]) -> dict[str, Floats]:
    return {one.probable.key: one.probable.rows for one in groupings if one.probable}


def build_groupings(spec: Spec, table: pd.DataFrame) -> tuple[Grouping, ...]:
    """Attributes first, then intersections."""
    return learn_groups(spec, table).apply(table)


def learn_groups(spec: Spec, table: pd.DataFrame) -> GroupScheme:
    return learn_from_counts(spec, attribute_values(spec, table), np.ones(len(table), dtype=int))


def learn_from_counts(spec: Spec, values: pd.DataFrame, repeats: Ints) -> GroupScheme:
    """From rows of `attribute_values`, with how often each `repeats`."""
    times = pd.Series(repeats, index=values.index)
    coders: dict[str, LevelCoder | BandCoder | ProbabilityCoder] = {}
    attributes, combinations = {}, {}
    for name, options in spec.sensitive_attributes.items():
        row_counts = times.groupby(values[name], observed=True, sort=False).sum()
        learn = learn_probable if options.probabilities else learn_attribute
        attributes[name], coders[name] = learn(spec, name, row_counts)
    intersections = []
    for index, parts in enumerate(spec.intersections):
        coded = [attributes[part].with_codes(coders[part](values[part])) for part in parts]
        of_probable = {part: one for part in parts if isinstance(one := coders[part], ProbabilityCoder)}
        possible = {part: one.possible(values[part].to_numpy()) for part, one in of_probable.items()}
        grouping, combinations[INTERSECTION_SIGN.join(parts)] = learn_intersection(
            spec, index, coded, possible
        )
        intersections.append(grouping)
    groupings = tuple(_labeled(spec, one, attributes) for one in (*attributes.values(), *intersections))
    return GroupScheme(groupings, coders, combinations, spec)


def _labeled(spec: Spec, grouping: Grouping, attributes: Mapping[str, Grouping]) -> Grouping:
    written = [attributes[part].groups for part in grouping.parts]
    labeled = [labeled_levels(spec, *part) for part in zip(grouping.parts, written, strict=True)]
    names = (map(INTERSECTION_SIGN.join, product(*parts)) for parts in (written, labeled))
    labels = dict(zip(*names, strict=True))
    changed = {labels[group]: group for group in grouping.groups if labels[group] != group}
    return replace(grouping, groups=tuple(labels[group] for group in grouping.groups), written_names=changed)
