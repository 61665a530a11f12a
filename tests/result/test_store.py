import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfWriter

from reportgen import ReportgenError, load_result, run_audit
from tests.audits import command
from tests.loans import lender


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return run_audit(lender(tmp_path_factory.mktemp("lender"))).to_json()


def changed(**fields):
    return lambda text: json.dumps(json.loads(text) | fields).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_result_survives_the_round_trip_however_an_editor_saves_it(text, tmp_path, encoding):
    (tmp_path / "result.json").write_text(text, encoding=encoding, newline="\r\n")
    assert load_result(tmp_path / "result.json").to_json() == text


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (changed(format_version=2), "newer reportgen"),
        (changed(novelty=1), "`novelty`, which this reportgen does not know"),
        (changed(format_version="1"), "not a reportgen result"),
        (changed(groups=[{"attribute": "sex"}]), "damaged at `groups[0].group`"),
        (lambda text: text[: len(text) // 2].encode(), "truncated"),
        (lambda text: b"", "truncated"),
        (lambda text: b"[1, 2]", "not a reportgen result"),
        (lambda text: b"[" * 100_000, "not a reportgen result"),
        (lambda text: b'{"format_version": 1}', "not the result of an audit"),
        (lambda text: b"<!DOCTYPE html>", "not JSON"),
        (lambda text: bytes(range(256)), "not JSON"),
        (lambda text: b"%PDF-1.7\n1 0 obj", "PDF is truncated"),
    ],
)
def test_a_newer_damaged_or_foreign_file_is_refused(text, tmp_path, capsys, damage, message):
    (tmp_path / "stored").write_bytes(damage(text))
    ended = command(capsys, "render", tmp_path / "stored", "-o", tmp_path / "out")
    assert ended.status == 2 and message in ended.err and len(ended.err.splitlines()) == 1
    assert not (tmp_path / "out").exists()


def test_a_pdf_without_the_attachment_says_why(tmp_path):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    writer.write(tmp_path / "printed.pdf")
    with pytest.raises(ReportgenError, match=r"has no result\.json attached"):
        load_result(tmp_path / "printed.pdf")


@settings(max_examples=30)
@given(st.floats(0, 0.9999))
def test_a_result_cut_anywhere_is_refused(text, tmp_path_factory, share):
    path = tmp_path_factory.getbasetemp() / "cut.json"
    path.write_bytes(text.encode()[: int(share * (len(text) - 2))])
    with pytest.raises(ReportgenError):
        load_result(path)
