"""Whatever the file holds, reading ends in a table or in a clear error."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.errors import InputError
from tests.data.tables import read, written
from tests.intake.applicants import load

EXAMPLES = settings(max_examples=30)
WORDS = [
    "",
    " ",
    "NA",
    "n/a",
    "1",
    "0",
    "-1",
    "1.0",
    "1,5",
    "1.234",
    "01",
    "1e999",
    "9" * 25,
    "inf",
    "true",
    "Yes",
]
WORDS += [
    "x",
    "y",
    "X ",
    "Total",
    "2024-02-01",
    "1/2/24",
    "31.12.9999",
    "$5",
    "5%",
    "é",
    "٣",
    '"',
    "\n",
    "\0",
]
CELLS = st.sampled_from(WORDS) | st.text(max_size=4)
VALUES = CELLS | st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | st.binary(max_size=2)
SPECS = st.sampled_from(
    [
        {"model": {"score_column": "x", "positive_class": 1}, "data": {"target": "y"}},
        {"model": {"score_column": "x"}, "data": {"weight": "y"}},
        {"model": {"train": "linear", "task": "regression"}, "data": {"target": "y"}},
        {"model": {"score_column": "x"}, "sensitive_attributes": ["y"], "outcome": {"favorable": "low"}},
    ]
)
KINDS = st.sampled_from([None, *({"x": {"kind": kind}} for kind in ("numeric", "categorical", "date"))])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def assert_result_or_clear_error(data, spec, features):
    for attempt in (lambda: read(data, features), lambda: load(None, data, **spec)):
        try:
            inputs = attempt()
        except InputError as error:
            assert all(problem.cause and problem.where for problem in error.problems)
            assert "what its extension says" not in str(error)  # which would hide a fault of the reader
        else:
            left_out = sum(entry.rows for entry in inputs.data.left_out)
            assert len(inputs.table) == len(inputs.scores) == inputs.data.rows_read - left_out


@EXAMPLES
@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=6), st.sampled_from(",;\t"), SPECS, KINDS)
def test_any_lines(folder, rows, separator, spec, features):
    text = "\n".join(separator.join(row) for row in [["x", "y"], *rows])
    assert_result_or_clear_error(written(folder, text), spec, features)


@EXAMPLES
@given(st.lists(st.tuples(VALUES, VALUES), max_size=6), SPECS, KINDS)
def test_any_frame(rows, spec, features):
    assert_result_or_clear_error(pd.DataFrame(rows, columns=["x", "y"]), spec, features)


@EXAMPLES
@given(st.binary(max_size=60))
def test_any_bytes(folder, content):
    assert_result_or_clear_error(written(folder, content), {"model": {"score_column": "x"}}, None)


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
        table = read(written(folder, text.getvalue())).table
    except InputError as error:
        assert "could mean" in str(error)
    else:
        assert table.x.tolist()[:-1] == [number for number, _ in rows]
        assert table.y.tolist()[:-1] == [" ".join(level.split()) for _, level in rows]
