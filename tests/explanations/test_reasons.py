"""The table of reasons, against each input's term in a model that adds them up."""

import csv

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reportgen
from reportgen.errors import InputError, ReportgenWarning
from reportgen.explanations import reason_table
from tests.audits import command, write_spec
from tests.explanations.people import applicants, chance, spec_with, terms
from tests.loans import lender

RANKS = [f"reason_{rank}" for rank in range(1, 5)]
pytestmark = pytest.mark.filterwarnings("ignore::reportgen.errors.ReportgenWarning")


def given(frame):
    return [list(row.dropna()) for _, row in frame[RANKS].iterrows()]


def harmful_first(shapley):
    return [list(row[row < 0].sort_values().index) for _, row in shapley.iterrows()]


@pytest.mark.parametrize("favorable", ["high", "low"])
def test_only_what_counted_against_a_person_is_a_reason(favorable, monkeypatch):
    monkeypatch.setattr(reason_table, "_PEOPLE_TOGETHER", 25)
    table = applicants(100)
    settings = {"background_rows": "all", "reason_codes": {"R1": ["savings", "debt"]}}
    spec = spec_with(settings, outcome={"favorable": favorable, "threshold": 0.5})
    model = chance if favorable == "high" else lambda rows: 1 - chance(rows)
    with pytest.warns(ReportgenWarning, match="A sensitive attribute, age, is among the principal reasons"):
        frame = reportgen.reasons(spec, model, table)
    declined, shapley = chance(table) < 0.5, terms(table) - terms(table).mean()
    shapley["R1"] = shapley.pop("savings") + shapley.pop("debt")
    assert list(frame) == ["ref", "output", *RANKS]
    assert list(frame.ref) == list(table.ref[declined])
    assert list(frame.output) == pytest.approx(list(model(table)[declined]))
    assert given(frame) == harmful_first(shapley[declined])


def test_a_baseline_near_the_cutoff_is_that_of_the_persons_segment():
    table, cutoffs = applicants(), {"north": 0.2, "south": 0.5, "west": 0.8}
    sections = {"outcome": {"favorable": "high", "thresholds": cutoffs}, "data": {"segment": "region"}}
    spec = spec_with({"baseline": "near_cutoff", "background_rows": "all"}, **sections)
    frame = reportgen.reasons(spec, chance, table)
    room = chance(table) - table.region.map(cutoffs)
    nearest = room[room >= 0].sort_values().groupby(table.region).head(30).index
    baselines = terms(table).loc[nearest].groupby(table.region).mean()
    shapley = terms(table) - baselines.loc[table.region].to_numpy()
    assert list(frame.row) == list(np.flatnonzero(room < 0) + 1)
    assert given(frame) == harmful_first(shapley[room < 0])
    assert frame.reason_1.notna().all()


def test_someone_who_is_better_than_the_baseline_in_every_way_gets_no_reason():
    spec = spec_with(outcome={"favorable": "high", "threshold": 0.999})
    with pytest.warns(ReportgenWarning, match="no input counts against the person"):
        assert reportgen.reasons(spec, chance, applicants(100)).reason_1.isna().any()


@pytest.mark.parametrize("baseline", ["everyone", "near_cutoff"])
def test_nobody_declined_gives_an_empty_table(baseline):
    spec = spec_with({"baseline": baseline}, outcome={"favorable": "high", "threshold": 0.0001})
    frame = reportgen.reasons(spec, chance, applicants(100))
    assert frame.empty and list(frame) == ["ref", "output", *RANKS]


def test_reasons_need_an_outcome_and_the_model():
    table = applicants(100)
    with pytest.raises(InputError, match="which decisions are unfavorable"):
        reportgen.reasons(spec_with(outcome=None, sensitive_attributes={}), chance, table)
    recorded = spec_with(model={"score_column": "score", "positive_class": 1})
    with pytest.raises(InputError, match="Recorded scores cannot be explained"):
        reportgen.reasons(recorded, data=table.assign(score=chance(table)))


def test_text_stays_text_in_a_spreadsheet(tmp_path, capsys):
    ids = ["=1+1", "+49", "-2", "@SUM(A1)", "00123", 'a,"b"', "Zoë"]
    settings = {"reason_codes": {"=R1": "income"}}
    spec = lender(tmp_path, explanations=settings, data={"path": "loans.csv", "id": "=id"})
    audited = pd.read_csv(tmp_path / "loans.csv")
    audited.assign(**{"=id": audited.index}).to_csv(tmp_path / "loans.csv", index=False)
    pd.DataFrame({"=id": ids, "income": 20, "sex": "M"}).to_csv(tmp_path / "new.csv", index=False)
    ended = command(capsys, "reasons", spec, "--data", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    assert ended.status == 0 and "7 unfavorable decisions" in ended.out
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    assert header[0] == "'=id"
    assert [line[0] for line in lines] == [f"'{text}" for text in ids[:4]] + ids[4:]
    assert {line[2] for line in lines} == {"'=R1"} and float(lines[0][1]) == pytest.approx(expit(-2.5))


def test_the_data_is_never_overwritten(tmp_path, capsys):
    applicants().to_csv(tmp_path / "people.csv", index=False)
    sections = {"data": {"path": "people.csv"}, "model": {"callable": "scoring.py:predict"}}
    spec = write_spec(tmp_path / "audit.yaml", spec_with(**sections))
    ended = command(capsys, "reasons", spec, "-o", tmp_path / "people.csv")
    assert ended.status == 2 and "This is the data itself" in ended.err


def test_values_unlike_any_audited_one_are_pointed_out(tmp_path):
    applicants(100).to_csv(tmp_path / "audited.csv", index=False)
    spec = spec_with(data={"path": str(tmp_path / "audited.csv")})
    new = applicants(3).assign(debt=[1, np.inf, 500], region=["north", None, "wset"])
    with pytest.warns(ReportgenWarning) as caught:
        reportgen.reasons(spec, chance, new)
    text = " ".join(str(one.message) for one in caught)
    assert "'debt' is far outside its audited range in 2 rows" in text and "'savings'" not in text
    assert "'region' is missing in 1 row" in text and "No audited row has 'wset'" in text
