"""An audit's explanations, for models whose answers can be worked out by hand."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from reportgen import run_audit, write_report
from reportgen.explanations import sage
from tests.audits import numbers_in
from tests.explanations.people import INPUTS, applicants, chance, explained, spec_with, terms
from tests.render.reading import page_of, section_of, words

SETTINGS = {"rows": "all", "background_rows": 30, "changeable": {"savings": {"only": "up", "max": 600}}}


@pytest.fixture(scope="module")
def table():
    """Women have more debt, which they cannot change."""
    table = applicants(300)
    table = table.assign(debt=np.where(table.sex == "F", 5 + table.debt / 2, table.debt / 2).round(3))
    return table.assign(repaid=(np.random.default_rng(1).random(len(table)) < chance(table)).astype(int))


def audit(table, settings=(), **sections):
    sections = {"data": {"id": "ref", "target": "repaid"}, "features": ["savings"]} | sections
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sage, "_MOST_DRAWS", 500)
        return run_audit(spec_with(SETTINGS | dict(settings), **sections), chance, table)


@pytest.fixture(scope="module")
def result(table):
    return audit(table)


@pytest.fixture(scope="module")
def everyone(table):
    """The mean terms of the rows that the seed draws as the background."""
    return terms(table).iloc[explained(spec_with(), chance, table).scored.draw.plain(30).rows].mean()


def test_a_split_at_the_median_is_not_called_a_decision(table):
    result = audit(table, {"rows": 60}, outcome={"favorable": "high"})
    text = words(page_of(result), "explanations")
    assert "of unfavorable results" in text and "Ways to a favorable result" in text
    assert "decision" not in text


def test_the_summary_and_each_groups_reasons(result, table, everyone):
    stored, shapley = result.explanations, terms(table) - everyone
    sizes = {one.feature: one.mean_absolute.value for one in stored.shapley}
    assert sizes == pytest.approx(dict(shapley.abs().mean()), abs=1e-9)
    women = shapley[(chance(table) < 0.5) & (table.sex == "F")]
    shares = {one.reason: one for one in stored.reasons if one.group == "F"}
    assert set(shares) == set(INPUTS)
    for name, share in shares.items():
        assert share.first.value == pytest.approx((women.idxmin(axis=1) == name).mean())
        assert share.given.value == pytest.approx((women[name] < 0).mean())
    assert "A sensitive attribute, age," in stored.warnings[0]


def test_how_often_the_top_reason_changes_with_the_baseline(result, table, everyone):
    outputs, parts = chance(table), terms(table)
    baselines = everyone, parts.loc[outputs[outputs >= 0.5].nsmallest(30).index].mean()
    first, second = ((parts - baseline)[outputs < 0.5].idxmin(axis=1) for baseline in baselines)
    assert 0 < result.explanations.top_reason_changes.value == pytest.approx((first != second).mean())


def test_recourse_is_what_the_formula_gives_and_its_gap_is_flagged(result, table):
    needed = np.ceil(-200 * logit(chance(table)))[chance(table) < 0.5]
    has_a_way = table.savings[needed.index] + needed <= 600
    for one in (one for one in result.explanations.recourse if one.attribute == "sex"):
        own = table.sex[needed.index] == one.group
        assert one.share_with_a_way.value == pytest.approx(has_a_way[own].mean())
        assert one.cost.value == pytest.approx(needed[own & has_a_way].mean() / table.savings.std(), rel=0.01)
    finding = next(one for one in result.findings if one.id == "recourse_disparity/sex/-/F/share_with_a_way")
    shares = has_a_way.groupby(table.sex).mean()
    assert finding.status == "flagged" and finding.estimate.value == pytest.approx(shares.M - shares.F)


def test_a_caption_that_points_to_a_flag_names_the_flagged_group(result):
    """A small group can be worse off than the flagged one, and yet have no flag."""
    stored = result.explanations
    women = next(one for one in stored.recourse if one.group == "F")
    men = next(one for one in stored.recourse if one.group == "M")
    lowest = women.share_with_a_way.model_copy(update={"value": -1.0})
    recourse = [women, men.model_copy(update={"share_with_a_way": lowest})]
    changed = result.model_copy(update={"explanations": stored.model_copy(update={"recourse": recourse})})
    caption = section_of(changed, "explanations").ways[0].caption
    assert caption.startswith("Of the flagged groups") and "rarest for F" in caption


def test_the_result_holds_no_id_and_no_record(result, table):
    assert not re.search(r"(?<![\d.])0?777\d{4}(?!\d)", result.to_json()) and table.ref[0] == "07770000"
    lists = Counter(place.rpartition("/")[0] for place in numbers_in(result.explanations.model_dump()))
    assert max(lists.values()) < 20
    assert len(result.explanations.reasons) == len(INPUTS) * len(result.explanations.recourse) == 20


def test_the_section_shows_it_all(result, tmp_path):
    report = result.spec.report.model_copy(update={"sections": ["explanations"]})
    write_report(
        result.model_copy(update={"spec": result.spec.model_copy(update={"report": report})}),
        tmp_path,
        ["html"],
        jobs=1,
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for text in ("What accuracy rests on", "The reasons that each group is given", "Who has a way"):
        assert text in page


def test_min_cell_hides_a_small_count_and_what_would_give_it_away(table):
    """Three declined women are left without a way, and so are many men."""
    stuck = ((table.sex == "M") & (table.index % 2 == 0)) | table.index.isin(
        table.index[table.sex == "F"][:3]
    )
    table = table.assign(debt=np.where(stuck, 10, 2), savings=table.savings // 4)
    result = audit(table, {"background_rows": 10}, report={"min_cell": 5})
    ways = {one.group: one for one in result.explanations.recourse}
    assert ways[None].share_with_a_way.value > 0
    assert [ways[sex].share_with_a_way.value for sex in "FM"] == [None, None]
    findings = [one for one in result.findings if one.id.startswith("recourse_disparity/sex/")]
    assert findings and all(one.estimate.value is None and "%" not in one.summary for one in findings)
    for group in (None, "F", "M"):
        firsts = [one.first.value for one in result.explanations.reasons if one.group == group]
        assert firsts.count(None) != 1


def test_sage_matches_the_closed_form_for_a_linear_model():
    """With independent inputs, an input's share of the fall in squared error is its term's variance."""
    rng, slopes = np.random.default_rng(0), np.array([2, 1, 0.5, 0])
    table = pd.DataFrame(rng.normal(size=(20_000, 4)), columns=list("abcd"))
    spec = {"model": {"task": "regression", "inputs": list(table)}, "data": {"target": "y"}}
    table["y"] = table @ slopes + rng.normal(size=len(table))
    found = sage.sage_importances(explained(spec, lambda rows: rows @ slopes, table))
    assert [one.feature for one in found] == list("abcd")
    for one, variance in zip(found, slopes**2, strict=True):
        standard_error = (one.estimate.high - one.estimate.value) / 1.96
        assert standard_error <= 0.06 * (variance + variance**0.5) + 1e-12
        assert one.estimate.value == pytest.approx(variance, abs=3 * standard_error + 1e-12)


def test_recorded_scores_say_why_nothing_is_explained(table):
    spec = spec_with(SETTINGS, model={"score_column": "score", "positive_class": 1})
    result = run_audit(spec, data=table.assign(score=expit(table.debt - 5)))
    assert result.explanations is None
    assert "Recorded scores cannot be explained: that takes the model." in result.not_tested
    assert {one.status for one in result.findings if one.check == "recourse_disparity"} <= {"not_applicable"}


def test_groups_known_only_as_probabilities_are_left_out_and_named(table):
    share = np.random.default_rng(2).random(len(table)).round(2)
    race = {"probabilities": {"A": "p_a", "B": "p_b"}, "reference": "A"}
    table, settings = table.assign(p_a=share, p_b=1 - share), {"rows": 30, "background_rows": 5}
    result = audit(table, settings, sensitive_attributes={"race": race, "sex": {}})
    assert {one.attribute for one in result.explanations.recourse} == {None, "sex"}
    assert any("not broken down by race" in text for text in result.not_tested)
