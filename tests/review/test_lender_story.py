"""docs/walkthrough.md, step by step."""

import json
import shutil

import pytest
import yaml

from reportgen import load_result
from tests.audits import command, write_spec
from tests.review.certificates import PASSPHRASE, identity

PROXY, GAP = "proxy/race/zip/Black", "outcome_disparity/race/-/Black"


@pytest.mark.slow
def test_from_a_failed_gate_to_a_signed_archive(examples, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = tmp_path / "data/simulated_lender.csv"
    data.parent.mkdir()
    shutil.copy(examples / "data/simulated_lender.csv", data)
    spec = yaml.safe_load((examples / "simulated_lender.yaml").read_text(encoding="utf-8"))
    del spec["alternatives"], spec["refit"]  # test_examples.py runs the search
    spec |= {"execution": {"jobs": 1}, "pairs": [], "effects": {"interaction_features": 0}}

    def run(name, formats="json"):
        ended = command(
            capsys, "run", write_spec(tmp_path / "audit.yaml", spec), "-o", name, "--formats", formats
        )
        return ended.status, load_result(name).gate

    spec["gate"] = {"fail_on": [{"status": "flagged", "checks": ["proxy", "adverse_trend"]}]}
    status, gate = run("before")
    assert status == 1 and {PROXY, "adverse_trend/age/age/-"} <= set(gate.failing)

    reason = "Kept until the age rule is retired."
    spec["dispositions"] = [
        {"finding": "adverse_trend/age/*", "decision": "accepted", "by": "Model Risk", "reason": reason}
    ]
    status, gate = run("before")
    assert (status, gate.failing) == (1, [PROXY])

    spec["model"]["inputs"].remove("zip")
    del spec["features"]["zip"]
    status, gate = run("after", "pdf")
    assert status == 0 and gate.passed and gate.accepted

    assert command(capsys, "compare", "before", "after/report.pdf", "--formats", "json").status == 0
    changes = json.loads((tmp_path / "comparison/comparison.json").read_bytes())
    assert {flag["id"]: flag["change"] for flag in changes["flags"]}[GAP] in ("cleared", "lapsed")
    (black,) = [row for one in changes["attributes"] for row in one["groups"] if row["group"] == "Black"]
    assert black["old"]["impact_ratio"]["value"] < 0.8 < black["new"]["impact_ratio"]["value"]
    (accuracy,) = [one for one in changes["performance"] if one["new"]["name"] == "accuracy"]
    assert -0.1 < accuracy["change"] < 0

    identity(tmp_path, "Trial")
    monkeypatch.setenv("REPORTGEN_KEY_PASSPHRASE", PASSPHRASE)
    signed = command(capsys, "sign", "after/report.pdf", "--key", "Trial.p12", "--as", "Compliance officer")
    assert signed.status == 0
    ended = command(capsys, "verify", "after/report.pdf", "--spec", "audit.yaml", "--trust", "Trial.pem")
    assert ended.status == 0 and "signatures: trusted" in ended.out and "pages:      same\n" in ended.out
