"""Refits on resampled rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

from reportgen import run_audit
from reportgen.render.figures.plot import Line
from tests.refit.lender import applicants, fitted, lender
from tests.render.reading import all_figures, page_of, words

# Its refits take turns: the first marks down the east as the audited model does, and the second does not.
TURNS = """
from itertools import cycle
from scipy.special import expit

markdowns = cycle([1.2, 0, 1.2, None])

def score(rows, markdown=1.2):
    return expit((rows.income - 50) / 6 + markdown * (0.5 - (rows.district == "east")))

def fit(X, y, sample_weight):
    markdown = next(markdowns) + 0
    return lambda rows: score(rows, markdown)
"""


def test_recurrence_and_luck_are_counted_over_the_refits_that_succeed(tmp_path):
    (tmp_path / "turns.py").write_text(TURNS)
    model = {"callable": "turns.py:score", "inputs": ["income", "district"], "positive_class": 1}
    refit = {"data": "training.csv", "callable": "turns.py:fit", "repeats": 4}
    result = run_audit(lender(tmp_path, model=model, refit=refit, alternatives=None))
    recurs = {finding.id: finding.recurs for finding in result.findings}
    assert recurs["outcome_disparity/group/-/B"] == pytest.approx(2 / 3)
    assert all((one.recurs is not None) == (one.status == "flagged") for one in result.findings)
    rows = applicants(2)
    favored = rows.income >= 50 - 7.2 * (0.5 - (rows.district == "east"))
    flips = favored != (rows.income >= 50)
    for luck in result.stability.groups:
        inside = rows.group == luck.group
        assert luck.share.value == pytest.approx(flips[inside].mean(), abs=0.003)
        assert luck.share_of_favored.value == pytest.approx(flips[inside & favored].mean(), abs=0.006)
    text = words(page_of(result), "refits")
    assert "1 of the 4 refits failed" in text and "2 of 3" in text


FAILING_CHECK = """
from itertools import count
from reportgen import Finding

calls = count()

def mine(evidence, options):
    if next(calls) in options["fails_on"]:
        raise RuntimeError("not this time")
    return [Finding(status="flagged", multiple=2, summary="It is.")]
"""


@pytest.mark.parametrize(("fails_on", "expected"), [([2], (1, 2)), ([1, 2], (None, None))])
def test_a_refit_on_which_a_check_fails_does_not_count_for_its_flags(tmp_path, fails_on, expected):
    (tmp_path / "failing.py").write_text(FAILING_CHECK)
    custom = [{"callable": "failing.py:mine", "options": {"fails_on": fails_on}}]
    refit = {"data": "training.csv", "repeats": 3}
    result = run_audit(lender(tmp_path, refit=refit, alternatives=None, custom_checks=custom, features=[]))
    recurs = {one.id: (one.recurs, one.refits_checked) for one in result.findings}
    assert recurs["mine/-/-/-"] == expected and recurs["outcome_disparity/group/-/B"] == (1, 3)
    assert f"failed on {len(fails_on)} of the 3 refits" in result.stability.notes[0]


def test_the_band_of_a_linear_model_follows_from_its_standard_error(tmp_path):
    rng, repeats = np.random.default_rng(0), 30
    training, rows = (
        applicants(seed, 400).assign(repaid=lambda t: t.income + rng.normal(0, 5, 400)) for seed in (1, 2)
    )
    model = LinearRegression().fit(training[["income"]], training.repaid)
    sections = {"model": {"path": "model.joblib"}, "outcome": {"favorable": "high", "threshold": 50}}
    refit = {"data": "training.csv", "repeats": repeats}
    result = run_audit(lender(tmp_path, training, rows, model, refit=refit, alternatives=None, **sections))
    (bands,), line = result.stability.bands, stats.linregress(training.income, training.repaid)
    from_middle = np.array(bands.pdp.x) - training.income.mean()
    error = line.stderr * np.sqrt(training.income.var(ddof=0) + from_middle**2)
    assert np.subtract(bands.pdp.high, bands.pdp.y) == pytest.approx(2.045 * error, rel=0.3)
    marks = (mark for figure in all_figures(result) for mark in figure.plot.marks)
    assert any(isinstance(mark, Line) and mark.label == "If trained again" for mark in marks)


def test_refits_that_saw_the_audited_rows_say_so(tmp_path):
    result = run_audit(lender(tmp_path, audited=applicants(1)))
    assert "Audited rows are among `refit.data`" in result.alternatives.warnings[0]


def test_min_cell_hides_rare_levels_and_small_counts(tmp_path):
    training, rows = applicants(1), applicants(2)
    training.loc[:30, "district"] = rows.loc[:2, "district"] = "island"
    refit, report = {"data": "training.csv", "repeats": 2}, {"min_cell": 30}
    result = run_audit(lender(tmp_path, training, rows, fitted(training), refit=refit, report=report))
    assert "island" not in result.stability.model_dump_json()
    for bands, effect in zip(result.stability.bands, result.effects, strict=True):
        assert (bands.ale.x, bands.ale.y) == (effect.ale.x, effect.ale.y)
    assert {luck.share.value for luck in result.stability.groups} == {None}
    swaps = pd.DataFrame(swap.model_dump() for swap in result.alternatives.swaps)
    assert swaps[["swapped_in", "swapped_out", "wrongly_for_after"]].isna().all(axis=None)
    assert "Swaps and errors are withheld" in words(page_of(result), "alternatives")


def test_a_refit_on_another_scale_is_not_held_against_the_cutoff(tmp_path):
    training, rows = (applicants(seed, 300).assign(repaid=lambda t: 900 * t.income) for seed in (1, 2))
    of_logarithms = LinearRegression().fit(training[["income"]], np.log(training.repaid))
    sections = {"model": {"path": "model.joblib"}, "outcome": {"favorable": "high", "threshold": 10.7}}
    refit = {"data": "training.csv", "repeats": 2}
    spec = lender(tmp_path, training, rows, of_logarithms, refit=refit, alternatives=None, **sections)
    stability = run_audit(spec).stability
    assert (stability.refits, stability.share) == (0, None)
    assert "on another scale" in stability.notes[0]


def test_a_flag_about_recorded_decisions_is_not_said_to_recur(tmp_path):
    rows = applicants(2, 600).assign(decided=lambda table: np.where(table.district == "east", "no", "yes"))
    data = {"path": "audited.csv", "target": "repaid", "decision": {"column": "decided", "favorable": "yes"}}
    refit = {"data": "training.csv", "repeats": 2}
    result = run_audit(lender(tmp_path, audited=rows, data=data, refit=refit, alternatives=None))
    flags = [finding for finding in result.findings if finding.status == "flagged"]
    assert {(flag.is_about_recorded_decisions, flag.recurs is None) for flag in flags} == {
        (True, True),
        (False, False),
    }
