"""Settles which inputs follow from other columns, once the data is matched to the model."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.data.dataset import Dataset
from reportgen.derived.declared import declared_rules
from reportgen.derived.derivations import Derivations
from reportgen.derived.search.relations import find_derivations
from reportgen.errors import InputError, Problem
from reportgen.intake.matching.column_names import curve_mentions, no_curve_problem
from reportgen.spec import Spec


def derive(spec: Spec, dataset: Dataset) -> tuple[Dataset, Derivations]:
    """The data set gains a column for each set of dummies that has none."""
    if spec.model.score_column:
        return dataset, Derivations()
    left_out = [name for name in (spec.data.target, spec.data.weight, spec.data.recorded_scores) if name]
    left_out += spec.attribute_columns(*spec.probable_attributes)
    table, derivations = find_derivations(spec, dataset.table, declared_rules(spec, dataset.table), left_out)
    if problems := list(_curve_problems(spec, derivations)):
        raise InputError(*problems)
    return replace(dataset, table=table), derivations


def feature_names(spec: Spec, derivations: Derivations) -> list[str]:
    """The own inputs. A derived column is varied by itself only if the spec asks about it."""
    asked = {*(name for _, name in curve_mentions(spec)), *spec.sensitive_attributes}
    return [*derivations.own_inputs, *(name for name in derivations.rules if name in asked)]


def _curve_problems(spec: Spec, derivations: Derivations) -> Iterator[Problem]:
    for keys, name in curve_mentions(spec):
        if name not in derivations.columns:
            yield no_curve_problem(spec, keys, name, derivations.inputs)
