"""What a rule's profile adds to the spec. It shapes the groups, so it acts before they are built."""

import pandas as pd

from reportgen.data.groups import is_age, is_numeric_attribute
from reportgen.spec import Spec

ELDERLY_FROM = 62.0


def apply_profile(spec: Spec, table: pd.DataFrame) -> Spec:
    """The spec with its profile's defaults filled in. What the spec states is kept."""
    if spec.profile == "us-credit":
        attributes = dict(spec.sensitive_attributes)
        for name, options in attributes.items():
            if is_age(name) and options.protected_from is None and is_numeric_attribute(spec, table[name]):
                attributes[name] = options.model_copy(update={"protected_from": ELDERLY_FROM})
        return spec.model_copy(update={"sensitive_attributes": attributes})
    if spec.profile == "nyc-ll144" and not spec.intersections:
        parts = _sex_and_race(spec)
        return spec.model_copy(update={"intersections": (parts,) if len(parts) == 2 else ()})
    return spec


def _named(spec: Spec, *words: str) -> list[str]:
    names = spec.sensitive_attributes
    return [
        name for name in names if any(word in f"{name} {spec.label_of(name)}".casefold() for word in words)
    ]


def _sex_and_race(spec: Spec) -> tuple[str, ...]:
    """By their names or, if there are just two attributes, those two."""
    sex, race = _named(spec, "sex", "gender"), _named(spec, "race", "ethnic")
    if sex and race and sex[0] != race[0]:
        return sex[0], race[0]
    return tuple(spec.sensitive_attributes) if len(spec.sensitive_attributes) == 2 else ()
