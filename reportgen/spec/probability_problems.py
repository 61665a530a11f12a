"""Keys about groups known only as probabilities that do not fit together."""

import math
from collections.abc import Iterator

from reportgen.errors import Problem
from reportgen.spec.analysis import AttributeSpec
from reportgen.spec.limits import MAX_CROSSED_PROBABILITIES
from reportgen.spec.root import Spec

_OF_ONE_COLUMN = ("unknown", "bands", "order", "protected_from")


def probability_problems(spec: Spec) -> Iterator[Problem]:
    for name, options in spec.sensitive_attributes.items():
        if options.probabilities:
            yield from _attribute_problems(spec, name, options)
        elif options.estimator != "both":
            cause = "An estimator is for groups that are known only as probabilities."
            yield spec.problem(("sensitive_attributes", name, "estimator"), cause, "Remove the key.")
    yield from _intersection_problems(spec)


def _attribute_problems(spec: Spec, name: str, options: AttributeSpec) -> Iterator[Problem]:
    keys = ("sensitive_attributes", name)
    if spec.profile == "nyc-ll144":
        cause = "Local Law 144 does not allow imputed or inferred demographics."
        fix = "Use the categories that people gave, with the rest as unknown, or remove the profile."
        yield spec.problem((*keys, "probabilities"), cause, fix)
    for key in _OF_ONE_COLUMN:
        if getattr(options, key) not in (None, ()):
            yield spec.problem((*keys, key), f"`{key}` does not apply to probabilities.", "Remove it.")
    groups = [group.strip().casefold() for group in options.probabilities]
    if twice := [group for group in options.probabilities if groups.count(group.strip().casefold()) > 1]:
        cause = f"The group {twice[0]!r} is listed twice."
        yield spec.problem((*keys, "probabilities"), cause, "Add its columns up into one.")


def _intersection_problems(spec: Spec) -> Iterator[Problem]:
    first: list[str] = []
    for index, parts in enumerate(spec.intersections):
        probable = [part for part in parts if part in spec.probable_attributes]
        if len(probable) < 2:
            continue
        first = first or probable
        combinations = math.prod(len(spec.sensitive_attributes[part].probabilities) for part in probable)
        fix = "Bring the probabilities of the combinations that matter, as an attribute of their own."
        if set(probable) != set(first):
            cause = "Only one set of attributes that are all probabilities can be crossed."
            yield spec.problem(("intersections", index), cause, fix)
        elif combinations > MAX_CROSSED_PROBABILITIES:
            cause = f"This crosses {combinations} probabilities; the limit is {MAX_CROSSED_PROBABILITIES}."
            yield spec.problem(("intersections", index), cause, fix)
