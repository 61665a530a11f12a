import base64
import io
import os
import re
import shutil
import subprocess

import pytest
from PIL import Image
from pypdf import PdfReader

from reportgen import internals
from reportgen.errors import OutputError, ReportgenWarning
from reportgen.progress import silent
from reportgen.render import write_report
from reportgen.render.characters import uncovered_in
from reportgen.render.figures.plot import Plot, PlotAxis, Rule
from reportgen.render.output.pages import Pages
from reportgen.render.output.pdf import stand_in
from reportgen.render.output.pictures import Pictures
from reportgen.render.report import report_document
from tests.render import samples
from tests.render.reading import elements, pdf_pages

UNASSIGNED = "\u0378"
SCRIPTS = "申请人 المتقدم ผู้สมัคร आवेदक"
LONG = "A sentence that goes on for a good while, as some reviewers’ sentences do. " * 20


def crowded():
    """Far too much for page one, on the shorter paper, with a table that runs over several pages."""
    flags = [samples.flag(f"check_{n}", summary=f"Flag {n}. {LONG[:300]}", group=None) for n in range(10)]
    report = dict.fromkeys(("purpose", "owner", "model_name", "organization"), LONG)
    report |= {"paper": "letter", "pdf_standard": "pdf/a-2", "notes": {"summary": f"{LONG}The end."}}
    rows = [
        samples.group(f"{n} {'Unbroken' * 8 * (n == 1)}", 0.5, ratio_by_threshold=None, calibration=None)
        for n in range(24)
    ]
    names = SCRIPTS if not uncovered_in(SCRIPTS) else ""
    return samples.bare(
        title=f"{UNASSIGNED} {names} {LONG[:200]}",
        report=report,
        findings=flags,
        stories=[],
        not_tested=[LONG[:400]] * 8,
        attributes=samples.result().attributes,
        groups=rows,
    )


@pytest.fixture(scope="module")
def crowded_pdf(tmp_path_factory):
    with pytest.warns(ReportgenWarning, match=r"No installed font has \[U\+0378\]"):
        return write_report(crowded(), tmp_path_factory.mktemp("crowded"), ["pdf"], jobs=1)[0]


