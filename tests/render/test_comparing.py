"""What `compare_results` makes of two results."""

import datetime
import json

import numpy as np
import pytest
from scipy.stats import ks_2samp

from reportgen.result.audit import AuditResult
from reportgen.result.base import Estimate
from reportgen.result.comparison import Comparison
from reportgen.review.compare import compare_results
from reportgen.spec.analysis import AttributeSpec
from tests.render import samples
from tests.render.samples import edited, estimate, flag, group

RATIO = {"unit": "ratio", "measure": "impact ratio", "reference": "Male"}


def point(comparison, topic):
    return next(point.text for point in comparison.points if point.topic == topic)


def unlike(comparison):
    return " ".join(difference.text for difference in comparison.differences)


def on_other_rows(result, rows=1000):
    return edited(edited(result, "provenance", data_sha256="d" * 64), "data", rows_used=rows)


def with_auc(result, value):
    metric = result.provenance.performance[0].model_copy(update={"estimate": estimate(value)})
    return edited(result, "provenance", performance=[metric], model_sha256="e" * 64)


def test_an_audit_against_itself_has_no_change_and_survives_json():
    comparison = compare_results(samples.result(), samples.result())
    assert comparison.headline == "Of 6 flags, 6 remain. None is new."
    assert {flag.change for flag in comparison.flags} == {"unchanged"}
    assert (comparison.differences, comparison.shifts) == ([], [])
    assert [feature.distance for feature in comparison.features] == [0, 0]
    assert "It is the same model." in point(comparison, "Model")
    assert Comparison.model_validate_json(comparison.to_json()) == comparison


def unflagged(status, **changes):
    return flag(status=status, severity=None, **changes)


ACCEPTED = {"pattern": "*", "decision": "accepted", "by": "Model Risk", "reason": "Needed."}


@pytest.mark.parametrize(
    ("old", "new", "change", "text"),
    [
        (unflagged("clear"), flag(), "new", "The old test was clear."),
        (None, flag(), "new", "The old audit did not test this."),
        (unflagged("clear", threshold=0.1), flag(), "new", "The threshold moved"),
        (flag(), flag(severity="high"), "changed", "from medium to high"),
        (flag(), flag(disposition=ACCEPTED), "changed", "and now is accepted"),
        (flag(reference="Male"), flag(reference="Other"), "changed", "now is with Other"),
        (flag(), unflagged("clear", estimate=estimate(0.0)), "cleared", "The new test is clear."),
        (flag(), unflagged("inconclusive"), "lapsed", "inconclusive"),
        (flag(), unflagged("error"), "lapsed", "failed to run"),
        (flag(), None, "lapsed", "does not test this"),
        (flag(), unflagged("clear", threshold=0.1), "lapsed", "still past the old one"),
        (
            flag(unit="ratio", estimate=estimate(2.5), threshold=2),
            unflagged("clear", unit="ratio", estimate=estimate(2.5), threshold=3),
            "lapsed",
            "still past the old one",
        ),
        (flag(reference="Male"), unflagged("clear", reference="Other"), "lapsed", "another question"),
        (
            flag(**RATIO, estimate=estimate(0.7), threshold=0.8),
            unflagged("clear", **RATIO, estimate=estimate(0.7), threshold=0.6),
            "lapsed",
            "still past the old one",
        ),
    ],
)
def test_a_flag_is_cleared_only_by_a_clear_answer_to_the_same_question(old, new, change, text):
    comparison = compare_results(*(samples.result(findings=[one] if one else []) for one in (old, new)))
    assert [found.change for found in comparison.flags] == [change]
    assert text in comparison.flags[0].text
    assert ("Still open" in " ".join(comparison.summary_lines())) == (change == "lapsed")
    assert [(move.old, move.new) for move in comparison.transitions] == [
        (old and old.status, new and new.status)
    ]


def test_neither_a_dropped_input_nor_a_renamed_one_nor_scores_alone_clear_a_flag():
    old = samples.result(findings=[flag(feature="region"), flag("outcome_disparity")])
    refitted = edited(samples.result(findings=[], effects=[samples.effect()]), "model", inputs=["age"])
    comparison = compare_results(old, refitted)
    assert {found.old.check: found.change for found in comparison.flags} == {
        "proxy": "lapsed",
        "outcome_disparity": "lapsed",
    }
    assert "no longer uses region and sex" in point(comparison, "Model")
    assert comparison.features[0].text.startswith("Only the old model uses it.")
    renamed = compare_results(old, edited(refitted, "model", inputs=["age", "sex", "area"])).flags
    (proxy,) = [found for found in renamed if found.old.check == "proxy"]
    assert proxy.change == "lapsed" and "It now uses area" in proxy.text
    scores = edited(samples.bare(), "model", inputs=[])
    assert {found.change for found in compare_results(old, scores).flags} == {"lapsed"}


