import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.models.predictor import Predictor

FRAME = pd.DataFrame({"x": [0.3, 0.1, 0.2]})


def scores(function, probability=True):
    return Predictor(("x",), function, probability)(FRAME)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda frame: np.ones((3, 2)), r"shape \(3, 2\) for 3 rows.*column of `positive_class`"),
        (lambda frame: frame.x[:2], r"shape \(2,\)"),
        (lambda frame: 0.5, r"shape \(\)"),
        (lambda frame: None, "not numbers"),
        (lambda frame: ["approved"] * 3, "not a label"),
        (lambda frame: frame.x * 1j, "not numbers"),
        (lambda frame: [0.1, np.nan, np.inf], "for 2 of 3 rows"),
        (lambda frame: frame.x * 10, "from 1 to 3, outside 0 to 1.*output: score"),
        (lambda frame: frame["y"], "raised KeyError: 'y'"),
    ],
)
def test_bad_output_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        scores(function)


def test_rounding_just_outside_the_range_is_clipped():
    assert scores(lambda frame: [-1e-7, 0.5, 1 + 2e-7]).tolist() == [0, 0.5, 1]


def test_output_in_another_order_goes_back_to_its_rows():
    assert scores(lambda frame: frame.sort_values("x").x).tolist() == FRAME.x.tolist()
