import datetime
import json

import pytest

from reportgen import run_audit, write_report
from reportgen.review import dispositions
from tests.audits import command
from tests.loans import GAP, MODEL, applicants, lender


@pytest.fixture
def folder(tmp_path):
    write_report(run_audit(lender(tmp_path)), tmp_path, ["json"])
    return tmp_path


def verify(capsys, folder, *more):
    ended = command(capsys, "verify", folder / "result.json", "--spec", folder / "audit.yaml", *more)
    different = [line.split(":")[0] for line in ended.out.splitlines() if line.endswith("DIFFERENT")]
    return ended.status, different, ended.out


def edit_result(folder, change):
    stored = json.loads((folder / "result.json").read_bytes())
    change(stored)
    (folder / "result.json").write_text(json.dumps(stored))


def test_an_untouched_audit_verifies_even_from_a_renamed_copy_of_the_data(folder, capsys):
    assert verify(capsys, folder)[:2] == (0, [])
    assert verify(capsys, folder, "--data", (folder / "loans.csv").rename(folder / "copy.csv"))[:2] == (0, [])


def test_one_changed_row_is_told(folder, capsys):
    rows = applicants()
    rows.loc[17, "income"] += 1
    rows.to_csv(folder / "loans.csv", index=False)
    assert verify(capsys, folder)[:2] == (1, ["data", "numbers"])


def test_a_changed_model_is_told_even_if_its_numbers_are_the_same(folder, capsys):
    (folder / "scoring.py").write_text(MODEL + "# reviewed\n")
    assert verify(capsys, folder)[:2] == (1, ["model"])


def test_a_changed_spec_names_the_key(folder, capsys):
    with (folder / "audit.yaml").open("a") as spec:
        spec.write("# a comment\n")
    status, different, text = verify(capsys, folder)
    assert (status, different) == (1, ["spec"]) and "its settings have not" in text
    lender(folder, outcome={"favorable": "high", "threshold": 0.6})
    status, different, text = verify(capsys, folder)
    assert (status, different) == (
        1,
        ["spec", "numbers"],
    ) and "outcome.threshold: stored 0.5, now 0.6" in text


def test_other_library_versions_are_told_and_do_not_fail(folder, capsys):
    edit_result(folder, lambda stored: stored["provenance"]["libraries"].update(pandas="1.0"))
    status, different, text = verify(capsys, folder)
    assert (status, different) == (0, ["libraries"]) and "pandas: stored 1.0" in text


@pytest.mark.parametrize(("factor", "status"), [(1 + 1e-8, 0), (1 + 1e-4, 1)])
def test_numbers_are_held_to_the_tolerance(folder, capsys, factor, status):
    def scale(stored):
        stored["groups"][0]["selection_rate"]["value"] *= factor

    edit_result(folder, scale)
    found, _, text = verify(capsys, folder)
    assert found == status and ("groups[sex, F].selection_rate.value" in text) == bool(status)


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        (lambda found, flag: flag.update(status="clear", severity=None), "numbers"),
        (lambda found, flag: found.remove(flag), "numbers"),
        (lambda found, flag: flag.update(summary="All is well."), "wording"),
    ],
)
def test_an_edited_finding_does_not_verify(folder, capsys, change, aspect):
    edit_result(folder, lambda s: change(s["findings"], next(f for f in s["findings"] if f["id"] == GAP)))
    status, different, text = verify(capsys, folder)
    assert (status, different) == (1, [aspect]) and GAP in text


def test_an_archive_still_verifies_after_its_acceptance_has_expired(tmp_path, capsys, monkeypatch):
    accepted = {
        "finding": "*",
        "decision": "accepted",
        "by": "Risk",
        "reason": "Known.",
        "expires": "2020-06-30",
    }
    spec = lender(tmp_path, dispositions=[accepted], gate={"fail_on": "flagged"})
    with monkeypatch.context() as past:
        past.setattr(dispositions, "_today", lambda: datetime.date(2020, 1, 1))
        past.setenv("SOURCE_DATE_EPOCH", "1577836800")
        archived = run_audit(spec)
    assert archived.gate.passed
    write_report(archived, tmp_path, ["json"])
    status, _, text = verify(capsys, tmp_path)
    assert status == 0 and "has expired since" in text
