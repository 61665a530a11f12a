import datetime

import pytest

from reportgen.errors import InputError
from reportgen.render.comparison import comparison_document
from reportgen.render.filters import as_yaml
from reportgen.result.base import Estimate
from reportgen.result.traits import CHECKS
from reportgen.review.compare import compare_results
from reportgen.spec import load_spec
from reportgen.spec.report import SECTIONS
from tests.render import samples
from tests.render.reading import elements, figures_by_flag, page_for, page_of, section_of, words

RULE = {
    "profile": "nyc-ll144",
    "name": "Local Law 144",
    "as_of": "2026-12-25",
    "basis": "The rules of 2023.",
    "items": [
        {"asks": "Impact ratios", "section": "outcomes", "answer": "Given."},
        {"asks": "A public notice", "section": None, "answer": "Not part of an audit."},
    ],
    "not_covered": ["The auditor’s independence."],
}


def judgement(**changes):
    return {"pattern": "*", "decision": "accepted", "by": "Model Risk", "reason": "Needed."} | changes


def test_sections_come_in_order():
    noted = samples.result(report={"notes": dict.fromkeys(SECTIONS, "A section with a note is shown.")})
    ids = [attributes["id"] for tag, attributes in elements(page_of(noted)) if tag == "section"]
    assert [name for name in ids if name != "contents"] == list(SECTIONS)


def test_markup_stays_text_and_the_page_stands_alone(written):
    page = (written / "report.html").read_text(encoding="utf-8")
    found = elements(page)
    assert not {tag for tag, _ in found} & {"script", "link", "iframe", "svg", "object"}
    assert all(a["src"].startswith("data:image/png;base64,") and a["alt"] for tag, a in found if tag == "img")
    assert samples.MARKUP.replace("\x07", "[U+0007]") in words(page, "summary")
    assert "\x07" not in page
    assert "&amp;lt;" not in page


@pytest.mark.parametrize("result", [samples.result(), samples.bare(rule=RULE)], ids=["full", "bare"])
def test_every_link_leads_to_exactly_one_place(result):
    found = elements(page_of(result))
    ids = [attributes["id"] for _, attributes in found if "id" in attributes]
    assert len(ids) == len(set(ids))
    assert {attributes["href"] for tag, attributes in found if tag == "a"} <= {f"#{id}" for id in ids}


