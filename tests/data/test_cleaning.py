import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from reportgen.data.labels import find_label
from tests.data.tables import read, refused, written


def file_of(folder, values, separator=";", other="a"):
    return written(folder, f"x{separator}k\n" + "".join(f'"{value}"{separator}{other}\n' for value in values))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1,234.5", "7"], [1234.5, 7]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200.00", "-$3.50", "($4.25)"], [1200, -3.5, -4.25]),
        (["12,50 €", "−3", "4-"], [12.5, -3, -4]),
        (["1e-3", "+2", ".5", "1E+02", "inf"], [0.001, 2, 0.5, 100, np.inf]),
        (["1", "N/A", "?", "#N/A", " ", "null"], [1, *[np.nan] * 5]),
    ],
)
def test_numbers_as_people_write_them(values, expected, tmp_path):
    np.testing.assert_array_equal(read(file_of(tmp_path, values)).dataset.table.x, expected)


def test_a_doubtful_mark_is_settled_by_the_spec_the_other_columns_or_the_format(tmp_path):
    message = refused(file_of(tmp_path, ["1.234", "950"]))
    assert "'x' holds '1.234', which could mean 1.234 or 1234. Set `data.decimal`" in message
    assert "'1,234'" in refused(file_of(tmp_path, ["1,234", "950"], ","))
    assert read(file_of(tmp_path, ["1.234"]), decimal=",").dataset.table.x[0] == 1234
    assert read(file_of(tmp_path, ["1,234"]), thousands=",").dataset.table.x[0] == 1234
    assert read(file_of(tmp_path, ["1.234"], other="0,5")).dataset.table.x[0] == 1234
    assert read(file_of(tmp_path, ["1.234"], ",")).dataset.table.x[0] == 1.234


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*range(30), "abc"], "holds 'abc'. If that means a missing value, list it in `data.missing`"),
        ([*[0, 1] * 50, "x"], "kind: categorical"),
        (["1,5", "2.5", "3.5"], "data.decimal"),
        ([f"{n}%" for n in range(30)], "12 or 0.12"),
        (["$5", "€6"], "one currency"),
        (
            ["01/02/2024", "03/04/2024"],
            "holds '01/02/2024', where the day could come first or second. Set `data.day_first`",
        ),
        (["13/02/2024", "02/13/2024"], "mixes dates"),
        (["2024-02-30", "2024-02-01"], "should hold dates, but holds '2024-02-30'"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(values, message, tmp_path):
    assert message in refused(file_of(tmp_path, values))


@pytest.mark.parametrize(
    "values",
    [
        ["2024-02-01", "2024-03-25"],
        ["2024/2/1", "2024-03-25T00:00:00Z"],
        ["01/02/2024", "25/03/2024"],
        ["2/1/24", "3/25/24 0:00"],
        ["1.2.2024", "25.03.2024"],
        ["1 Feb 2024", "March 25, 2024"],
        ["01-Feb-24", "25MAR2024"],
    ],
)
def test_dates_as_people_write_them(values, tmp_path):
    dates = read(file_of(tmp_path, values)).dataset.table.x.dt.date.tolist()
    assert dates == [datetime.date(2024, 2, 1), datetime.date(2024, 3, 25)]


def test_the_spec_settles_the_order_of_day_and_month(tmp_path):
    months = [
        read(file_of(tmp_path, ["01/02/2024"]), day_first=first).dataset.table.x[0].month
        for first in (True, False)
    ]
    assert months == [2, 1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["0", "1", "3+", "1.0"], ["0", "1", "3+", "1"]),
        (["01", "1", "10"], ["01", "1", "10"]),
        (["None", "Low", "null", "NA"], ["None", "Low", "null", "NA"]),
        (
            ["male ", "male ", "Male", "New  York", "New York"],
            ["Male", "Male", "Male", "New York", "New York"],
        ),
        ([">50K", ">50K.", "Zu\u0308rich", "Zürich"], [">50K", ">50K", "Zürich", "Zürich"]),
        (["TRUE", "false", "True"], [True, False, True]),
    ],
)
def test_levels(values, expected, tmp_path):
    assert read(file_of(tmp_path, values)).dataset.table.x.tolist() == expected


def test_codes_declared_categorical_are_not_read_as_quantities(tmp_path):
    scoring = read(file_of(tmp_path, ["1.1", "1.10"]), features={"x": {"kind": "categorical"}})
    assert scoring.dataset.table.x.tolist() == ["1.1", "1.10"]
    scoring = read(file_of(tmp_path, ["0,5", "1"]), features={"x": {"kind": "categorical"}})
    assert scoring.dataset.table.x.tolist() == [0.5, 1]


def test_a_frames_own_types_are_understood():
    frame = pd.DataFrame(
        {
            "mixed": pd.Series([1, "1", 2.5], dtype=object),
            "money": [Decimal("1.10"), None, Decimal(3)],
            "day": [datetime.date(2024, 2, 1)] * 3,
            "code": ["10", "20", "10"],
            "grade": pd.Categorical(["low", "top", "mid"], ["low", "mid", "top"], ordered=True),
        }
    )
    table = read(frame).dataset.table
    np.testing.assert_array_equal(table[["mixed", "money"]].T, [[1, 1, 2.5], [1.1, np.nan, 3]])
    assert table.day.dt.month.tolist() == [2, 2, 2]
    assert table.code.tolist() == ["10", "20", "10"]
    assert table.grade.dtype == frame.grade.dtype
    assert "nested" in refused(frame.assign(code=[[1], [2], [3]]))


@pytest.mark.parametrize(
    ("wanted", "available", "position"),
    [
        ("Yes", ["No", "Yes"], 1),
        ("yes", [False, True], 1),
        ("1", [0.0, 1.0], 1),
        ("01234", [1234, 90210], 0),
        ("a", ["A", "a"], 1),
        ("male", ["MALE", "Male"], None),
        ("1_0", [10], None),
        ("12345678901234567891", ["12345678901234567890"], None),
    ],
)
def test_a_label_finds_the_one_value_that_it_names(wanted, available, position):
    assert find_label(wanted, available) == position


def test_a_databases_date_for_never_does_not_turn_dates_into_levels(tmp_path):
    file = written(tmp_path, "ends\n2024-03-25\n9999-12-31\n9999-12-31\n")
    assert "should hold dates, but holds '9999-12-31'" in refused(file)
    assert read(file, missing="9999-12-31").dataset.table.ends.isna().tolist() == [False, True, True]
