import gzip

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from reportgen.data.formats.parquet import from_arrow, open_dataset
from tests.data.tables import read, refused, written
from tests.intake.applicants import applicants, load

CLEAN = "age,income,sex,zip,country\n34,1200.5,Male,01234,NA\n51,,Female,90210,DE\n29,80.25,Male,00501,NA\n"
EXPECTED = pd.DataFrame(
    {
        "age": [34, 51, 29],
        "income": [1200.5, np.nan, 80.25],
        "sex": pd.Categorical(["Male", "Female", "Male"]),
        "zip": pd.Categorical(["01234", "90210", "00501"]),
        "country": pd.Categorical(["NA", "DE", "NA"]),
    }
)
HEADER, _, BODY = CLEAN.partition("\n")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas and currency": CLEAN.replace("1200.5", '"$1,200.50"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "titles": 'Applicants, fourth quarter\n"Exported\n2026-01-05"\n\n' + CLEAN,
    "padded titles": "Applicants;;;;\nRun on;2026-01-05;;;\n;;;;\n" + EUROPEAN,
    "excel's separator hint": "sep=;\n" + EUROPEAN,
    "empty rows": "\n" + CLEAN.replace("DE\n", "DE\n\n,,,,\n  \n") + ",,,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": HEADER + "\n" + BODY.replace("\n", ",,\n"),
    "trailing separators in the header": HEADER + ",,\n" + BODY,
    "one trailing separator": CLEAN.replace("DE\n", "DE,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "spaces": CLEAN.replace(",", " , "),
    "quotes after spaces": CLEAN.replace(",Male", ', "Male"'),
    "a level in another case": CLEAN.replace("80.25,Male", "80.25,male "),
    "n/a for a number": CLEAN.replace("51,,", "51,n/a,"),
    "whole numbers with decimals": CLEAN.replace("\n34,", "\n34.0,"),
    "repeated header": CLEAN.replace("DE\n", f"DE\n{HEADER}\n"),
    "a database client's rule and count": CLEAN.replace("y\n", "y\n---,------,---,---,-------\n")
    + "\n(3 rows)\n",
    "dashes for units": CLEAN.replace("y\n", "y\n-,-,,,\n"),
    "totals and a note": CLEAN + "Total,1280.75,,,\n\nSource: the loan system\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_text_file_gives_the_same_table(form, tmp_path):
    scoring = read(written(tmp_path, FORMS[form]))
    assert_frame_equal(scoring.dataset.table, EXPECTED)
    assert scoring.data.rows_read == scoring.data.rows_used == 3


@pytest.mark.parametrize(
    ("content", "name", "options"),
    [
        (gzip.compress(FORMS["tabs"].encode()), "data.tsv.gz", {}),
        (gzip.compress(FORMS["one trailing separator"].encode()), "data.CSV.GZ", {}),
        (FORMS["tabs"].encode("utf-16"), "data.txt", {"encoding": "utf-16"}),
        (("Büro\n" + CLEAN).encode("cp1252"), "data.csv", {"encoding": "cp1252"}),
        (FORMS["byte-order mark"], "data.csv", {"encoding": "UTF8"}),
        (CLEAN.replace(",", "~"), "data.csv", {"separator": "~"}),
        ("a,b,c,d,e\n\n" + CLEAN, "data.csv", {"header_row": 3}),
        (CLEAN.replace("51,,", "51,-999,"), "data.csv", {"missing": -999}),
        (CLEAN.replace("51,,", "51,Refused,"), "data.csv", {"missing": "refused"}),
    ],
    ids=range(9),
)
def test_compression_and_options(content, name, options, tmp_path):
    assert_frame_equal(read(written(tmp_path, content, name), **options).dataset.table, EXPECTED)


@pytest.mark.parametrize("text", ["x;k\n1,5;a\n2,5;b\n", "k;x;j\na;1,5;b\nc;2,5;d\n", "x\n1,5\n2,5\n"])
def test_decimal_commas_are_not_taken_for_separators(text, tmp_path):
    assert read(written(tmp_path, text)).dataset.table.x.tolist() == [1.5, 2.5]


def test_a_row_of_units_is_skipped(tmp_path):
    scoring = read(written(tmp_path, "age,pay,sex\nyears,USD,\n" + "30,5,F\n" * 3))
    assert (scoring.dataset.table.age.tolist(), len(scoring.data.repairs)) == ([30] * 3, 1)


def test_what_was_skipped_is_recorded(tmp_path):
    repairs = read(
        written(tmp_path, "Export\n" + FORMS["totals and a note"].replace("DE\n", "DE\n,,,,\n"))
    ).data.repairs
    assert repairs == [
        "The column names were found below 1 row of other text.",
        "Skipped 1 empty row.",
        "Skipped 2 rows of totals or notes below the table.",
    ]


def test_measurements_keep_every_digit_and_survive_a_late_word(tmp_path):
    values = np.random.default_rng(0).normal(size=300)
    text = "x,k\n" + "".join(f"{value!r},1\n" for value in values.tolist())
    np.testing.assert_array_equal(read(written(tmp_path, text)).dataset.table.x, values)
    np.testing.assert_array_equal(
        read(written(tmp_path, text + "n/a,1\n")).dataset.table.x, [*values, np.nan]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "The file is empty"),
        (HEADER, "no rows"),
        (CLEAN.replace("DE", "Köln").encode("cp1252"), "data.encoding"),
        (CLEAN.encode("utf-16"), "data.encoding"),
        (CLEAN.encode("utf-16-le"), "data.encoding: utf-16"),
        (CLEAN.replace("80.25", "80,25"), "line 4: This line has 6 cells where the header has 5"),
        (CLEAN[:-10], "line 4: This line has 3 cells"),
        (CLEAN.replace("DE\n", "DE\nstray\n"), "line 4: This line has 1 cell"),
        (CLEAN.replace(",DE", ',"DE'), "line 3: The quoting is broken"),
        (CLEAN.replace("country", "age"), "2 columns that could be 'age'"),
    ],
    ids=range(10),
)
def test_a_broken_text_file_is_refused_with_its_cause(content, message, tmp_path):
    assert message in refused(written(tmp_path, content))


