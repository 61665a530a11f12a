"""The review: page one, and a page for each matter."""

import re
from pathlib import Path

import numpy as np
import pytest

from reportgen import load_result, run_audit
from tests.checks.audits import counted, people
from tests.render import samples
from tests.render.reading import elements, page_of, words

FROZEN = sorted((Path(__file__).parents[1] / "result" / "frozen").glob("*.json"))


@pytest.fixture(scope="module")
def table():
    rows = people(3000)
    rows.loc[:11, "race"] = "Pacific Islander"
    rows["repaid"] = np.where(rows.income + np.random.default_rng(1).normal(size=len(rows)) > 0, "yes", "no")
    return rows


def chance(rows):
    return 1 / (1 + np.exp(-(rows.income - 0.9 * (rows.sex == "Female"))))


@pytest.fixture(scope="module")
def result(table):
    spec = {
        "model": {"inputs": ["income", "sex"], "task": "classification", "positive_class": "yes"},
        "data": {"target": "repaid"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"sex": {"reference": "Male"}, "race": {"reference": "White"}},
        "controls": ["income"],
        "pairs": [],
        "gate": {"fail_on": [{"min_severity": "high"}]},
        "report": {"conclusion": "Not to be released."},
    }
    return run_audit(spec, chance, table, jobs=1)


def test_page_one_has_all_that_a_signer_needs(result):
    text = words(page_of(result), "summary")
    assert "The model takes sex as an input, but not race." in text
    assert "The release gate failed" in text
    assert "Reviewer’s conclusion. Not to be released." in text
    assert "(alternatives)" in text
    assert re.search(r"no conclusion is drawn on .*Pacific Islander", text)
    assert "Next step: Ask the model’s owner which rule allows the use of sex" in text


def test_bars_share_one_scale_and_mark_the_recorded_outcomes(result, table):
    spans = [a for tag, a in elements(page_of(result)) if tag == "span" and "style" in a]
    lengths, marks = (
        [float(re.search(r"[\d.]+", a["style"])[0]) for a in spans if a["class"].startswith(kind)]
        for kind in ("bar ", "recorded")
    )
    rates, outcomes = (
        [rate for by in ("sex", "race") for rate in side.groupby(table[by]).mean()]
        for side in (chance(table) >= 0.5, table.repaid == "yes")
    )
    scale = max(lengths) / max(rates)
    assert sorted(lengths) == pytest.approx([scale * rate for rate in sorted(rates)], abs=0.02)
    assert sorted(marks) == pytest.approx([scale * rate for rate in sorted(outcomes)], abs=0.02)


def test_a_matters_page_answers_each_question_with_one_figure(result, table):
    page = page_of(result)
    text = words(page, "findings")
    asked = ["Who is affected", "Where it comes from", "Like for like", "Is it real?", "What would help"]
    places = [text.index(question) for question in (*asked, "Next step", "Decision")]
    assert places == sorted(places)
    favored, women = chance(table) >= 0.5, table.sex == "Female"
    short = round(favored[~women].mean() * women.sum() - favored[women].sum())
    assert f"another {short} people would be favored" in text
    assert "Allowing for income" in text
    section = re.search(r'<section id="findings".*?</section>', page, re.DOTALL)[0]
    assert section.count("<figure") == len(result.stories)


def test_a_gap_past_its_threshold_that_is_not_proven_is_on_page_one():
    spec = {"model": {"score_column": "score"}, "outcome": {"favorable": "high", "threshold": 0.5}}
    table = counted(a=(500, 1000), b=(15, 40))
    text = words(page_of(run_audit(spec | {"sensitive_attributes": ["group"]}, data=table)), "summary")
    assert "Past the threshold, but not proven The b group (impact ratio: 0.75)" in text


def test_the_html_drops_no_text_to_fit_a_page():
    long = "A sentence that goes on. " * 80 + "The end."
    found = [samples.flag(f"check_{n}", summary=f"{long} {n}.") for n in range(12)]
    sample = samples.bare(findings=found, stories=[], not_tested=[long] * 9, report={"purpose": long})
    assert words(page_of(sample), "summary").count("The end.") == 12 + 9 + 1


def test_the_review_ends_with_the_signatures_and_the_contents_follow():
    ids = [attributes["id"] for tag, attributes in elements(page_of(samples.result())) if tag == "section"]
    assert ids[:6] == ["summary", "findings", "limitations", "sign_off", "contents", "flags"]


def test_a_template_that_replaces_the_body_keeps_what_follows_the_contents(tmp_path):
    blocks = "{% block front %}Ours first.{% endblock %}{% block body %}Ours second.{% endblock %}"
    (tmp_path / "report.html.j2").write_text('{% extends "reportgen/report.html.j2" %}' + blocks)
    assert re.search("Ours first.*Ours second.", words(page_of(samples.result(), tmp_path)))


@pytest.mark.parametrize("path", FROZEN, ids=lambda path: path.name)
def test_a_result_of_an_earlier_release_gets_a_page_for_each_matter(path):
    old = load_result(path)
    text = words(page_of(old), "findings")
    assert text.count("Who is affected") == len(old.stories) > 0
    assert all(story.headline in text for story in old.stories)