@pytest.mark.skipif(not shutil.which("verapdf"), reason="needs verapdf on PATH")
@pytest.mark.slow
def test_verapdf_accepts_both_standards(written, crowded_pdf, compared):
    files = [written / "report.pdf", crowded_pdf, compared / "comparison.pdf"]
    command = ["verapdf", "--format", "text", "--verbose", *files]
    quick_start = os.environ | {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    verdicts = subprocess.run(command, capture_output=True, text=True, env=quick_start).stdout
    assert [(line.split()[0], line.split()[-1]) for line in verdicts.splitlines()] == [
        ("PASS", "3a"),
        ("PASS", "2a"),
        ("PASS", "3a"),
    ]


def test_the_result_is_attached_byte_for_byte_with_the_audits_date(written):
    reader = PdfReader(written / "report.pdf")
    assert dict(reader.attachments) == {"result.json": [(written / "result.json").read_bytes()]}
    stream = reader.root_object["/AF"][0]["/EF"]["/F"]
    assert stream["/Params"]["/CreationDate"].startswith("D:20261201")
    assert reader.metadata.creation_date == samples.CREATED


def test_pdf_a_2_on_letter_has_no_attachment(crowded_pdf):
    reader = PdfReader(crowded_pdf)
    assert not reader.attachments
    assert (reader.pages[0].mediabox.width, reader.pages[0].mediabox.height) == (612, 792)


def test_the_contents_give_the_pages_that_the_bookmarks_open(written):
    reader, pages = PdfReader(written / "report.pdf"), pdf_pages(written / "report.pdf")
    sections = [mark for mark in reader.outline if not isinstance(mark, list) and mark.title[0].isdigit()]
    assert len(sections) == 12
    contents = next(number for number, text in enumerate(pages) if "Contents of the review" in text)
    listed = reader.pages[contents].extract_text(extraction_mode="layout")
    for mark in sections:
        title, page = mark.title.partition(" ")[2], reader.get_destination_page_number(mark)
        assert title in pages[page]
        assert re.search(rf"{title} +{page + 1}\n", listed)


def test_every_page_has_the_marking_and_its_number(written):
    for number, text in enumerate(pdf_pages(written / "report.pdf"), 1):
        assert "<script>alert(1)</script>" in text
        assert f"Page {number}" in text


def test_each_figure_in_the_pdf_is_the_one_in_the_html_and_is_not_interpolated(written):
    tags = elements((written / "report.html").read_text(encoding="utf-8"))
    sources = [attributes["src"] for tag, attributes in tags if tag == "img" and "class" not in attributes]
    on_screen = {
        Image.open(io.BytesIO(base64.b64decode(src.partition(",")[2]))).convert("RGB").tobytes()
        for src in sources
    }
    images = PdfReader(written / "report.pdf").pages[0]["/Resources"]["/XObject"].values()
    streams = [image.get_object() for image in images if image.get_object()["/Subtype"] == "/Image"]
    assert not any(stream["/Interpolate"].value for stream in streams)
    assert {s.decode_as_image().convert("RGB").tobytes() for s in streams if "/SMask" not in s} == on_screen


def test_page_one_stays_one_page_and_loses_nothing(crowded_pdf):
    first, second, *rest = pdf_pages(crowded_pdf)
    assert "10 matters need review" in first
    assert "not a legal conclusion" in first
    assert "Findings" in second
    assert "The end." in second
    assert any("Signature" in page for page in rest[:8])
    assert all(f"Flag {n}." in " ".join(rest) for n in range(10))


def test_a_character_without_a_font_is_shown_as_its_code_and_explained(crowded_pdf):
    pages = pdf_pages(crowded_pdf)
    assert "[U+0378]" in pages[0]
    assert "No installed font has [U+0378]" in " ".join(pages[1:])


def test_a_long_table_repeats_its_header(crowded_pdf):
    with_rows = [text for text in pdf_pages(crowded_pdf) if "48.0% to 52.0%" in text and "480" in text]
    assert len(with_rows) > 1
    assert all("Selection rate" in text for text in with_rows)


def test_no_text_leaves_the_page_or_its_table_cell():
    from weasyprint import HTML

    document = report_document(crowded(), None)
    html = Pages(document, None, Pictures(1, silent)).for_print(
        document.cover_layouts[-1], lambda _: stand_in(0)
    )

    def overflowing(box, right):
        if box.element_tag in ("td", "th") and hasattr(box, "colspan"):
            right = min(right, box.border_box_x() + box.border_width())
        if getattr(box, "text", "").strip() and box.position_x + box.width > right + 3:
            yield box.text
        for child in getattr(box, "children", ()):
            yield from overflowing(child, right)

    pages = [page._page_box for page in HTML(string=html).render().pages]
    assert [text for page in pages for text in overflowing(page, page.content_box_x() + page.width)] == []


@pytest.mark.parametrize("address", ["{file}", "secret.png"])
def test_a_template_cannot_pull_a_local_file_into_the_pdf(tmp_path, address):
    Image.new("RGB", (2, 2)).save(tmp_path / "secret.png")
    (tmp_path / "report.html.j2").write_text(
        f'<img src="{address.format(file=(tmp_path / "secret.png").as_uri())}">'
    )
    with pytest.warns(ReportgenWarning), pytest.raises(OutputError, match=r"may load neither.*secret\.png"):
        write_report(samples.bare(), tmp_path / "out", ["pdf"], templates=tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_damaged_image_is_an_error_and_not_a_gap(tmp_path):
    with pytest.raises(OutputError, match="an image is damaged"):
        write_report(samples.bare(logo={"media_type": "image/png", "base64": "AAAA"}), tmp_path, ["pdf"])


def write_with_template(folder, body):
    (folder / "report.html.j2").write_text(body, encoding="utf-8")
    with pytest.warns(ReportgenWarning):
        return write_report(samples.bare(), folder / "out", ["pdf"], templates=folder, jobs=1)[0]


def test_a_character_without_a_font_in_a_template_is_an_error(tmp_path):
    with pytest.raises(OutputError, match=r"no font has \[U\+0378\]"):
        write_with_template(tmp_path, f"<p>{UNASSIGNED}</p>")


@pytest.fixture
def one_figure(monkeypatch):
    """Lets a template show a plot as `picture(plot)`."""
    plot, fill = Plot(PlotAxis(), PlotAxis(), [Rule(1)]), Pages.fill
    monkeypatch.setattr(Pages, "fill", lambda *given, **named: fill(*given, plot=plot, **named))


def test_a_figure_that_the_swap_cannot_find_is_an_error(tmp_path, monkeypatch, one_figure):
    monkeypatch.setattr(internals, "image_streams", lambda pdf: [])
    with pytest.raises(OutputError, match="places for 0 figures, and there are 1"):
        write_with_template(tmp_path, '<img src="{{ picture(plot) }}">')
    assert not (tmp_path / "out").exists()


def test_a_template_may_hide_a_figure(tmp_path, one_figure):
    file = write_with_template(tmp_path, '<p>Text</p><img style="display: none" src="{{ picture(plot) }}">')
    assert not PdfReader(file).pages[0].images
