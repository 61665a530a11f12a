"""Each field of a stored result is edited in turn."""

import json
import re
from pathlib import Path

import pytest

from reportgen import load_result, run_audit
from reportgen.archive import verifying
from reportgen.result.audit import AuditResult
from reportgen.review.dispositions import with_dispositions
from reportgen.review.gate import gate_outcome
from reportgen.review.verify import EXEMPT, compare_with_rerun
from reportgen.review.verify.settings import with_stored_defaults
from reportgen.review.verify.verdict import Verdict
from reportgen.spec import Spec, load_spec
from tests.review.edits import edits, fields_of, filled

OLD = Path(__file__).parent / "archive-0.1.0"
DOCUMENTED = {
    "DataRecord.name",
    *(f"Provenance.{name}" for name in ("created", "command", "spec_name", "sweep")),
    *(f"Provenance.{name}" for name in ("reportgen_version", "python_version", "libraries")),
}


@pytest.fixture(scope="module")
def spec():
    return load_spec(OLD / "audit.yaml")


@pytest.fixture(scope="module")
def old():
    return load_result(OLD / "report.pdf")


@pytest.fixture(scope="module")
def fresh(spec, old):
    return run_audit(with_stored_defaults(spec, old))


def verdict(stored, fresh, spec):
    return Verdict(compare_with_rerun(stored, fresh, spec))


def test_every_edit_is_noticed_but_for_the_exempt_fields(spec):
    whole = with_dispositions(filled(run_audit(spec), keep={"spec", "blind_spot"}))
    whole = whole.model_copy(update={"gate": gate_outcome(whole)})
    assert not verdict(whole, whole, whole.spec).failed
    noticed = [(field, verdict(edited, whole, whole.spec).failed) for field, edited in edits(whole)]
    assert {field for field, _ in noticed} >= fields_of(AuditResult) - fields_of(Spec)
    # A record is edited in its first field, which for these two is exempt.
    holders = {"AuditResult.provenance", "AuditResult.data"}
    assert {field for field, failed in noticed if not failed} - holders == EXEMPT
    assert EXEMPT == DOCUMENTED


def test_an_archive_of_the_first_release_verifies_and_names_what_was_not_compared(monkeypatch, fresh):
    monkeypatch.setattr(verifying, "run_audit", lambda *_, **__: fresh)
    found = verifying.verify(OLD / "report.pdf", OLD / "audit.yaml")
    then, now = (one.provenance.libraries for one in (load_result(OLD / "report.pdf"), fresh))
    if all(then[name] == now[name] for name in ("numpy", "scikit-learn")):
        assert not found.failed, "\n".join(found.lines())
    # Other libraries tie other scores, and grow other trees for the AUC of a group.
    differences = [str(one) for part in found.criteria if part.decisive for one in part.differences]
    assert [one for one in differences if ".calibration." not in one and ".group_auc." not in one] == []
    assert "pages" in found.partial and "reportgen 0.1.0" in " ".join(found.lines())


def first_flag(stored):
    return next(one for one in stored["findings"] if one["status"] == "flagged" and one["disposition"])


def shift_an_auc(stored):
    stored["groups"][0]["auc"]["value"] += 0.002


def misquote(stored):
    flag = first_flag(stored)
    flag["summary"] = re.sub(r"\d+", "987", flag["summary"], count=1)


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: first_flag(stored)["disposition"].update(decision="disputed"),
        lambda stored: first_flag(stored).update(group="Another"),
        lambda stored: first_flag(stored).update(status="clear", severity=None),
        lambda stored: first_flag(stored).pop("disposition"),
        lambda stored: stored["findings"].remove(first_flag(stored)),
        lambda stored: stored["gate"].update(passed=True),
        lambda stored: stored["stories"].pop(),
        lambda stored: stored["decision"].update(favorable="low"),
        lambda stored: stored.pop("groups"),
        shift_an_auc,
        misquote,
    ],
)
def test_an_edit_of_an_older_result_is_not_taken_for_wording(old, fresh, spec, change):
    stored = json.loads(old.to_json())
    change(stored)
    assert verdict(AuditResult.model_validate_json(json.dumps(stored)), fresh, spec).failed


def test_an_older_result_is_run_with_its_own_sample_size_unless_the_spec_states_one(old, spec):
    effects = old.spec.effects.model_copy(update={"sample_rows": 123, "grid_points": 9})
    stored = old.model_copy(update={"spec": old.spec.model_copy(update={"effects": effects})})
    used = with_stored_defaults(spec, stored).effects
    assert (used.sample_rows, used.grid_points) == (123, 6)
