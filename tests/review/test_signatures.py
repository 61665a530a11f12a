import datetime
import os
import shutil
import socket
import subprocess
from io import BytesIO

import pytest
from pyhanko.pdf_utils.generic import Reference
from pyhanko.pdf_utils.reader import PdfFileReader
from pypdf import PdfReader, PdfWriter

from reportgen import write_report
from reportgen.archive import signing
from reportgen.archive.packed_objects import indexed_reader
from reportgen.archive.signatures import check_signatures
from reportgen.errors import InputError
from tests.render import samples
from tests.review.certificates import PASSPHRASE, identity

ROLES = ["Validator", "Compliance officer"]


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a network was contacted"))


def sign(folder, source, signer, role=None, target="out.pdf", passphrase=PASSPHRASE):
    return signing.sign(folder / source, folder / f"{signer}.p12", passphrase, role, folder / target)


def problems(folder, file, *trusted):
    return check_signatures(folder / file, [folder / f"{name}.pem" for name in trusted]).differences


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """report.pdf, and once.pdf and twice.pdf with that many signatures."""
    folder = tmp_path_factory.mktemp("signed")
    write_report(
        samples.bare(report={"sign_off": [{"role": role} for role in ROLES]}), folder, ["pdf"], jobs=1
    )
    identity(folder, "Compliance", issuer=identity(folder, "Bank"))
    identity(folder, "Validation")
    identity(folder, "Stranger")
    identity(folder, "Expired", days=(-9, -2))
    assert sign(folder, "report.pdf", "Compliance", "compliance officer", "once.pdf").unsigned == [
        "Validator"
    ]
    assert sign(folder, "once.pdf", "Validation", target="twice.pdf").field == "Validator"
    return folder


def test_each_row_of_the_sign_off_has_an_empty_field_beside_its_role(folder):
    pdf = PdfReader(folder / "report.pdf")
    assert {name: field.get("/V") for name, field in pdf.get_fields().items()} == dict.fromkeys(ROLES)
    (page,) = [page for page in pdf.pages if any("/FT" in one.get_object() for one in page.annotations or ())]
    heights = {}
    page.extract_text(
        visitor_text=lambda text, cm, tm, *_: heights.update({text.strip(): cm[3] * tm[5] + cm[5]})
    )
    for field in (one.get_object() for one in page.annotations if "/FT" in one.get_object()):
        assert field["/Rect"][1] < heights[field["/T"]] < field["/Rect"][3]


@pytest.mark.parametrize("trusted", [[], ["Bank"], ["Compliance"], ["Validation"], ["Bank", "Validation"]])
def test_each_of_several_signers_is_vouched_for_by_its_certificate_or_its_issuers(folder, trusted):
    assert problems(folder, "twice.pdf", *trusted) == []


def test_packed_objects_are_read_as_pyhanko_reads_them_but_without_its_scan(folder, monkeypatch):
    content = (folder / "report.pdf").read_bytes()
    plain, indexed = PdfFileReader(BytesIO(content)), indexed_reader(content)
    numbers = range(1, plain.trailer["/Size"] - 2, 23)
    expected = [written(plain, number) for number in numbers]
    monkeypatch.setattr(PdfFileReader, "_get_object_from_stream", lambda *_: pytest.fail("it scanned"))
    assert [written(indexed, number) for number in numbers] == expected


def written(pdf, number):
    text = BytesIO()
    pdf.get_object(Reference(number, 0, pdf)).write_to_stream(text)
    return text.getvalue()


def test_a_stranger_or_a_missing_signature_is_not_trusted(folder):
    assert problems(folder, "twice.pdf", "Bank", "Stranger") == ["Stranger.pem vouches for no signature."]
    assert problems(folder, "report.pdf", "Bank") == ["The PDF is not signed."]


def test_a_further_signer_needs_no_row(folder):
    sign(folder, "twice.pdf", "Stranger", "Auditor", "thrice.pdf")
    assert problems(folder, "thrice.pdf", "Bank", "Validation", "Stranger") == []


def rotate_a_page(source, target):
    writer = PdfWriter(source, incremental=True)
    writer.pages[0].rotate(90)
    writer.write(target)


@pytest.mark.parametrize(
    "change",
    [
        rotate_a_page,
        lambda source, target: PdfWriter(clone_from=source).write(target),
        lambda source, target: target.write_bytes(source.read_bytes() + b"\n"),
        lambda source, target: target.write_bytes(source.read_bytes().replace(b"%PDF-1.7", b"%PDF-1.6")),
    ],
)
def test_a_file_changed_after_signing_is_not_trusted_and_not_signed_again(folder, change):
    change(folder / "once.pdf", folder / "changed.pdf")
    assert problems(folder, "changed.pdf", "Bank") and problems(folder, "changed.pdf")
    with pytest.raises(InputError, match="as it was left"):
        sign(folder, "changed.pdf", "Validation")


def test_a_signature_made_with_an_expired_certificate_is_not_trusted(folder, monkeypatch):
    monkeypatch.setattr(signing, "validity_problem", lambda *_: None)  # as another program might sign
    sign(folder, "report.pdf", "Expired", target="late.pdf")
    assert problems(folder, "late.pdf", "Expired") == ["Expired.pem vouches for no signature."]


def test_a_signature_outlives_its_certificate(folder, monkeypatch):
    class Later(datetime.datetime):
        @classmethod
        def now(cls, tz=None):
            return super().now(tz) + datetime.timedelta(days=400)

    monkeypatch.setattr(datetime, "datetime", Later)
    checked = check_signatures(folder / "once.pdf", [folder / "Bank.pem"])
    assert not checked.differences and "has expired since" in checked.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "once.pdf", "signer": "Stranger", "role": "Compliance officer"}, "already signed"),
        ({"source": "once.pdf", "signer": "Stranger", "role": "Validater"}, "Did you mean 'Validator'"),
        ({"source": "once.pdf", "signer": "Stranger", "passphrase": "wrong"}, "passphrase is wrong"),
        ({"source": "once.pdf", "signer": "Expired"}, "is valid only from"),
        ({"source": "once.pdf", "signer": "Nobody"}, "Cannot read the key"),
        ({"source": "result.json", "signer": "Stranger"}, "not a PDF"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(folder, arguments, message):
    with pytest.raises(InputError, match=message):
        sign(folder, **arguments, target="refused.pdf")
    assert not (folder / "refused.pdf").exists()


@pytest.mark.parametrize("name", ["Bank.p12", "result.json"])
def test_only_a_certificate_can_be_trusted(folder, name):
    with pytest.raises(InputError, match="not a certificate"):
        check_signatures(folder / "once.pdf", [folder / name])


@pytest.mark.skipif(not shutil.which("verapdf"), reason="needs verapdf on PATH")
def test_signed_files_stay_pdf_a(folder):
    sign(folder, "twice.pdf", "Stranger", target="thrice.pdf")
    command = ["verapdf", "--format", "text", "--verbose", folder / "once.pdf", folder / "thrice.pdf"]
    quick_start = os.environ | {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    verdicts = subprocess.run(command, capture_output=True, text=True, env=quick_start).stdout
    assert [(line.split()[0], line.split()[-1]) for line in verdicts.splitlines()] == [("PASS", "3a")] * 2
