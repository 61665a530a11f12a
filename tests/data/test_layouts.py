import json

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.data.tables import read, refused, written

TABLE = pd.DataFrame({"sex": ["F"] * 6 + ["M"] * 6, "age": range(30, 42), "rate": [12.3, 5.5, 0.7] * 4})
CLEAN = TABLE.astype({"sex": "category"})
ROWS = TABLE.to_csv(index=False, header=False)


def table_in(file, **options):
    return read(file, **options).dataset.table


def test_merged_cells_hold_for_each_row(tmp_path):
    TABLE.set_index(["sex", "age"]).to_excel(tmp_path / "d.xlsx")
    assert_frame_equal(table_in(tmp_path / "d.xlsx"), CLEAN)


@pytest.mark.parametrize("above", ["", "|1x3 Cross validator\n", "sex,age,rate\n"])
def test_names_for_a_file_that_has_none(above, tmp_path):
    file = written(tmp_path, above + ROWS.replace(",", ", "))
    assert_frame_equal(table_in(file, columns=list(TABLE)), CLEAN)


def test_names_for_a_sheet_that_has_none(tmp_path):
    TABLE.to_excel(tmp_path / "d.xlsx", index=False, header=False)
    assert_frame_equal(table_in(tmp_path / "d.xlsx", columns=list(TABLE)), CLEAN)


def test_a_first_row_of_data_is_not_taken_for_names(tmp_path):
    file = written(tmp_path, ROWS)
    assert "`data.columns`" in refused(file)
    assert "lists 2 names, but the data has 3 columns" in refused(file, columns=["sex", "age"])
    assert "lists 4 names" in refused(file, columns=[*TABLE, "more"])
    assert list(table_in(written(tmp_path, "0,1,2\n" + ROWS))) == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Person,Person,Loan\nsex,age,rate", list(TABLE)),
        ("Person,,Loan\nsex,age,rate", list(TABLE)),
        ("sex,Numbers,\n,age,rate", list(TABLE)),
        ("sex,age,rate\nWhat is your sex?,How old are you?,Interest", list(TABLE)),
        ("sex,age,rate\n,-,%", list(TABLE)),
        ("Person,,Loan\nsex,size,size", ["sex", "Person size", "Loan size"]),
    ],
)
def test_two_header_rows(header, names, tmp_path):
    assert_frame_equal(table_in(written(tmp_path, f"{header}\n{ROWS}")), CLEAN.set_axis(names, axis=1))


def test_a_repeated_column_must_have_the_same_values(tmp_path):
    twice = TABLE[["sex", "age", "rate", "age"]].copy()
    assert_frame_equal(table_in(written(tmp_path, twice.to_csv(index=False))), CLEAN)
    twice.iloc[-1, -1] = 0
    assert "2 columns that could be 'age'" in refused(written(tmp_path, twice.to_csv(index=False)))


def test_percent_signs(tmp_path):
    rates = [f"{rate},3 %" for rate in range(30)]
    file = written(tmp_path, "\n".join(["rate;n", *(f"{rate};1" for rate in rates)]))
    assert table_in(file, percent="points").rate[12] == 12.3
    assert table_in(file, percent="fraction").rate[12] == 0.123
    assert "`data.percent`" in refused(file)
    assert "another scale" in refused(written(tmp_path, "rate,n\n12%,1\n0.12,1\n"), percent="points")


def test_a_partition_keeps_its_leading_zeros(tmp_path):
    TABLE.assign(zip=["02134", "10001"] * 6, year=2026).to_parquet(
        tmp_path / "d", partition_cols=["zip", "year"]
    )
    table = table_in(tmp_path / "d")
    assert (set(table.zip), set(table.year)) == ({"02134", "10001"}, {2026})


def delta_table(folder, *commits):
    (folder / "_delta_log").mkdir()
    for name, rows in (("old", TABLE[:3]), ("new part", TABLE)):
        rows.to_parquet(folder / f"{name}.parquet")
    for version, actions in commits:
        (folder / "_delta_log" / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))
    return folder


OLD, NEW = {"path": "old.parquet"}, {"path": "new%20part.parquet"}


def test_a_delta_table_is_its_current_files(tmp_path):
    folder = delta_table(tmp_path, (0, [{"add": OLD}]), (1, [{"add": NEW}, {"remove": OLD}]))
    assert_frame_equal(table_in(folder), CLEAN)


@pytest.mark.parametrize(
    "commit",
    [
        (7, [{"add": NEW}]),
        (0, [{"add": NEW | {"deletionVector": {"cardinality": 2}}}]),
        (0, [{"add": {"path": "gone.parquet"}}]),
        (0, [{"add": NEW}, {"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}]),
    ],
)
def test_a_delta_table_that_needs_more_than_its_files_is_refused(commit, tmp_path):
    assert "This Delta table" in refused(delta_table(tmp_path, commit))
