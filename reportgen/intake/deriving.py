"""Settles which inputs follow from other columns, once the data is matched to the model."""

from collections.abc import Iterator

from reportgen.data.dataset import Dataset
from reportgen.derived.declared import declared_rules
from reportgen.derived.derivations import Derivations
from reportgen.errors import InputError, Problem
from reportgen.intake.matching.column_names import curve_mentions, no_curve_problem
from reportgen.spec import Spec


def derive(spec: Spec, dataset: Dataset) -> tuple[Dataset, Derivations]:
    """The data set gains a column for each set of dummies that has none."""
    if spec.model.score_column:
        return dataset, Derivations()
    derivations = Derivations.of(spec.model.inputs or (), declared_rules(spec, dataset.table))
    if problems := list(_curve_problems(spec, derivations)):
        raise InputError(*problems)
    return dataset, derivations


def feature_names(spec: Spec, derivations: Derivations) -> list[str]:
    """The own inputs. A derived column is varied by itself only if the spec asks about it."""
    asked = {*(name for _, name in curve_mentions(spec)), *spec.sensitive_attributes}
    return [*derivations.own_inputs, *(name for name in derivations.rules if name in asked)]


def _curve_problems(spec: Spec, derivations: Derivations) -> Iterator[Problem]:
    for keys, name in curve_mentions(spec):
        if name not in derivations.columns:
            yield no_curve_problem(spec, keys, name, derivations.inputs)
