import pytest

from reportgen.errors import InputError, ReportgenWarning
from reportgen.files import templates_sha256
from reportgen.render import write_report
from reportgen.render.figures.theme import accent_color
from tests.render import samples
from tests.render.reading import elements, page_of, section_of, words


def run_with(templates, **changes):
    """A result whose audit was run with these templates."""
    result = samples.bare(**changes)
    provenance = result.provenance.model_copy(update={"templates_sha256": templates_sha256(templates)})
    return result.model_copy(update={"provenance": provenance})


def test_the_color_reaches_pages_and_figures_and_the_logo_page_one():
    result = samples.result({"color": "#603"}, logo=samples.logo())
    page = page_of(result)
    assert "#660033" in page
    assert section_of(result, "features").pages[0].figures[0].plot.marks[-1].pen.color == "#660033"
    assert next(a for tag, a in elements(page) if tag == "img")["src"].endswith(samples.logo()["base64"])


@pytest.mark.parametrize("color", ["#ffff00", "#fff", "#00ff00", "#00ffff", "#ff0000", "#ff00ff"])
def test_a_pale_color_is_darkened_until_it_can_be_read(color):
    channels = [value / 255 for value in bytes.fromhex(accent_color(color)[1:])]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    luminance = 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
    assert 1.05 / (luminance + 0.05) >= 4.5  # WCAG 2 contrast with white


def test_own_templates_replace_and_extend_the_built_in_ones(tmp_path):
    (tmp_path / "sections").mkdir()
    (tmp_path / "sections" / "limitations.html.j2").write_text("<p>Ours, for {{ result.title }}.</p>")
    (tmp_path / "custom.css").write_text("h1 { letter-spacing: 1px }")
    (tmp_path / "report.html.j2").write_text(
        '{% extends "reportgen/report.html.j2" %}{% block kind %}Validation{% endblock %}'
        '{% block after_section %}{% if section.id == "scope" %}<p>Policy 7.</p>{% endif %}{% endblock %}'
    )
    page = page_of(run_with(tmp_path, title="<b>Q4"), tmp_path)
    assert words(page, "limitations").endswith("Limitations Ours, for <b>Q4.")
    assert words(page, "scope").endswith("Policy 7.")
    assert words(page, "summary").startswith("Validation")
    assert "letter-spacing: 1px" in page
    assert "About this copy" not in page


def test_templates_that_differ_from_the_stored_hash_are_pointed_out(tmp_path):
    own = tmp_path / "own"
    own.mkdir()
    (own / "custom.css").write_text("/* first */")
    result = run_with(own, report={"templates": str(own)})
    (own / "custom.css").write_text("/* second */")
    for templates, message in (
        (own, "differ from those the audit was run with"),
        (None, "made with the built-in ones"),
    ):
        with pytest.warns(ReportgenWarning, match=message):
            page = write_report(result, tmp_path / "out", ["html"], templates=templates)[0].read_text(
                encoding="utf-8"
            )
        assert message in words(page)
        # The folder that the result names is never read.
        assert ("/* second */" in page) == (templates is not None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n{% if %}", r"report\.html\.j2, line 2: The template failed"),
        ("\n\n{{ result.titel }}", r"report\.html\.j2, line 3: .*titel"),
        ('{% include "ours.j2" %}', r"no template named 'ours\.j2'"),
        ('{% extends "report.html.j2" %}', "put `reportgen/` before its name"),
    ],
)
def test_a_fault_in_an_own_template_gives_its_place(tmp_path, text, message):
    (tmp_path / "report.html.j2").write_text(text)
    with pytest.raises(InputError, match=message):
        page_of(samples.bare(), tmp_path)


def test_a_missing_templates_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such templates folder"):
        write_report(samples.bare(), tmp_path, templates=tmp_path / "absent")