@pytest.mark.parametrize(
    "name", ["d.xlsx", "d.parquet", "d.dta", "d.sas7bdat", "d.xpt", "d.csv.gz", "d.json"]
)
def test_a_file_that_is_not_what_it_says_is_refused(name, tmp_path):
    assert name in refused(written(tmp_path, CLEAN, name))


def test_a_missing_file_suggests_its_neighbor(tmp_path):
    assert "Did you mean 'data.csv'?" in refused(written(tmp_path, CLEAN).with_name("dta.csv"))


PLAIN = EXPECTED.astype(dict.fromkeys(["sex", "zip", "country"], object))


def test_parquet_and_stata(tmp_path):
    PLAIN.astype({"age": "Int64", "income": "Float64"}).set_axis([7, 3, 5]).to_parquet(tmp_path / "d.parquet")
    PLAIN.astype({"age": "int8", "sex": "category"}).to_stata(tmp_path / "d.dta", write_index=False)
    for name in ("d.parquet", "d.dta"):
        assert_frame_equal(read(tmp_path / name).dataset.table, EXPECTED)


def test_sas_transport_with_zeros(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    pyreadstat.write_xport(PLAIN.assign(debt=[0, 2, 0]), str(tmp_path / "d.xpt"), file_format_version=5)
    assert_frame_equal(read(tmp_path / "d.xpt").dataset.table, EXPECTED.assign(debt=[0, 2, 0]))


def workbook(folder, **sheets):
    with pd.ExcelWriter(folder / "d.xlsx") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=3, startcol=1)
            writer.sheets[name]["A1"] = "Applicants, fourth quarter"
    return folder / "d.xlsx"


def test_a_sheet_with_a_title_and_numbers_stored_as_text(tmp_path):
    mixed = PLAIN.assign(income=[1200.5, "n/a", "80,25"], zip=["01234", 90210, "00501"])
    assert_frame_equal(read(workbook(tmp_path, Data=mixed)).dataset.table, EXPECTED)


def test_text_in_a_sheet_may_use_either_mark(tmp_path):
    assert "could mean 3.111 or 3111" in refused(workbook(tmp_path, Data=PLAIN.assign(income="3.111")))
    assert read(workbook(tmp_path, Data=PLAIN.assign(income=3.111))).dataset.table.income[0] == 3.111


def test_a_sheet_is_chosen_by_name_number_or_columns(tmp_path):
    file = workbook(tmp_path, Notes=pd.DataFrame({"about": ["x"]}), Data=PLAIN)
    assert "'Notes' and 'Data'. Name one in `data.sheet`" in refused(file)
    assert "Did you mean 'Data'?" in refused(file, sheet="Dta")
    for scoring in (read(file, sheet="data"), read(file, sheet=2), read(file, features=["age"])):
        assert_frame_equal(scoring.dataset.table, EXPECTED)


def test_a_parquet_folder_reads_as_one_table_or_part_by_part(tmp_path):
    table = applicants().sort_values("sex", kind="stable", ignore_index=True)
    table.to_parquet(tmp_path / "rows", partition_cols=["sex"])
    (tmp_path / "rows" / "_SUCCESS").touch()
    whole = read(tmp_path / "rows")
    assert_frame_equal(whole.dataset.table[table.columns], read(table).dataset.table)
    dataset = open_dataset(tmp_path / "rows")
    parts = [
        whole.plan.apply(from_arrow(part.to_table(dataset.schema))).table for part in dataset.get_fragments()
    ]
    assert_frame_equal(
        pd.concat(parts, ignore_index=True).astype(whole.dataset.table.dtypes), whole.dataset.table
    )


def test_parts_with_other_columns_are_refused(tmp_path):
    PLAIN.to_parquet(tmp_path / "a.parquet")
    PLAIN.drop(columns="sex").to_parquet(tmp_path / "b.parquet")
    assert "differ in the columns 'sex'" in refused(tmp_path)


def test_a_frames_hash_follows_its_content_and_its_index_can_be_named():
    assert read(PLAIN).data_sha256 == read(PLAIN.copy()).data_sha256 != read(PLAIN.assign(age=1)).data_sha256
    scoring = load(
        lambda frame: frame.age / 100,
        PLAIN.set_index("sex"),
        outcome={"favorable": "high"},
        sensitive_attributes=["sex"],
    )
    assert scoring.dataset.table.sex.tolist() == PLAIN.sex.tolist()
