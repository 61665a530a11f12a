import numpy as np
import pandas as pd
import pytest

from reportgen import run_audit
from reportgen.data.columns.special_codes import find_codes
from reportgen.data.level_order import bands_in_order
from reportgen.errors import InputError
from reportgen.intake.opening import open_scored_data
from tests.data.tables import read, written
from tests.intake.applicants import load
from tests.intake.partitioned import folders

RANDOM = np.random.default_rng(0)
AGES, MONTHS = RANDOM.integers(18, 90, 1000), RANDOM.integers(0, 80, 1000)
INCOMES = RANDOM.lognormal(10, 1, 1000).round(-2)


def mixed(quantities, *codes):
    return np.r_[quantities, np.repeat(codes, 30)].astype(float)


@pytest.mark.parametrize(
    ("quantities", "codes"),
    [
        (AGES, (999,)),
        (AGES, (-1, 8888, 9999)),
        (MONTHS, (-9, -8, -7)),
        (MONTHS, (-9, -1)),
        (RANDOM.integers(300, 851, 1000), (1111, 7777, 8888, 9999)),
        (RANDOM.poisson(2, 1000), (98, 99)),
        (RANDOM.normal(size=1000), (-999,)),
        (RANDOM.random(1000), (-1,)),
        (INCOMES, (-9, 9999999)),
    ],
)
def test_codes_are_found(quantities, codes):
    assert find_codes(mixed(quantities, *codes)).likely == codes


@pytest.mark.parametrize(
    "quantities",
    [
        mixed(np.arange(1, 99), 99),  # hours
        mixed(INCOMES, 0, 0, 0),
        mixed(INCOMES, -1200, -9, -4300),
        mixed(INCOMES, 9999),
        RANDOM.normal(8, 4, 1000).round(),  # degrees
        RANDOM.integers(-3, 30, 1000),
        RANDOM.choice([-5, 0, 5, 10, 15, 20], 1000),
        RANDOM.choice([9, 19, 29, 99], 1000),  # prices
        np.array([]),
    ],
)
def test_quantities_are_left_alone(quantities):
    found = find_codes(quantities.astype(float))
    assert found.likely == found.possible == ()


def test_the_square_of_an_age_is_not_held_to_the_oldest_age():
    assert find_codes(mixed(AGES, 200), is_age=False).likely == ()
    assert find_codes(mixed(AGES, 250), is_age=True).likely == (250,)
    found = find_codes(AGES.astype(float) ** 2, is_age=True)
    assert found.likely == found.possible == ()


def test_a_cap_stays_a_quantity_with_a_note():
    scoring = read(pd.DataFrame({"gain": mixed(np.linspace(0, 41310, 100), 99999)}))
    assert scoring.spec.data.special == {}
    assert scoring.data.caveats == []
    assert "99999 (30 rows) was used as a quantity" in scoring.data.notes[0]


@pytest.mark.parametrize(
    ("special", "oldest", "caveats"), [({}, 0, 1), ({"Age": [8888]}, 0, 0), ({"age": []}, 30, 0)]
)
def test_a_code_is_in_no_age_band(special, oldest, caveats):
    spec = {
        "model": {"score_column": "score"},
        "data": {"special": special},
        "outcome": {"favorable": "high"},
        "sensitive_attributes": {"age": {"bands": [62]}},
    }
    result = run_audit(spec, data=pd.DataFrame({"age": mixed(AGES, 8888), "score": np.arange(1030)}), jobs=1)
    assert next(row.n for row in result.groups if row.group == "62 and over") == (AGES >= 62).sum() + oldest
    assert len(result.data.caveats) == caveats


def test_a_word_is_missing_only_in_the_columns_that_list_it(tmp_path):
    file = written(tmp_path, "ltv,band\n80.5,<20%\nExempt,Exempt\n95,36\n60,20%-<30%\n")
    table = read(file, special={"LTV": ["Exempt"]}).dataset.table
    np.testing.assert_array_equal(table.LTV, [80.5, np.nan, 95, 60])
    assert table.band.tolist() == ["<20%", "Exempt", "36", "20%-<30%"]


def test_a_code_among_bands_is_no_group():
    table = pd.DataFrame({"age": ["<25", "25-34", "35", ">35", "8888"] * 4, "score": range(20)})
    scoring = load(
        None,
        table,
        model={"score_column": "score"},
        outcome={"favorable": "high"},
        sensitive_attributes=["age"],
    )
    assert scoring.spec.sensitive_attributes["age"].unknown == ("8888",)
    assert "8888" in scoring.data.caveats[0]


def test_a_code_among_scores_is_no_score():
    scoring = load(None, pd.DataFrame({"score": mixed(MONTHS, 9999)}), model={"score_column": "score"})
    assert (scoring.scores.max(), scoring.data.left_out[0].rows) == (MONTHS.max(), 30)


def test_a_code_that_the_first_rows_of_a_folder_lack_stops_the_run(tmp_path, monkeypatch):
    folders.make_small_folders_large(monkeypatch)
    table = folders.applicants()
    table.loc[2800:, "age"] = 999
    parts = folders.write(table, tmp_path)[1]
    with (
        pytest.raises(InputError, match=r"age: \[999\]"),
        open_scored_data(folders.spec_for(), folders.risk, parts),
    ):
        pass


def test_numbers_between_bands_keep_their_order_and_a_code_has_none():
    labels = ["37", ">60%", "1111", "<20%", "36", "20%-<36%", "Exempt"]
    assert [labels[place] for place in bands_in_order(labels)] == ["<20%", "20%-<36%", "36", "37", ">60%"]
