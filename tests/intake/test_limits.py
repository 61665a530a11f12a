import numpy as np
import openpyxl
import pandas as pd
import pytest

from reportgen.spec import limits
from tests.data.tables import read, refused, written
from tests.intake.applicants import refusal


@pytest.mark.parametrize("form", ["csv", "frame"])
def test_too_many_columns(form, tmp_path):
    frame = pd.DataFrame(np.zeros((2, limits.MAX_COLUMNS + 1))).add_prefix("c")
    data = frame if form == "frame" else written(tmp_path, frame.to_csv(index=False))
    assert "more than the limit of 5,000 columns" in refused(data)


def test_a_stray_cell_in_a_sheets_far_corner(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "age", "x"
    book.save(tmp_path / "d.xlsx")
    assert "reaches to cell XFD1048576" in refused(tmp_path / "d.xlsx")


def test_too_many_levels():
    codes = pd.DataFrame({"code": [f"c{n}" for n in range(limits.MAX_LEVELS + 1)] * 2})
    assert "the limit for levels is 50,000" in refused(codes)


@pytest.mark.parametrize(
    "column", [{"case": [f"A-{n}" for n in range(100)]}, {"applicantId": range(100)}], ids=["text", "numbers"]
)
def test_an_identifier_gets_no_curve(column):
    table = pd.DataFrame(column).assign(age=40)
    assert "looks like an identifier, with 100 values in 100 rows" in refused(table)
    scoring = read(table, features=["age"])
    assert "A-" not in scoring.data.model_dump_json()


def test_zip_codes_and_counters_are_not_identifiers():
    table = pd.DataFrame(
        {"zip": [f"{n % 1000:05}" for n in range(2000)], "day": range(2000), "paid": range(2000)}
    )
    assert read(table).predictor.inputs == ("zip", "day", "paid")


def test_the_manual_states_every_limit(examples):
    page = (examples.parent / "docs" / "limits.md").read_text(encoding="utf-8")
    assert [
        name for name, value in vars(limits).items() if name.isupper() and f"| {value:,}" not in page
    ] == []


def test_a_number_too_large_to_compute_with(tmp_path):
    file = written(tmp_path, "pay,age\n5,30\n1.7976931348623157e308,40\n")
    assert "holds 1.7976931348623157e+308, which is past the limit" in refused(file)
    assert read(file, missing="1.7976931348623157e+308").dataset.table.pay.isna().tolist() == [False, True]
    assert "past the limit" in refusal(
        lambda f: f.age * 1e60, file, model={"task": "regression", "inputs": "age"}
    )


def test_a_long_list_of_wrong_names_is_cut_short():
    said = refusal(len, pd.DataFrame({"age": [30]}), features=[f"c{n}" for n in range(5_000)])
    assert said.startswith("30 problems")
