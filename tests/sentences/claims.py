"""Reading the numbers out of a sentence, to hold them against what a known formula gives."""

import re

import numpy as np
import pandas as pd
import pytest

_NUMBER = r"(\d[\d,]*(?:\.\d+)?)"


def numbers(template, text):
    """The printed numbers that stand where the template has `#`. A `…` skips words."""
    pattern = re.escape(template).replace(r"\#", _NUMBER).replace("…", ".*?")
    found = re.search(pattern, text)
    assert found, f"{text!r} does not say {template!r}"
    return [one.replace(",", "") for one in found.groups()]


def says(template, text, *truths, within=0):
    """Each number is its truth as rounded, give or take the share `within` for an estimate."""
    for printed, truth in zip(numbers(template, text), truths, strict=True):
        rounding = 0.5001 * 10 ** -len(printed.partition(".")[2])
        assert float(printed) == pytest.approx(truth, abs=rounding + within * abs(truth)), text


def people(rows, seed=0):
    """Only the area goes with another column: race."""
    rng = np.random.default_rng(seed)
    black = rng.random(rows) < 0.3
    return pd.DataFrame(
        {
            "age": rng.integers(20, 80, rows),
            "sex": rng.choice(["Female", "Male"], rows),
            "race": np.where(black, "Black", "White"),
            "area": np.where(rng.random(rows) < np.where(black, 0.85, 0.15), "South", "North"),
            "experience": rng.integers(0, 21, rows),
        }
    )


def told(result, name):
    return next(one for one in result.findings if one.id == name)