def test_wrong_refusals_stay_one_finding_when_a_probability_becomes_points():
    old, new = (
        samples.result(findings=[flag("error_disparity", question=rate, unit="share")])
        for rate in ("false_positive_rate", "false_negative_rate")
    )
    points = edited(new, "model", output="score", output_name="score", positive_class="0")
    (found,) = compare_results(edited(old, "decision", favorable="low"), points).flags
    assert found.old and found.new and found.change == "changed"


def test_a_trend_watched_at_the_other_end_does_not_clear_a_flag():
    def watching(end, finding):
        result = samples.result(findings=[finding])
        return edited(result, "spec", sensitive_attributes={"age": AttributeSpec(protected=end)})

    about = {"check": "adverse_trend", "attribute": "age", "feature": "age"}
    old, clear = watching("high", flag(**about)), unflagged("clear", **about)
    changes = [compare_results(old, watching(end, clear)).flags[0].change for end in ("high", "low")]
    assert changes == ["cleared", "lapsed"]


def test_the_last_digits_are_no_change():
    old = samples.result()
    stored = json.loads(old.to_json(), parse_float=lambda text: float(text) * (1 - 1e-14))
    noisy = AuditResult.model_validate_json(json.dumps(stored)).model_copy(update={"spec": old.spec})
    comparison = compare_results(old, noisy)
    assert comparison.summary_lines() == compare_results(old, old).summary_lines()
    changes = [group.change for attribute in comparison.attributes for group in attribute.groups]
    changes += [one.change for one in comparison.performance] + [one.distance for one in comparison.features]
    assert not any(changes)


def test_a_closed_gap_comes_with_its_cost():
    fairer = with_auc(samples.result(groups=[group("Male", 0.6, True), group("Female", 0.54)]), 0.78)
    comparison = compare_results(samples.result(), fairer)
    assert [g.change for g in comparison.attributes[0].groups] == [None, pytest.approx(0.9 - 0.65)]
    assert comparison.performance[0].change == pytest.approx(-0.02)
    assert "rose from 0.65 to 0.90, no longer under the threshold of 0.8" in point(comparison, "Gaps")
    assert "fell from 0.800 to 0.780. The rows are the same" in point(comparison, "Accuracy")
    later = compare_results(samples.result(), on_other_rows(fairer))
    assert point(later, "Accuracy").endswith("may be chance, or the change of rows.")


def test_a_gap_that_closes_does_not_hide_one_that_opens():
    def rates(female, other):
        return samples.result(
            groups=[group("Male", 0.6, True), group("Female", female), group("Other", other)]
        )

    text = point(compare_results(rates(0.3, 0.6), rates(0.6, 0.42)), "Gaps")
    assert "Female to Male rose from 0.50 to 1.00" in text
    assert "Other to Male fell from 1.00 to 0.70, now under the threshold" in text


def test_the_summary_tells_of_whole_matters_in_the_audits_words():
    old = samples.result()
    clear = [f.model_copy(update={"status": "clear", "severity": None}) for f in old.findings]
    assert point(compare_results(old, old), "Remaining") == "Older people score lower."
    new = samples.result(findings=[*clear, flag("other", summary="Something new.")], stories=[])
    comparison = compare_results(old, new)
    assert point(comparison, "Cleared") == "No longer found: Older people score lower."
    assert point(comparison, "New") == "Something new."


def test_a_tiny_group_does_not_lead_the_summary():
    result = samples.result(groups=[*samples.result().groups, group("Other", 0.0, n=4)], findings=[])
    assert "Female to Male stays at 0.65" in point(compare_results(result, result), "Gaps")


def with_reference(reference, rows):
    summary = samples.result().attributes[0].model_copy(update={"reference": reference})
    return samples.result(attributes=[summary], groups=rows)


def test_ratios_are_restated_against_the_old_reference_or_else_not_compared():
    female = group("Female", 0.5, True, impact_ratio=Estimate(value=1))
    flipped = with_reference("Female", [group("Male", 0.4, impact_ratio=estimate(0.8)), female])
    comparison = compare_results(samples.result(), flipped)
    assert comparison.attributes[0].groups[1].new_ratio == Estimate(value=0.5 / 0.4)
    assert "was 0.65 (Female to Male), and now is 0.80 (Male to Female)" in point(comparison, "Gaps")
    assert "reference group by sex was Male, and now is Female" in unlike(comparison)
    comparison = compare_results(samples.result(), with_reference("Female", [female]))
    assert [g.change for g in comparison.attributes[0].groups] == [None, None]
    assert "only the old audit has Male" in unlike(comparison)


def base():
    return samples.result()


