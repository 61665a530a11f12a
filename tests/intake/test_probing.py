"""Functions and users' own encoders store no levels, so their spellings are found by trial."""

import zlib

import numpy as np
import pandas as pd
import pytest

from tests.intake.applicants import applicants, load, refusal

TABLE = applicants().drop(columns=["status", "my inc"])
CITIES = {"Bern": 0.1, "Geneva": 0.2, "St Gallen": 0.3}


def lookup(frame):
    return frame.city.map(CITIES).fillna(0) + 0.4 * (frame.sex == "Male") + 0.2 * (frame.plan == 10)


@pytest.mark.parametrize(
    "written",
    [
        {"sex": TABLE.sex.str.upper(), "city": TABLE.city.str.lower()},
        {"sex": TABLE.sex.where(TABLE.age > 70, TABLE.sex.str.lower())},
        {"plan": TABLE.plan.astype(str)},
    ],
    ids=["another case", "mostly another case", "numbers as text"],
)
def test_a_function_gets_the_spelling_that_it_responds_to(written):
    table = TABLE.assign(**written)
    assert not np.allclose(lookup(table), lookup(TABLE))
    np.testing.assert_allclose(load(lookup, table).scores, lookup(TABLE))


def test_a_respelling_is_recorded_and_clean_data_needs_none():
    repairs = load(lookup, TABLE.assign(sex=TABLE.sex.str.upper())).data.repairs
    assert repairs == [
        "In 'sex', other spellings of a level were read as that level, such as 'MALE' as 'Male'."
    ]
    clean = load(lookup, TABLE).data
    assert clean.repairs == clean.notes == []


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda frame: (frame.plan == "10") / 2, (TABLE.plan == 10) / 2),
        (lambda frame: (frame.sex == " Male") / 2, (TABLE.sex == "Male") / 2),
        (lambda frame: frame.city.isna() / 2, TABLE.city.isna() / 2),
    ],
    ids=["codes as text", "padding", "None for missing, as pandas reads it"],
)
def test_a_text_file_reaches_a_function_as_it_expects(function, expected, tmp_path):
    TABLE.to_csv(tmp_path / "d.csv", index=False, na_rep="None")
    np.testing.assert_allclose(load(function, tmp_path / "d.csv").scores, expected)


def test_a_model_that_hashes_its_text_is_left_alone():
    def hashed(frame):
        return frame.city.map(lambda city: zlib.crc32(str(city).encode()) % 8 / 8)

    np.testing.assert_allclose(load(hashed, TABLE).scores, hashed(TABLE))


def test_levels_under_other_names_are_pointed_out_for_a_stated_input():
    table = TABLE.assign(sex=TABLE.sex.str[0])
    [note] = load(lookup, table, model={"inputs": ["sex", "city", "plan"]}).data.notes
    assert "every level of 'sex' as it does a made-up one" in note


def test_dates_are_text_for_a_model_that_takes_only_text(tmp_path):
    def month(frame):
        return frame.opened.str[5:7].astype(int) / 12

    days, file = pd.date_range("2024-01-20", periods=40, freq="9D"), tmp_path / "d.csv"
    pd.DataFrame({"opened": days, "age": 30}).to_csv(file, index=False)
    scoring = load(month, file)
    np.testing.assert_allclose(scoring.scores, days.month / 12)
    assert scoring.dataset.table.opened.dtype.kind == "M"
    pd.DataFrame({"opened": days, "age": 30}).to_csv(file, index=False, date_format="%d/%m/%Y")
    assert "dates in 'opened'" in refusal(month, file)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "uint64", "Int32", "int32[pyarrow]"])
def test_counts_of_any_width_are_scored_as_they_are(dtype):
    table = TABLE[["age", "plan"]].astype(dtype)
    scores = load(lambda frame: frame.plan.to_numpy(float) / 100, table).scores
    np.testing.assert_allclose(scores, TABLE.plan / 100)


def test_counts_are_tried_in_one_call_and_a_code_among_them_is_still_respelled():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2, (len(TABLE), 40))).add_prefix("count")
    table, calls = pd.concat([TABLE[["plan"]], counts.set_axis(TABLE.index)], axis=1), []

    def score(frame):
        calls.append(len(frame))
        return frame[list(counts)].to_numpy(float).sum(axis=1) / 1000 + 0.2 * (frame.plan == "10")

    scores = load(score, table).scores
    assert len(calls) < 15
    assert (table.plan == 10).any()
    np.testing.assert_allclose(scores, counts.sum(axis=1) / 1000 + 0.2 * (table.plan == 10).to_numpy())
