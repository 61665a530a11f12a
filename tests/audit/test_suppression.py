"""`report.min_cell`: no small count is stored, and none follows from those that are."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import expit

from reportgen import run_audit, write_report
from tests.audits import audit, effect_of, numbers_in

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
