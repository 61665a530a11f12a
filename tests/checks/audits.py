"""Simulated people, and short ways to run the checks on them."""

import numpy as np
import pandas as pd

from reportgen.checks.run import run_checks
from reportgen.effects.measure import measure_all
from reportgen.intake.opening import open_scored_data
from reportgen.spec.checks import ChecksSpec
from reportgen.spec.loading import as_spec
from reportgen.sweep.opening import open_sweep


def people(rows=2000, seed=0):
    """Every column is independent of every other."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 80, rows),
            "sex": rng.choice(["Female", "Male"], rows),
            "race": rng.choice(["Asian", "Black", "White"], rows, p=[0.15, 0.25, 0.6]),
            "income": rng.normal(size=rows),
            "debt": rng.normal(size=rows),
        }
    )


def counted(**groups):
    """A table of decisions, from each group's (favored, rows)."""
    return pd.DataFrame(
        [(name, int(row < favored)) for name, (favored, rows) in groups.items() for row in range(rows)],
        columns=["group", "score"],
    )


def examined(spec, model, table):
    spec = as_spec(spec, ["data"])
    with open_scored_data(spec, model, table) as scored, open_sweep(scored) as sweep:
        return run_checks(scored, sweep, measure_all(scored, sweep) if sweep else {})


def of_model(model, table, inputs, attributes, only=None, model_keys=None, **spec):
    """A regression whose high output is favorable, unless the keys say otherwise."""
    checks = {name: only in (None, name) for name in ChecksSpec.model_fields}
    defaults = {
        "model": {"inputs": inputs, **(model_keys or {"task": "regression"})},
        "outcome": {"favorable": "high"},
        "sensitive_attributes": attributes,
        "checks": checks | spec.pop("checks", {}),
        "execution": {"jobs": 1},
    }
    found = examined(defaults | spec, model, table)
    errors = [one.summary for one in found.findings if one.status == "error"]
    assert "custom_checks" in spec or not errors, errors
    return found


def of_scores(table, attributes=("group",), model_keys=None, **spec):
    defaults = {
        "model": {"score_column": "score", **(model_keys or {})},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": attributes if isinstance(attributes, dict) else list(attributes),
    }
    return examined(defaults | spec, None, table)


def finding(found, name):
    return next(one for one in found.findings if one.id == name)


def flags(found):
    return sorted(one.id for one in found.findings if one.status == "flagged")


def row(found, group):
    return next(one for one in found.groups if one.group == group)


def ends(estimate):
    return estimate.low, estimate.high
