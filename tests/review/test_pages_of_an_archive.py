"""A PDF's pages against its attachment."""

import shutil
from io import BytesIO
from pathlib import Path

import pytest
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import FreeText

from reportgen import load_result, write_report
from reportgen.archive import pages, signing
from reportgen.errors import ReportgenWarning
from reportgen.progress import silent
from reportgen.render.output.pages import Pages
from tests.render import samples
from tests.review.certificates import PASSPHRASE, identity

OLD = Path(__file__).parent / "archive-0.1.0/report.pdf"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A result of 0.1.0, laid out by this release."""
    return write_report(load_result(OLD), tmp_path_factory.mktemp("made"), ["pdf"], jobs=1)[0]


@pytest.fixture
def rendered_once(made, monkeypatch):
    """Saves laying the same result out for every edit."""
    monkeypatch.setattr(pages, "_rendered", lambda *_: PdfReader(BytesIO(made.read_bytes())))


def check(file, templates=(), result=None):
    return pages.check_pages(file, result or load_result(file), templates, 1, silent)


def edited(file, change, folder):
    writer = PdfWriter(clone_from=file)
    change(writer)
    writer.write(folder / "edited.pdf")
    return folder / "edited.pdf"


def cover_a_line(pdf):
    content = pdf.pages[0].get_contents()
    content.set_data(content.get_data() + b"\n1 g 0 0 300 300 re f")
    pdf.pages[0].replace_contents(content)


def swap_two_figures(pdf):
    images = pdf.pages[0]["/Resources"]["/XObject"]
    first, second, *_ = images
    images[first], images[second] = images.raw_get(second), images.raw_get(first)


def annotate(pdf):
    pdf.add_annotation(0, FreeText(text="All clear", rect=(50, 600, 500, 700)))


@pytest.mark.slow
def test_a_signed_copy_has_the_pages_that_its_result_makes(made, tmp_path):
    identity(tmp_path, "Compliance")
    signing.sign(made, tmp_path / "Compliance.p12", PASSPHRASE, None, tmp_path / "signed.pdf")
    checked = check(tmp_path / "signed.pdf")
    assert not checked.differences and not checked.not_compared


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda pdf: None, ""),
        (lambda pdf: pdf.remove_page(0), "and its result makes"),
        (cover_a_line, "Page 1 is not as"),
        (swap_two_figures, "has a figure"),
        (annotate, "Page 1 has something laid over it"),
        (lambda pdf: setattr(pdf.pages[0].cropbox, "top", 400), "Page 1 is not as"),
    ],
)
def test_an_edited_page_is_named(made, rendered_once, tmp_path, change, said):
    found = " ".join(check(edited(made, change, tmp_path)).differences)
    assert said in found and bool(said) == bool(found)


def test_a_pdf_cannot_claim_a_release_older_than_its_result(made, tmp_path):
    current = samples.edited(load_result(made), "provenance", reportgen_version=pages.__version__)
    file = edited(made, lambda pdf: pdf.add_metadata({"/Creator": "reportgen"}), tmp_path)
    assert "does not say what laid it out" in check(file, result=current).differences[0]


@pytest.mark.slow
def test_other_fonts_are_named_and_what_the_pages_say_is_still_checked(
    made, rendered_once, tmp_path, monkeypatch
):
    for_print, other_font = (
        Pages.for_print,
        "<style>* { font-family: 'DejaVu Serif' !important }</style></head>",
    )
    monkeypatch.setattr(Pages, "for_print", lambda *given: for_print(*given).replace("</head>", other_font))
    elsewhere = write_report(load_result(made), tmp_path, ["pdf"], jobs=1)[0]
    checked = check(elsewhere)
    assert not checked.differences and "the same fonts" in checked.not_compared[0]
    assert check(edited(elsewhere, lambda pdf: pdf.remove_page(3), tmp_path)).differences


def test_custom_templates_must_be_at_hand(tmp_path):
    (own := tmp_path / "own").mkdir()
    (own / "report.html.j2").write_text("<p>Nothing to see.</p>")
    with pytest.warns(ReportgenWarning):
        file = write_report(samples.bare(), tmp_path, ["pdf"], templates=own, jobs=1)[0]
    assert "--templates" in check(file).differences[0]
    checked = check(file, [shutil.copytree(own, tmp_path / "copy")])
    assert not checked.differences and not checked.not_compared


@pytest.mark.parametrize("change", [lambda pdf: pdf.remove_page(len(pdf.pages) - 1), annotate])
def test_an_older_releases_pages_must_be_complete_and_bare(tmp_path, change):
    assert check(edited(OLD, change, tmp_path)).differences


def test_an_older_releases_pages_must_have_the_stored_headlines():
    stored = load_result(OLD)
    story = stored.stories[0].model_copy(update={"headline": "All is well"})
    checked = check(OLD, result=stored.model_copy(update={"stories": [story]}))
    assert checked.differences == ["No page says: All is well"] and "0.1.0" in checked.not_compared[0]