@pytest.mark.parametrize(
    ("new", "named", "ratios", "accuracy", "curves"),
    [
        (lambda: edited(base(), "overview", scale="logit"), "log-odds", True, True, False),
        (lambda: edited(base(), "model", output="score"), "a score for", True, True, False),
        (lambda: edited(base(), "model", positive_class="late"), "repaid = late", True, False, False),
        (lambda: edited(base(), "model", task="regression"), "not compared", False, False, False),
        (lambda: edited(base(), "decision", favorable="low"), "decision differs", False, True, True),
        (lambda: edited(base(), "decision", basis="median"), "decision differs", False, True, True),
        (lambda: edited(base(), "decision", cut=0.6), "Part of any change", True, True, True),
        (lambda: samples.result(effects=[samples.effect(unit="months")]), "unit of age", True, True, False),
        (samples.bare, "recorded scores and no model", False, True, False),
        (
            lambda: samples.result(spec={"checks": {"outcome_disparity": {"min_ratio": 0.9}}}),
            "lowest ratio for outcome disparity was 0.8, and now is 0.9",
            *(True, True, True),
        ),
        (
            lambda: samples.result(spec={"data": {"target": "repaid", "weight": "w"}}),
            "were unweighted, and now are weighted by w",
            *(True, True, True),
        ),
        (
            lambda: edited(base(), "provenance", created=samples.CREATED - datetime.timedelta(days=9)),
            "dated later",
            *(True, True, True),
        ),
    ],
)
def test_what_differs_is_named_and_only_like_is_compared_with_like(new, named, ratios, accuracy, curves):
    comparison = compare_results(base(), new())
    assert named in unlike(comparison)
    assert any(g.change is not None for a in comparison.attributes for g in a.groups) == ratios
    assert any(metric.change is not None for metric in comparison.performance) == accuracy
    assert any(feature.overlaid for feature in comparison.features) == curves
    assert compare_results(new(), base()).summary_lines()


def test_curves_on_different_grids_are_compared_where_both_reach():
    def linear(x, slope):
        return samples.result(effects=[samples.effect(x=x, ale=samples.curve(x, slope * np.array(x)))])

    change = compare_results(linear([0.0, 30.0, 100.0], 0.001), linear([10.0, 45.0, 70.0], 0.003)).features[0]
    assert change.distance == pytest.approx(0.002 * 70)
    assert change.text.endswith("furthest apart at 70: 14 points.")


def binned(values, bins):
    rows, edges = np.histogram(values, bins)
    data = {"edges": edges.tolist(), "rows": rows.tolist(), "share": (rows / len(values)).tolist()}
    return samples.result(effects=[samples.effect(distribution=data)], attributes=[])


@pytest.mark.parametrize("seed", range(6))
def test_a_shift_never_exceeds_the_true_one_whatever_the_bins(seed):
    random = np.random.default_rng(seed)
    moved = seed % 2
    old, new = (random.normal(mean, 1, 4000) * (random.random(4000) < 0.7) for mean in (0, moved))
    (shift,) = compare_results(binned(old, 30), on_other_rows(binned(new, 41), 4000)).shifts
    true = ks_2samp(old, new).statistic
    assert true - 0.06 <= shift.size <= true + 1e-9
    assert shift.notable == moved


def test_levels_shift_exactly_and_pooled_or_suppressed_ones_not_at_all():
    def regions(shares, **changes):
        data = {"levels": list(shares), "rows": [None] * len(shares), "share": list(shares.values())}
        effect = samples.effect("region", list(shares), "categorical", distribution=data, **changes)
        return samples.result(effects=[effect], attributes=[])

    old = regions({"North": 0.5, "East": 0.5})
    (shift,) = compare_results(old, on_other_rows(regions({"North": 0.4, "East": 0.3, "West": 0.3}))).shifts
    assert (shift.text, shift.notable) == ("“West” went from 0% of rows to 30%.", True)
    for new in (
        regions({"North": 0.5, "rest": 0.5}, pooled_level="rest"),
        regions({"North": 0.5, "East": None}),
    ):
        assert compare_results(old, on_other_rows(new)).shifts[0].size == 0


def test_a_comparison_keeps_both_markings_and_nobodys_signature():
    signed = {
        "classification": "Internal",
        "conclusion": "Fine.",
        "sign_off": [{"name": "A", "role": "Risk"}],
    }
    report = compare_results(samples.result({"classification": "Secret"}), samples.result(signed)).report
    assert (report.classification, report.conclusion) == ("Internal and Secret", None)
    assert [(person.name, person.role) for person in report.sign_off] == [(None, "Risk")]


def test_as_many_other_rows_of_one_file_are_not_the_same_rows():
    old, new = (samples.result(spec={"data": {"where": {"year": [year]}}}) for year in (2025, 2026))
    assert not compare_results(old, new).same_rows
