"""The search from end to end. Its figures are recounted from the model that it saves."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, roc_auc_score

from reportgen import load_result, run_audit, write_report
from reportgen.errors import InputError, ReportgenWarning
from reportgen.review.compare import compare_results
from tests.audits import command
from tests.refit.lender import INPUTS, applicants, candidate, fitted, lender
from tests.render.reading import page_of, section_of, words

SAVING = {"max_loss": 0.06, "budget": 4, "save": True}
DROP = "without district"


def scores(model, rows):
    return pd.Series(model.predict_proba(rows[INPUTS])[:, 1])


def top(values, people):
    return values.rank(ascending=False) <= people


def ratio(favored, rows, weights=1):
    rates = (favored * weights).groupby(rows.group).sum() / (favored * 0 + weights).groupby(rows.group).sum()
    return rates.B / rates.A


def recorded(column):
    return {"score_column": column, "positive_class": 1, "output": "score"}


def saved_by(result, folder):
    write_report(result, folder / "out", ["json"])
    return joblib.load(folder / "out/alternative.joblib")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("search")


@pytest.fixture(scope="module")
def steps():
    return []


@pytest.fixture(scope="module")
def result(folder, steps):
    spec = lender(folder, alternatives=SAVING | {"budget": 7})
    return run_audit(spec, progress=lambda *step: steps.append(step))


def test_the_saved_model_is_a_fit_without_the_proxy(result, folder):
    rows = applicants(2)
    assert result.alternatives.chosen == DROP
    by_hand = fitted(applicants(1), INPUTS[:2]).predict_proba(rows[INPUTS[:2]])[:, 1]
    assert scores(saved_by(result, folder), rows).to_numpy() == pytest.approx(by_hand, abs=2e-3)
    assert b"reportgen" not in (folder / "out/alternative.joblib").read_bytes()


def test_ratios_costs_swaps_and_errors_are_those_of_the_saved_model(result, folder):
    rows, chosen = applicants(2), candidate(result, DROP)
    old, new = scores(joblib.load(folder / "model.joblib"), rows), scores(saved_by(result, folder), rows)
    before = old >= 0.5
    after = top(new, before.sum())
    assert ((new >= chosen.cutoff) == after).all()
    assert chosen.groups[0].impact_ratio.value == pytest.approx(ratio(after, rows))
    loss = roc_auc_score(rows.repaid, old) - roc_auc_score(rows.repaid, new)
    assert chosen.performance_change.value == pytest.approx(-loss)
    for swap in result.alternatives.swaps:
        inside = rows.group == swap.group
        assert swap.swapped_in == (after & ~before)[inside].sum()
        assert swap.swapped_out == (before & ~after)[inside].sum()
        assert swap.wrongly_against_after == pytest.approx(1 - after[inside & (rows.repaid == 1)].mean())
        assert swap.wrongly_for_before == pytest.approx(before[inside & (rows.repaid == 0)].mean())
    gained = after[rows.group == "B"].sum() - before[rows.group == "B"].sum()
    wrong = (after != rows.repaid).sum() - (before != rows.repaid).sum()
    text = words(page_of(result), "alternatives")
    assert f"favors {gained} more people in the B group" in text
    assert f"makes {wrong} more wrong decisions among 1,200 people, and its AUC falls by {loss:.3f}" in text


def test_the_report_draws_and_logs_every_candidate(result):
    candidates, (figure,) = result.alternatives.candidates, section_of(result, "alternatives").figures
    drawn = [at for mark in figure.plot.marks if getattr(mark, "tags", ()) for at in mark.at]
    models = [result.alternatives.audited, *candidates]
    assert sorted(drawn) == sorted(one.groups[0].impact_ratio.value for one in models)
    text = words(page_of(result), "alternatives").lower()
    assert all(f"{number}. {one.label}" in text for number, one in enumerate(candidates, 1))
    assert "reweighed by group at strength 1 (used the attribute in training)" in text


def test_fits_show_progress_and_stay_in_the_budget(result, steps):
    done = [done for stage, done, _ in steps if stage == "Trying alternatives"]
    assert done == sorted(done) and set(done) == set(range(8)) and result.alternatives.fits == 7


def test_the_saved_model_is_audited_and_compared_like_any_other(result, folder, tmp_path):
    chosen = candidate(result, DROP)
    outcome = {"favorable": "high", "threshold": chosen.cutoff}
    spec = lender(tmp_path, outcome=outcome, refit=None, alternatives=None)
    saved_by(result, folder)
    again = run_audit(spec, folder / "out/alternative.joblib")
    (row,) = [row for row in again.groups if row.group == "B"]
    assert row.impact_ratio.value == pytest.approx(chosen.groups[0].impact_ratio.value)
    changes = {flag.id: flag.change for flag in compare_results(result, again).flags}
    assert changes["outcome_disparity/group/-/B"] in ("cleared", "lapsed")
    with pytest.warns(ReportgenWarning, match="alternative.joblib is left from an earlier run"):
        write_report(again, folder / "out", ["json"])


def test_any_number_of_cores_gives_the_same_result(tmp_path):
    booster = fitted(
        applicants(1), learner=HistGradientBoostingClassifier(max_iter=5, max_depth=3, max_bins=31)
    )
    refit, search = {"data": "training.csv", "repeats": 2}, {"max_loss": 0.06, "budget": 10}
    spec = lender(tmp_path, estimator=booster, refit=refit, alternatives=search)
    one, three = (run_audit(spec, jobs=jobs) for jobs in (1, 3))
    assert (one.alternatives, one.stability) == (three.alternatives, three.stability)
    assert {"drop", "reweigh", "monotone"} <= {each.kind for each in one.alternatives.candidates}
    assert "failed" not in {each.standing for each in one.alternatives.candidates}


def test_verify_notices_other_training_rows(result, folder, tmp_path, capsys):
    write_report(result, tmp_path / "out", ["json"])
    assert load_result(tmp_path / "out") == result
    spec = lender(tmp_path, alternatives=SAVING | {"budget": 7})
    assert command(capsys, "verify", tmp_path / "out", "--spec", spec).status == 0
    applicants(1)[:-1].to_csv(tmp_path / "training.csv", index=False)
    ended = command(capsys, "verify", tmp_path / "out", "--spec", spec)
    assert ended.status == 1 and "alternatives." in ended.out


def test_nothing_is_chosen_without_a_gap(tmp_path):
    search = run_audit(lender(tmp_path, applicants(1, markdown=0), applicants(2, markdown=0))).alternatives
    assert (search.chosen, search.fits) == (None, 0) and "no gap to close" in search.summary


def test_dropping_an_input_that_carries_no_gap_is_no_gain(tmp_path):
    def behind_in_income(seed):
        rows = applicants(seed, markdown=0)
        return rows.assign(group=np.where(rows.income + np.resize([-9, 0, 9], len(rows)) < 47, "B", "A"))

    search = {"max_loss": 0.5, "keep": ["income", "savings"], "budget": 3}
    result = run_audit(lender(tmp_path, behind_in_income(1), behind_in_income(2), alternatives=search))
    assert candidate(result, DROP).standing == "no_real_gain" and result.alternatives.chosen is None


def test_nothing_is_chosen_past_the_allowed_loss(tmp_path):
    result = run_audit(lender(tmp_path, alternatives={"max_loss": 0, "budget": 3}))
    assert result.alternatives.chosen is None and candidate(result, DROP).standing == "costs_too_much"
    assert "1 lost more AUC than the 0 allowed" in result.alternatives.summary


def test_a_kept_input_is_never_dropped_and_training_with_the_attribute_is_told(tmp_path):
    search = run_audit(lender(tmp_path, alternatives=SAVING | {"keep": ["district"]})).alternatives
    assert all("district" not in one.dropped for one in search.candidates)
    assert search.chosen.startswith("reweighed by group") and "used group in training" in search.warnings[0]
    assert search.summary.endswith("Its impact ratio is still under the threshold for the B group.")
    with pytest.raises(InputError, match="'distrct' is not an input"):
        run_audit(lender(tmp_path, alternatives={"keep": ["distrct"]}))


def test_a_candidate_that_fails_is_logged_and_the_rest_go_on(tmp_path):
    refit = {"data": "training.csv", "repeats": 0, "callable": "fitting.py:fit_unweighted"}
    result = run_audit(lender(tmp_path, refit=refit, alternatives=SAVING | {"budget": 5}))
    failed = candidate(result, "reweighed by group at strength 1")
    assert (failed.standing, failed.reason) == ("failed", "RuntimeError: no weights here.")
    assert result.alternatives.chosen == DROP
    assert "Failed. RuntimeError: no weights here." in words(page_of(result), "alternatives")


def test_challengers_are_compared_with_recorded_scores_and_judged_by_the_same_rules(tmp_path, capsys):
    training, rows = applicants(1), applicants(2)
    rows["old"] = scores(fitted(training), rows)
    rows["blind"] = rows.income / 6 + rows.savings / 6
    rows["overshoots"] = rows.blind + 2 * (rows.group == "B")
    joblib.dump(fitted(training, [*INPUTS, "group"]), tmp_path / "aware.joblib")
    challengers = {name: {"score_column": name} for name in ("blind", "overshoots")}
    search = {"max_loss": 0.2, "challengers": challengers | {"aware": {"path": "aware.joblib"}}}
    spec = lender(tmp_path, audited=rows, model=recorded("old"), refit=None, alternatives=search)
    result = run_audit(spec)
    standings = {one.name: one.standing for one in result.alternatives.candidates}
    assert standings.pop("overshoots") in ("harms_a_group", "no_real_gain")
    assert standings == {"blind": "chosen", "aware": "reads_attribute"}
    performance = candidate(result, "blind").performance.value
    assert performance == pytest.approx(roc_auc_score(rows.repaid, rows.blind))
    ended = command(capsys, "check", spec)
    assert ended.status == 0 and "Only the challengers will be compared" in ended.out


def test_a_candidate_that_sets_another_group_back_is_not_chosen(tmp_path):
    rows = applicants(2)
    rows["sex"] = np.resize(["F", "M"], len(rows))
    rows["new"] = rows.income / 6 + rows.savings / 6 - (rows.sex == "F")
    attributes = {"group": {"reference": "A"}, "sex": {"reference": "M"}}
    search = {"max_loss": 0.2, "budget": 0, "challengers": {"new": {"score_column": "new"}}}
    result = run_audit(lender(tmp_path, audited=rows, sensitive_attributes=attributes, alternatives=search))
    assert result.alternatives.chosen is None
    assert candidate(result, "new").reason == "The F group would be markedly worse off."


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"refit": None}, "Give their file in `refit.data`"),
        ({"refit": {"data": "trainng.csv"}}, "training.csv"),
        ({"refit": {"data": "training.csv", "callable": "fitting.py:broken"}}, "(X, y, sample_weight)"),
        ({"model": recorded("income"), "refit": None}, "The audit has recorded scores only"),
        ({"data": {"path": "audited.csv"}}, "needs the true outcomes"),
    ],
)
def test_check_tells_why_a_model_cannot_be_refitted(tmp_path, capsys, changes, message):
    ended = command(capsys, "check", lender(tmp_path, **changes))
    assert ended.status == 2 and message in " ".join(ended.err.split())


def test_a_derived_input_is_dropped_with_its_source(tmp_path):
    training, rows = (applicants(seed).eval("is_east = 1 * (district == 'east')") for seed in (1, 2))
    model, derived = fitted(training, [*INPUTS, "is_east"]), {"is_east": 'district == "east"'}
    result = run_audit(lender(tmp_path, training, rows, model, derived=derived, alternatives=SAVING))
    assert result.alternatives.chosen == DROP
    saved, inputs = saved_by(result, tmp_path), rows[[*INPUTS, "is_east"]]
    moved = inputs.assign(district="west", is_east=0)
    assert (saved.predict_proba(inputs) == saved.predict_proba(moved)).all()


def test_weights_and_each_segments_share_are_kept(tmp_path):
    training, rows = (
        applicants(seed).assign(
            w=lambda t: 1 + 2 * (t.savings > 20), product=np.resize(["car", "card"], 1200)
        )
        for seed in (1, 2)
    )
    data = {"path": "audited.csv", "target": "repaid", "weight": "w", "segment": "product"}
    outcome = {"favorable": "high", "thresholds": {"car": 0.3, "card": 0.7}}
    result = run_audit(lender(tmp_path, training, rows, data=data, outcome=outcome, alternatives=SAVING))
    assert result.alternatives.chosen == DROP, [one.reason for one in result.alternatives.candidates]
    chosen, new = candidate(result, DROP), scores(saved_by(result, tmp_path), rows)
    before = scores(fitted(training), rows) >= rows["product"].map(outcome["thresholds"])
    room = (before * rows.w).groupby(rows["product"]).transform("sum")
    ahead = rows.w[new.sort_values(ascending=False).index].groupby(rows["product"]).cumsum() - rows.w
    after = ((room - ahead) / rows.w).clip(0, 1)
    assert chosen.groups[0].impact_ratio.value == pytest.approx(ratio(after, rows, rows.w), abs=1e-6)
    assert chosen.performance.value == pytest.approx(roc_auc_score(rows.repaid, new, sample_weight=rows.w))
    assert chosen.cutoff is None


def test_a_regression_whose_low_values_are_favorable(tmp_path):
    noise = np.random.default_rng(0).normal(0, 5, 1200)
    training, rows = (
        applicants(seed).assign(repaid=lambda t: 100 - t.income + 6 * (t.district == "east") + noise)
        for seed in (1, 2)
    )
    sections = {"model": {"path": "model.joblib"}, "outcome": {"favorable": "low", "threshold": 52}}
    model = fitted(training, learner=LinearRegression())
    spec = lender(tmp_path, training, rows, model, alternatives=SAVING | {"max_loss": 0.15}, **sections)
    result = run_audit(spec)
    chosen, new = candidate(result, DROP), pd.Series(saved_by(result, tmp_path).predict(rows[INPUTS]))
    assert chosen.performance.value == pytest.approx(r2_score(rows.repaid, new))
    after = top(-new, (model.predict(rows[INPUTS]) <= 52).sum())
    assert chosen.groups[0].impact_ratio.value == pytest.approx(ratio(after, rows))
    assert "Mean error" in words(page_of(result), "alternatives")


def test_groups_known_as_probabilities_get_the_ratio_of_the_group_table(tmp_path):
    training, rows = (
        applicants(seed).assign(b=lambda t: np.where(t.group == "B", 0.9, 0.07), a=lambda t: 1 - t.b)
        for seed in (1, 2)
    )
    attributes = {"race": {"probabilities": {"A": "a", "B": "b"}, "reference": "A"}}
    sections = {"sensitive_attributes": attributes, "refit": {"data": "training.csv", "repeats": 2}}
    result = run_audit(lender(tmp_path, training, rows, **sections))
    (row,) = [row for row in result.groups if row.group == "B"]
    assert result.alternatives.audited.groups[0].impact_ratio.value == pytest.approx(row.impact_ratio.value)
    assert result.alternatives.chosen == DROP and result.stability.refits == 2
    assert "failed" not in {one.standing for one in result.alternatives.candidates}


def test_a_challenger_whose_scores_run_the_other_way_gets_no_figures(tmp_path):
    rows = applicants(2).assign(risk=lambda table: 100 - table.income - table.savings)
    search = {"budget": 0, "challengers": {"old": {"score_column": "risk"}}}
    old = candidate(run_audit(lender(tmp_path, audited=rows, alternatives=search)), "old")
    assert (old.standing, old.groups, old.performance.value) == ("failed", [], None)
    assert "run the other way" in old.reason


SCORECARD = """
from fitting import fit as classifier

