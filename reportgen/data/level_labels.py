"""The readable names that the spec's `level_labels` give to levels and groups."""

from collections import Counter
from collections.abc import Sequence

from reportgen.data.labels import label_finder
from reportgen.errors import InputError
from reportgen.spec import Spec
from reportgen.spec.origin import KeyPath


def labeled_levels(spec: Spec, column: str, written: Sequence[str]) -> tuple[str, ...]:
    """`written` are the levels as the data has them. The spec may label levels that no row has."""
    labels = spec.level_labels_of(column)
    if not labels:
        return tuple(written)
    finder = label_finder(written)
    by_place = {finder.one(level): label for level, label in labels.items()}
    names = tuple(by_place.get(place, level) for place, level in enumerate(written))
    times = Counter(names)
    if shared := [label for place, label in by_place.items() if place is not None and times[label] > 1]:
        cause = f"Two levels of {column!r} would both be called {shared[0]!r}."
        fix = "Give each its own label. To merge levels, change the data."
        raise InputError(spec.problem(keys_of_labels(spec, column), cause, fix))
    return names


def keys_of_labels(spec: Spec, column: str) -> KeyPath:
    section = "features" if spec.feature_options(column).level_labels else "sensitive_attributes"
    return section, column, "level_labels"
