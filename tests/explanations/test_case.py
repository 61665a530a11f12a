"""One person's case, for a model whose answers can be worked out by hand."""

import json
import math

import numpy as np
import pytest
from scipy.special import expit, logit

import reportgen
from reportgen.errors import InputError
from reportgen.render import write_case
from tests.audits import command
from tests.explanations.people import INPUTS, applicants, chance, spec_with, terms
from tests.loans import lender

CHANGEABLE = {"savings": {"only": "up"}, "debt": {"only": "down", "min": 2}}


@pytest.fixture(scope="module")
def table():
    """The first person's log-odds are −1.81."""
    table = applicants()
    table.loc[0, INPUTS] = [342, 5.07, 70, "north"]
    return table


def explain(table, settings=(), model=chance, **sections):
    return reportgen.explain(spec_with(settings, **sections), 1, model, table)


@pytest.fixture(scope="module")
def case(table):
    codes = {"R1": {"text": "Too much <debt>", "inputs": ["debt", "savings"]}}
    return explain(table, {"background_rows": "all", "changeable": CHANGEABLE, "reason_codes": codes})


def test_the_waterfall_leads_from_the_baseline_to_the_output(case, table):
    expected = terms(table).iloc[0] - terms(table).mean()
    assert {one.feature: one.estimate.value for one in case.shapley} == pytest.approx(
        dict(expected), abs=1e-9
    )
    assert case.baseline + expected.sum() == pytest.approx(logit(case.output), abs=1e-9)
    assert (case.id, case.row, case.favorable) == ("07770000", 1, False)
    assert [reason.reason for reason in case.reasons] == ["R1", "age", "region"]
    assert "sensitive attribute" in case.warnings[0] and "age" in case.warnings[0]


def test_lime_finds_the_slopes_of_a_linear_model(table):
    def linear(rows):
        return expit(terms(rows).drop(columns="age").sum(axis=1) - 0.01 * rows.age)

    lime = explain(table, model=linear).lime
    share_west = (table.region == "west").sum() / (table.region != "north").sum()
    expected = {"savings": 1 / 200, "debt": -0.3, "age": -0.01, "region": -0.5 * share_west}
    assert {slope.feature: slope.value for slope in lime.weights} == pytest.approx(expected, abs=1e-9)
    assert lime.fit == pytest.approx(1)


def test_a_poor_local_model_is_withheld(table):
    lime = explain(table, model=lambda rows: expit(np.sin(rows.savings))).lime
    assert lime.fit < 0.1 and not lime.weights and lime.withheld


def test_curves_and_swaps_are_the_models_own_answers(case, table):
    savings = next(own.curve for own in case.ice if own.feature == "savings")
    copies = table.iloc[[0] * len(savings.x)]
    assert savings.y == pytest.approx(list(chance(copies.assign(savings=savings.x))))
    sex, age = case.sensitive
    assert not sex.is_input and not sex.swaps
    assert age.swaps[0].group == "under 62"
    assert age.swaps[0].output == pytest.approx(expit(logit(case.output) + 1))


def test_counterfactuals_are_allowed_confirmed_and_as_small_as_can_be(case, table):
    shortfall = -logit(case.output)
    assert case.counterfactuals[0].changes == {"savings": math.ceil(342 + 200 * shortfall)}
    for way in case.counterfactuals:
        assert set(way.changes) <= set(CHANGEABLE)
        assert way.output == pytest.approx(chance(table[:1].assign(**way.changes))[0]) and way.output >= 0.5


def test_two_changes_are_joined_where_neither_is_enough(table):
    limits = {"savings": {"max": 600}, "debt": {"min": 2}}
    (way,) = explain(table, {"changeable": limits}).counterfactuals
    assert 342 < way.changes["savings"] <= 600 and 2 <= way.changes["debt"] < 5.07
    assert 0.5 <= chance(table[:1].assign(**way.changes))[0] < 0.502


def test_three_changes_are_joined_where_no_two_are_enough(table):
    limits = {"savings": {"max": 500}, "debt": {"min": 2.5}, "region": {}}
    (way,) = explain(table, {"changeable": limits}).counterfactuals
    assert set(way.changes) == set(limits) and way.changes["region"] == "west" and way.output >= 0.5