def score(rows):
    return 600 + 3 * (rows.income - 50) + 3 * (rows.savings - 20) - 22 * (rows.district == "east")

def fit(X, y, sample_weight):
    model = classifier(X, y, sample_weight)
    return lambda rows: 600 - 18 * model.decision_function(rows)
"""


def test_the_candidates_of_a_scorecard_are_judged_the_same_way_up_on_the_rows_set_aside(tmp_path):
    (tmp_path / "scorecard.py").write_text(SCORECARD)
    training, rows = (applicants(seed).assign(bad=lambda table: 1 - table.repaid) for seed in (1, 2))
    sections = {
        "model": {"callable": "scorecard.py:score", "inputs": INPUTS, "output": "score", "positive_class": 1},
        "data": {"path": "audited.csv", "target": "bad"},
        "outcome": {"favorable": "high", "threshold": 590},
        "refit": {"data": "training.csv", "callable": "scorecard.py:fit", "repeats": 0},
        "alternatives": {"max_loss": 0, "budget": 3},
    }
    dropped = candidate(run_audit(lender(tmp_path, training, rows, **sections)), DROP)
    assert dropped.performance_change.value < 0
    assert dropped.standing == "costs_too_much" and dropped.reason.startswith("On the rows set aside")


def test_no_alternative_is_sought_where_the_output_is_not_on_the_scale_of_the_target(tmp_path):
    training, rows = (applicants(seed).assign(repaid=lambda table: 900 * table.income) for seed in (1, 2))
    model = LinearRegression().fit(training[["income"]], np.log(training.repaid))
    sections = {"model": {"path": "model.joblib"}, "outcome": {"favorable": "high"}}
    with pytest.raises(InputError, match="cost cannot be measured"):
        run_audit(lender(tmp_path, training, rows, model, **sections))
