"""Applies the defaults of a spec's profile."""

import pandas as pd

from reportgen.data.groups import numeric_ages
from reportgen.regulations import regulation_of
from reportgen.spec import Spec


def apply_profile(spec: Spec, table: pd.DataFrame) -> Spec:
    return regulation_of(spec.profile).with_defaults(spec, numeric_ages(spec, table))