@pytest.mark.parametrize(
    "changeable", [{"savings": {"only": "down"}}, {"savings": {"max": 600}}, {"debt": {"min": -100}}]
)
def test_none_found_is_an_answer(table, changeable):
    """A debt of −1 would do, but nobody has one."""
    case = explain(table, {"changeable": changeable})
    assert case.searched and not case.counterfactuals


def test_a_derived_input_moves_along(table):
    def model(rows):
        return expit(rows.cover / 50 - 2)

    table = table.assign(cover=table.savings / (1 + table.debt))
    sections = {"derived": {"cover": "savings / (1 + debt)"}}
    spec = spec_with({"changeable": ["savings"]}, **sections) | {
        "model": {"inputs": ["cover"], "positive_class": 1}
    }
    (way,) = reportgen.explain(spec, 1, model, table).counterfactuals
    assert way.changes["savings"] in (607, 608)
    assert way.follows == {"cover": pytest.approx(way.changes["savings"] / 6.07)}
    spec["explanations"]["changeable"] = ["cover"]
    with pytest.raises(InputError, match="cannot change alone"):
        reportgen.explain(spec, 1, model, table)


def test_each_segment_has_its_own_cutoff(table):
    outcome = {"favorable": "high", "thresholds": {"north": 0.2, "south": 0.5, "west": 0.9}}
    sections = {"outcome": outcome, "data": {"segment": "region"}}
    case = explain(table, {"changeable": ["savings"], "baseline": "near_cutoff"}, **sections)
    assert case.cutoff == 0.2 and 0.2 <= case.counterfactuals[0].output < 0.201
    assert 0.2 < expit(case.baseline) < 0.35
    with pytest.raises(InputError, match="which cutoff applies"):
        explain(table, {"changeable": ["region"]}, **sections)


def test_a_missing_value_is_not_changed_and_the_case_says_so(table):
    table = table.assign(savings=table.savings.mask(table.index < 9))
    case = explain(table, {"changeable": ["savings"]}, lambda rows: chance(rows.fillna({"savings": 0})))
    assert not case.counterfactuals and "had to leave savings alone" in case.search


@pytest.mark.parametrize(
    ("who", "settings", "message"),
    [
        ({"row": 0}, {}, "There is no row 0"),
        ({"row": 401}, {}, "the data has 400 rows"),
        ({}, {}, "Say whom to explain"),
        ({"id": "7770001"}, {}, "No row has the id"),
        ({"id": "twice"}, {}, "rows 3 and 5"),
        ({"row": 1}, {"changeable": ["saving"]}, "savings"),
        ({"row": 1}, {"changeable": ["age"]}, "sensitive attribute"),
        ({"row": 1}, {"changeable": {"debt": {"min": 50}}}, "No value of 'debt'"),
        ({"row": 1}, {"changeable": {"region": {"only": "up"}}}, "have no order"),
        ({"row": 1}, {"reason_codes": {"A": "debt", "B": "debt"}}, "count twice"),
    ],
)
def test_what_cannot_be_explained_is_a_clear_error(table, who, settings, message):
    table = table.assign(ref=table.ref.mask(table.index.isin([2, 4]), "twice"))
    with pytest.raises(InputError, match=message):
        reportgen.explain(spec_with(settings), model=chance, data=table, **who)


def test_the_page_tells_the_case_and_keeps_text_as_text(case, tmp_path):
    write_case(case.model_copy(update={"ice": case.ice[-1:]}), tmp_path, ["html"])
    page = (tmp_path / "case.html").read_text(encoding="utf-8")
    assert "The decision is unfavorable" in page and "Too much &lt;debt&gt;" in page
    assert f"<b>{case.counterfactuals[0].changes['savings']:.0f}</b>" in page


def test_the_command_explains_a_new_applicant(tmp_path, capsys):
    spec = lender(tmp_path, explanations={"changeable": ["income"], "scale": "logit"})
    (tmp_path / "new.csv").write_text("Sex;Income\nM;70\nF;40,5\n")
    options = ["--data", tmp_path / "new.csv", "-o", tmp_path / "case", "--formats", "json"]
    assert command(capsys, "explain", spec, "--row", 2, *options).status == 0
    stored = json.loads((tmp_path / "case" / "case.json").read_text(encoding="utf-8"))
    assert stored["output"] == pytest.approx(expit(4.05 - 4.5 - 1.2))
    assert stored["counterfactuals"][0]["changes"] == {"income": pytest.approx(57, abs=0.11)}
    assert command(capsys, "explain", spec, "--row", 3, *options).status == 2
