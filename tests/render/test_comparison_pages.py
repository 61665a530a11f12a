import email
import email.policy

import pytest
from pypdf import PdfReader

from reportgen.render import write_comparison
from reportgen.render.comparison import comparison_document
from reportgen.render.drawing import draw
from reportgen.render.figures.plot import Line
from reportgen.review.compare import compare_results
from tests.render import samples
from tests.render.reading import elements, page_for, pdf_pages, words
from tests.render.samples import edited


def page_of(old, new):
    return page_for(comparison_document(compare_results(old, new)))


def test_every_format_is_written_and_markup_stays_text(compared):
    page = (compared / "comparison.html").read_text(encoding="utf-8")
    found = elements(page)
    assert not {tag for tag, _ in found} & {"script", "link", "iframe", "svg", "object"}
    assert "&amp;lt;" not in page
    ids = [attributes["id"] for _, attributes in found if "id" in attributes]
    assert len(ids) == len(set(ids))
    assert {attributes["href"] for tag, attributes in found if tag == "a"} <= {f"#{id}" for id in ids}
    stored = (compared / "comparison.json").read_bytes()
    assert dict(PdfReader(compared / "comparison.pdf").attachments) == {"comparison.json": [stored]}
    first, second, *_ = pdf_pages(compared / "comparison.pdf")
    assert "not a legal conclusion" in first
    assert "Contents" in second
    mail = email.message_from_bytes((compared / "comparison.eml").read_bytes(), policy=email.policy.default)
    assert "Of 6 flags" in mail.get_body("plain").get_content()
    assert [part.get_filename() for part in mail.iter_attachments()] == ["comparison.pdf"]


def test_json_alone_is_written_alone(tmp_path):
    comparison = compare_results(samples.bare(), samples.bare())
    assert write_comparison(comparison, tmp_path, ["json"]) == [tmp_path / "comparison.json"]


def test_old_and_new_stand_side_by_side():
    groups = [samples.group("Male", 0.6, True), samples.group("Female", 0.54)]
    clear = samples.flag("outcome_disparity", status="clear", severity=None, unit="ratio", threshold=0.8)
    clear = clear.model_copy(update={"estimate": samples.estimate(0.9)})
    page = page_of(samples.result(), samples.result(groups=groups, findings=[clear]))
    assert "Female 480 480 39.0% 37.0% to 41.0% 54.0% 52.0% to 56.0% 0.65 0.60 to 0.70 0.90" in words(
        page, "groups"
    )
    assert "+0.25" in words(page, "groups")
    cleared = words(page, "flags").partition("Gone, and cleared (1)")[2]
    assert "Flagged, medium 0.65 0.63 to 0.67 Threshold 0.80 Clear 0.90 0.88 to 0.92" in cleared
    assert "ALE" not in words(page, "summary")


@pytest.mark.parametrize(("scale", "lines"), [("output", [2, 2]), ("logit", [1, 1])])
def test_curves_share_a_plot_only_on_one_scale(scale, lines):
    new = edited(samples.result(), "overview", scale=scale)
    age = comparison_document(compare_results(samples.result(), new)).context["features"][0]
    assert [sum(isinstance(mark, Line) for mark in figure.plot.marks) for figure in age.figures] == lines


def test_unlike_audits_render_in_either_order():
    code = {
        "label": "missing",
        "rows": 5,
        "share": 0.005,
        "pdp": samples.estimate(0.4),
        "ale": samples.estimate(0),
    }
    days = ["2026-01-01", "2026-02-01", "2026-04-01"]
    odd = samples.result(
        effects=[
            samples.effect(x=[25.0, 90.0, 95.0], special=[code]),
            samples.effect("region", ["West", "North"], "categorical"),
            samples.effect("day", days, "date"),
        ]
    )
    odd = edited(odd, "model", inputs=["age", "region", "day"])
    for other in (edited(odd, "provenance", data_sha256="d" * 64), samples.bare()):
        for pair in ((samples.result(), other), (other, samples.result())):
            document = comparison_document(compare_results(*pair))
            assert "Only the" in words(page_for(document), "setup")
            drawn = [f for view in document.context["features"] for f in view.figures[:1]]
            assert all(draw(figure.plot).written for figure in drawn + document.context["shift_figures"])
