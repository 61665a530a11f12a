"""Whatever the file holds, an audit ends in a result or in a clear error."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.errors import InputError
from tests.data.tables import assert_result_or_clear_error, read, written

EXAMPLES = settings(max_examples=30)
NUMBERS = ["1", "0", "-1", "0.5", "1.0", "1,5", "1.234", "01", "1e999", "1e300", "9" * 25, "inf", "$5", "5%"]
DATES = ["2024-02-01", "2023-12-31", "1/2/24", "31.12.9999"]
WORDS = ["", " ", "NA", "n/a", "true", "Yes", "x", "y", "X ", "Total", "é", "٣", '"', "\n", "\0"]
CELLS = st.sampled_from(NUMBERS + DATES + WORDS) | st.text(max_size=4)
VALUES = CELLS | st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | st.binary(max_size=2)
BY_GROUP = {"sensitive_attributes": ["y"], "outcome": {"favorable": "low"}}
SPECS = st.sampled_from(
    [
        {"model": {"score_column": "x", "positive_class": 1}, "data": {"target": "y"}},
        {"model": {"score_column": "x"}, "data": {"weight": "y"}},
        {"model": {"score_column": "x"}, **BY_GROUP},
        {"model": {"train": "linear", "task": "regression"}, "data": {"target": "y"}},
        BY_GROUP,
        *({"features": {"x": {"kind": kind}}} for kind in ("numeric", "categorical", "date")),
    ]
)


def columns(cells):
    """A few values, repeated, so that many tables get past the reading."""
    few = st.one_of(st.lists(kind, min_size=1, max_size=3) for kind in cells)
    return few.map(lambda values: (values * 40)[:40])


def by_length(frame):
    return frame.iloc[:, 0].map(lambda value: len(str(value)) % 5 / 4).astype(float).fillna(0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def audit(data, spec):
    assert_result_or_clear_error(spec, None if "model" in spec else by_length, data)


@EXAMPLES
@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=6), st.sampled_from(",;\t"), SPECS)
def test_any_lines(folder, rows, separator, spec):
    audit(written(folder, "\n".join(separator.join(row) for row in [["x", "y"], *rows])), spec)


@EXAMPLES
@given(*[columns([CELLS, st.sampled_from(NUMBERS), st.sampled_from(DATES)])] * 2, st.integers(1, 40), SPECS)
def test_any_columns_of_text(folder, x, y, rows, spec):
    audit(written(folder, pd.DataFrame({"x": x, "y": y})[:rows].to_csv(index=False)), spec)


@EXAMPLES
@given(*[columns([VALUES, st.floats(), st.integers(), st.datetimes()])] * 2, st.integers(0, 40), SPECS)
def test_any_frame(x, y, rows, spec):
    audit(pd.DataFrame({"x": x, "y": y})[:rows], spec)


@EXAMPLES
@given(st.binary(max_size=60))
def test_any_bytes(folder, content):
    audit(written(folder, content), {"model": {"score_column": "x"}})


@EXAMPLES
@given(
    st.lists(
        st.tuples(st.floats(-1e9, 1e9), st.sampled_from(["a,b", "c;d", 'e"f', "NA", "g\th"])), min_size=1
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_a_table_that_is_read_is_read_right(folder, rows, separator, line_end, decimal_comma):
    text = io.StringIO()
    cells = [(repr(number).replace(".", "," if decimal_comma else "."), level) for number, level in rows]
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows([("x", "y"), *cells, ("0", "z")])
    try:
        table = read(written(folder, text.getvalue())).dataset.table
    except InputError as error:
        assert "could mean" in str(error)
    else:
        assert table.x.tolist()[:-1] == [number for number, _ in rows]
        assert table.y.tolist()[:-1] == [" ".join(level.split()) for _, level in rows]
