"""`report.min_cell`: no small count is stored, and none follows from those that are."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import expit

from reportgen import ReportgenError, run_audit, write_report
from reportgen.audit.suppression.cells import Cell, WithheldCells
from reportgen.audit.suppression.fields import FieldCensor
from reportgen.result.base import Record
from reportgen.result.disclosure import Open, Sizes
from tests.audits import audit, by_level, effect_of, numbers_in

MIN_CELL = 10
COUNTS = (
    "n",
    "favored",
    "unknown",
    "people_affected",
    "rows",
    "true_positive",
    "true_negative",
    "false_positive",
    "false_negative",
)


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    race = np.repeat(["A", "B", "C", "Tiny"], [2000, 1500, 437, 7])
    rows = pd.DataFrame(
        {"race": race, "x": rng.normal(size=len(race)), "age": rng.integers(20, 70, len(race))}
    )
    rows.loc[:3, "x"] = np.nan

    def model(frame):
        return expit(frame.x.fillna(0) - frame.race.isin(["B", "C"]) - 2 * (frame.age > 60))

    rows["y"] = (rng.random(len(rows)) < model(rows)).astype(int)
    return audit(
        model,
        rows,
        task="classification",
        model_options={"positive_class": 1},
        data={"target": "y"},
        outcome={"favorable": "high", "threshold": 0.5},
        sensitive_attributes={"race": {"reference": "A"}, "age": {"bands": [40]}},
        report={"min_cell": MIN_CELL},
    )


def test_a_small_group_and_the_next_smallest_are_listed_without_numbers(result):
    rows = {row.group: row for row in result.groups if row.attribute == "race"}
    assert {group: row.n for group, row in rows.items()} == {"A": 2000, "B": 1500, "C": None, "Tiny": None}
    for group in ("C", "Tiny"):
        assert not [v for v in numbers_in(rows[group].model_dump()).values() if type(v) in (int, float)]
    assert rows["B"].impact_ratio.value < 0.8


def test_no_count_under_the_limit_or_of_a_hidden_group_is_anywhere(result):
    stored = numbers_in(result.model_dump(mode="json", exclude={"provenance"}))
    counts = [v for place, v in stored.items() if type(v) is int and set(place.split("/")[-2:]) & set(COUNTS)]
    assert len(counts) > 40 and not [n for n in counts if 0 < n < MIN_CELL or n == 437]
    texts = " ".join(value for value in stored.values() if isinstance(value, str))
    assert not re.findall(r"(?<![\d.,])(?:[1-9]|437) (?:more )?(?:people|person|rows?|would)\b", texts)


def test_a_flag_on_a_hidden_group_stays_a_flag(result):
    (flag,) = [finding for finding in result.findings if finding.id == "outcome_disparity/race/-/C"]
    assert (flag.status, flag.estimate.value) == ("flagged", None) and "suppressed" in flag.summary
    assert any(flag.id in story.findings for story in result.stories)


def test_distributions_hide_enough_to_cover_their_small_bins(result):
    levels = effect_of(result, "race").distribution
    assert dict(zip(levels.levels, levels.rows, strict=True)) == {
        "A": 2000,
        "B": 1500,
        "C": None,
        "Tiny": None,
    }
    x = effect_of(result, "x")
    assert x.special[0].rows is None and x.special[0].share is None
    assert 3944 - sum(filter(None, x.distribution.rows)) >= MIN_CELL
    assert [rows is None for rows in x.distribution.rows] == [share is None for share in x.distribution.share]


def test_a_suppressed_result_renders(result, tmp_path):
    write_report(result, tmp_path, ["html"], jobs=1)
    assert "suppressed" in (tmp_path / "report.html").read_text(encoding="utf-8")


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from([0, 1, 3, 40, 90, 200, 350]), min_size=12, max_size=12).filter(
        lambda n: sum(n) > 99
    )
)
def test_no_sum_or_difference_of_shown_counts_gives_a_small_one(sizes):
    kinds = pd.MultiIndex.from_product([["F", "M", None], list("ABCD")], names=["sex", "race"]).to_frame(
        index=False
    )
    rows = kinds.loc[kinds.index.repeat(sizes)].reset_index(drop=True)
    rows["score"] = np.random.default_rng(0).random(len(rows))
    assume(rows.sex.nunique() > 1 and rows.race.nunique() > 1)
    spec = {
        "model": {"score_column": "score"},
        "outcome": {"favorable": "high", "threshold": 0.8},
        "sensitive_attributes": ["sex", "race"],
        "intersections": [["sex", "race"]],
        "report": {"min_cell": MIN_CELL},
    }
    result = run_audit(spec, data=rows)
    rows["sex × race"] = rows.sex + " × " + rows.race
    cells = [(rows[g.attribute] == g.group, g.n, g.favored) for g in result.groups]
    cells += [
        (rows[a.attribute].isna(), a.unknown, a.unknown_selection_rate.value) for a in result.attributes
    ]
    for column, counted in ((1, np.ones(len(rows), bool)), (2, rows.score >= 0.8)):
        shown = np.array(
            [np.ones(len(rows)), *(cell[0] for cell in cells if cell[column] is not None)], float
        )
        for members, *_ in cells:
            if 0 < (members & counted).sum() < MIN_CELL and not members.all():
                with_secret = np.vstack([shown, members.to_numpy(float)])
                assert np.linalg.matrix_rank(with_secret) > np.linalg.matrix_rank(shown)


def test_a_rare_level_is_on_no_curve_and_the_center_says_nothing_of_its_share(result):
    race = effect_of(result, "race")
    assert "Tiny" not in str(race.model_dump(exclude={"distribution"}))
    assert {len(line) for line in race.ice.lines} == {len(race.pdp.x)} == {3}
    heights = by_level(race.ale)
    assert 2000 * heights["A"] + 1500 * heights["B"] == pytest.approx(0, abs=1e-9)
    assert race.size == pytest.approx(abs(heights["A"] - heights["B"]) * np.sqrt(2000 * 1500) / 3500)


def test_a_rare_level_is_on_no_map_and_the_rest_still_draws(tmp_path):
    rows = pd.DataFrame({"job": ["poet"] * 3 + ["cook", "clerk"] * 150, "x": np.linspace(0, 1, 303)})
    keys = {"pairs": [["job", "x"]], "report": {"min_cell": MIN_CELL}}
    result = audit(
        lambda frame: frame.x * (1 + (frame.job == "cook") + 5 * (frame.job == "poet")), rows, **keys
    )
    (pair,) = result.pairs
    assert "poet" not in pair.model_dump_json()
    for job, line in zip(pair.pdp.x, pair.pdp.z, strict=True):
        assert line == pytest.approx(np.multiply(pair.pdp.y, {"cook": 2, "clerk": 1}[job]))
    write_report(result, tmp_path, ["html"], jobs=1)


def decisions(favored_women, favored_men=200, wrong=None, **keys):
    """An audit of recorded decisions about 300 women and 300 men."""
    rows = pd.DataFrame({"sex": ["F"] * 300 + ["M"] * 300})
    rows["score"] = np.r_[np.arange(300) < favored_women, np.arange(300) < favored_men] * 1
    rows["y"] = np.where(rows.index < (wrong or 0), 1 - rows.score, rows.score)
    spec = {
        "model": {"score_column": "score", "positive_class": 1},
        "data": {"target": "y"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": ["sex"],
        "report": {"min_cell": MIN_CELL},
    }
    return run_audit(spec | keys, data=rows)


def test_the_mean_of_decisions_is_withheld_with_their_rate():
    women = decisions(favored_women=4).groups[0]
    assert (women.n, women.favored, women.mean_output.value) == (300, None, None)
    assert women.standardized_difference.value is None


def test_overall_error_rates_go_when_few_are_wrong():
    assert all(one.estimate.value is None for one in decisions(100, wrong=3).provenance.performance)
    assert all(one.estimate.value is not None for one in decisions(100, wrong=50).provenance.performance)


def test_a_mean_that_is_a_small_count_is_refused():
    with pytest.raises(ReportgenError, match="mean output would give that count away"):
        decisions(favored_women=1, favored_men=2)


def test_a_custom_checks_words_and_numbers_are_withheld(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from reportgen import Estimate, Finding\n"
        "def poets(evidence, options):\n"
        "    return Finding(status='flagged', summary='Just three poets.', details=['Three.'],\n"
        "                   estimate=Estimate(value=3), measure='three')\n"
    )
    result = decisions(100, custom_checks=[f"{tmp_path / 'mine.py'}:poets"])
    (flag,) = [finding for finding in result.findings if finding.check == "poets"]
    assert (flag.status, flag.estimate.value) == ("flagged", None) and "three" not in result.to_json().lower()


def test_a_field_without_a_marker_is_withheld():
    class Row(Record):
        attribute: Open[str]
        group: Open[str]
        n: Sizes[int | None]
        overridden: int | None

    cell = Cell("sex", "F")
    censor = FieldCensor(WithheldCells(frozenset([cell]), *[frozenset()] * 3), MIN_CELL)
    shown = censor.apply(Row(attribute="sex", group="F", n=300, overridden=2))
    assert (shown.n, shown.overridden, censor.unmarked) == (300, None, {"Row.overridden"})
    assert censor.apply(Row(attribute="sex", group="unexamined", n=300, overridden=2)).n is None