def test_page_one_gives_the_worst_first_with_counts_and_gaps():
    text = words(page_of(samples.result(report={"purpose": "Approves cards."})), "summary")
    parts = [
        "Approves cards.",
        "1,000 of the 1,010 rows",
        "5 matters need review, 1 of them of high severity.",
    ]
    parts += [
        "High 1. Older people",
        "Marginal 5. My check",
        "Race is not in the data.",
        "6 flagged, 1 inconclusive",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert "ALE" not in text


@pytest.mark.parametrize(
    ("status", "verdict"),
    [
        ("clear", "Nothing was flagged by the checks that ran."),
        ("inconclusive", "Nothing was flagged, but 1 test was inconclusive."),
        ("error", "Nothing was flagged, but 1 test failed to run."),
        ("not_applicable", "No fairness check could be run."),
    ],
)
def test_no_flags_never_reads_as_all_clear_unless_it_is(status, verdict):
    assert verdict in words(
        page_of(samples.bare(findings=[samples.flag(status=status, severity=None)])), "summary"
    )


@pytest.mark.parametrize(
    ("flags", "words_for_it"), [(1, "review, of high"), (2, "both of high"), (3, "all of high")]
)
def test_the_verdict_counts_as_a_person_would(flags, words_for_it):
    found = [samples.flag(f"check_{n}", severity="high") for n in range(flags)]
    assert words_for_it in words(page_of(samples.bare(findings=found, stories=[])), "summary")


def test_the_printed_spec_loads_as_the_same_spec(tmp_path):
    spec = samples.result(spec={"features": {"age": {}}, "pairs": [], "title": "1.10"}).spec
    (tmp_path / "a.yaml").write_text(as_yaml(spec))
    assert load_spec(tmp_path / "a.yaml") == spec


def test_the_findings_have_every_flag_once_with_its_id_and_figure():
    result = samples.result()
    text, figures = words(page_of(result), "flags"), figures_by_flag(result)
    flags = [finding for finding in result.findings if finding.status == "flagged"]
    for flag in flags:
        assert text.count(f" {flag.id} ") == 1
        assert f"Figure {figures[flag.id].number} {flag.summary}" in text
    assert "7 points (5 to 9) Threshold 2.5 points The group has 480 people." in text
    assert "Proxy Size of the gap 2.5 points Policy FL-3" in text


def test_figures_are_numbered_in_the_order_they_appear():
    ids = [
        attributes["id"]
        for tag, attributes in elements(page_of(samples.result()))
        if tag == "figure" and "id" in attributes
    ]
    assert ids == [f"figure-{number}" for number in range(1, len(ids) + 1)]


@pytest.mark.parametrize("sample", [samples.result, samples.bare])
def test_no_note_is_dropped_even_from_an_empty_section(sample):
    notes = {name: f"Note on {name}." for name in SECTIONS}
    page = page_of(
        sample(report={"notes": notes, "feature_notes": {"age": "On age.", "zip": "On ZIP codes."}})
    )
    for name, note in notes.items():
        assert note in words(page, name)
    assert "On age." in words(page, "features")
    assert "On ZIP codes." in words(page, "features")


def test_a_note_on_an_unknown_section_is_refused_with_a_suggestion(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "model: {path: m}\ndata: {path: d}\nreport:\n  notes: {limitation: Text}\n"
    )
    with pytest.raises(
        InputError, match=r"line 4.*no section named 'limitation'. Did you mean 'limitations'"
    ):
        load_spec(tmp_path / "a.yaml")


def test_group_counts_add_up_with_the_unknowns():
    text = words(page_of(samples.result()), "outcomes")
    for row in (
        "Male 480 288 60.0%",
        "Female 480 187 39.0% 37.0% to 41.0% 0.65",
        "Unknown 40",
        "All rows used 1,000",
    ):
        assert row in text


def test_local_law_144_has_three_decimals_and_the_rules_table():
    groups = [
        samples.group("Male", 0.6, True),
        samples.group("Female", 0.5, impact_ratio=samples.estimate(0.97934)),
    ]
    page = page_of(samples.result(spec={"profile": "nyc-ll144"}, groups=groups, rule=RULE))
    assert "Applicants Selected Selection rate Impact ratio" in words(page, "outcomes")
    assert " 0.979 " in words(page, "outcomes")
    for part in ("as of 2026-12-25", "Impact ratios Given. Section 7", "Not given", "auditor’s independence"):
        assert part in words(page, "scope")


@pytest.mark.parametrize(
    ("ratio", "threshold", "text"),
    [(0.7978, 0.8, "0.798"), (0.799996, 0.8, "0.799996"), (0.826, 0.828, "0.826"), (2.4 / 3, 0.8, "0.80")],
)
def test_a_ratio_is_printed_one_way_and_on_its_side_of_the_threshold(ratio, threshold, text):
    near = samples.estimate(ratio)
    flag = samples.flag("outcome_disparity", unit="ratio", estimate=near, threshold=threshold)
    by_cutoff = samples.curve([0.2, 0.4], [ratio, 0.9])
    women = samples.group("Female", 0.5, impact_ratio=near, ratio_by_threshold=by_cutoff)
    spec = {"checks": {"outcome_disparity": {"min_ratio": threshold}}}
    result = samples.result(spec=spec, findings=[flag], groups=[samples.group("Male", 0.6, True), women])
    page = page_of(result)
    assert f" {text} (" in words(page, "flags")
    for place in (f" {text} 0.", f"The ratio is {text}, for Female", f"would run from {text},"):
        assert place in words(page, "outcomes")
    compared = page_for(comparison_document(compare_results(result, result)))
    assert f" {text} 0." in words(compared, "flags")
    assert words(compared, "groups").count(f" {text} 0.") == 2


def test_suppressed_counts_say_so():
    hidden = Estimate(reason="Too few rows to show.")
    small = samples.group(
        "Female", 0.5, n=None, share=None, favored=None, selection_rate=hidden, impact_ratio=hidden
    )
    page = page_of(samples.result(report={"min_cell": 10}, groups=[samples.group("Male", 0.6, True), small]))
    assert "Female suppressed – – –" in words(page, "outcomes")
    assert "Too few rows to show." in words(page, "outcomes")
    assert "Suppression is on. Counts below 10" in words(page, "scope")


def test_dispositions_and_the_gate_stand_beside_their_findings():
    day = datetime.date(2026, 6, 30)
    accepted = samples.flag("adverse_trend", disposition=judgement(expires=day.replace(year=2027)))
    lapsed = samples.flag("direct_effect", disposition=judgement(expires=day, expired=True))
    unsure = samples.flag(
        "my_check", status="inconclusive", severity=None, disposition=judgement(decision="to_fix")
    )
    gate = {"passed": False, "rules": ["any flag"], "failing": [lapsed.id], "accepted": [accepted.id]}
    unmatched = [judgement(pattern="proxy/race/*")]
    page = page_of(
        samples.bare(
            findings=[accepted, lapsed, unsure], stories=[], gate=gate, unmatched_dispositions=unmatched
        )
    )
    summary, findings = words(page, "summary"), words(page, "flags")
    assert "The release gate failed on 1 finding; 1 more is accepted." in summary
    assert summary.count("Accepted by a reviewer") == 1
    assert f"Accepted by Model Risk, until June 30, 2027. Needed. {accepted.id}" in findings
    assert f"expired on June 30, 2026 and no longer counts. Needed. {lapsed.id} Fails the gate" in findings
    assert f"To be fixed by Model Risk. Needed. {unsure.id}" in findings
    assert "proxy/race/* Accepted by Model Risk" in findings.partition("match no finding")[2]


def test_the_sign_off_has_the_specs_names_and_conclusion():
    report = {"conclusion": "Refit first.", "sign_off": [{"role": "Model Risk", "date": "2026-12-03"}]}
    text = words(page_of(samples.bare(report=report)), "sign_off")
    assert text.endswith("Refit first. Name Role Date Signature Model Risk December 3, 2026")


def test_the_appendix_has_every_finding_the_spec_and_the_command():
    result = samples.result()
    text = words(page_of(result), "appendix")
    assert all(finding.id in text for finding in result.findings)
    for part in (
        "sex: Female 1 flagged",
        "grid_points: 30",
        "reportgen run audit.yaml",
        "b" * 64,
        "numpy 2.4.6",
    ):
        assert part in text


def test_a_long_matrix_folds_the_features_that_are_all_clear_into_one_row():
    found = [samples.flag(feature=f"x{n}", status="clear", severity=None) for n in range(40)]
    text = words(page_of(samples.bare(findings=[samples.flag(feature="zip"), *found])), "appendix")
    assert "Feature Proxy zip 1 flagged 40 others, all clear 40 clear" in text


def test_with_100_features_the_flagged_noted_and_influential_get_pages_and_the_rest_a_gallery():
    effects = [samples.effect(f"x{n}", size=0.1 - n / 1000) for n in range(100)]
    result = samples.result(
        {"feature_notes": {"x70": "Seen."}}, effects=effects, findings=[samples.flag(feature="x99")]
    )
    features = section_of(result, "features")
    paged = [page.effect.feature for page in features.pages]
    assert paged == [f"x{n}" for n in (*range(10), 70, 99)]
    assert sorted(paged + [figure.title for figure in features.gallery]) == sorted(e.feature for e in effects)


ALWAYS_RUN = [traits for traits in CHECKS if traits.is_asked_for(samples.result().spec)]


@pytest.mark.parametrize("traits", ALWAYS_RUN, ids=lambda traits: traits.id)
def test_a_flags_figure_is_in_the_section_that_its_traits_name(traits):
    flag = samples.flag(traits.id)
    result = samples.result(findings=[flag])
    figure = figures_by_flag(result)[flag.id]
    assert f"Figure {figure.number} {figure.title}" in words(page_of(result), traits.section)
