"""Files as each released format stored them. Every later version must open and render them whole."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from reportgen import load_result, load_spec, run_audit, write_report
from tests.audits import command, numbers_in

FROZEN = Path(__file__).parent / "frozen"
PUBLISHED = json.loads((Path(__file__).parents[2] / "docs/result-1.schema.json").read_bytes())
STORED = json.loads((FROZEN / "result-1.json").read_bytes())


def test_a_format_1_result_opens_with_nothing_lost():
    reopened = numbers_in(json.loads(load_result(FROZEN / "result-1.json").to_json()))
    assert numbers_in(STORED).items() <= reopened.items()


def test_a_format_1_result_renders_and_compares(tmp_path, capsys):
    write_report(load_result(FROZEN / "result-1.json"), tmp_path, ["html"], jobs=1)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(story["headline"] in page for story in STORED["stories"]) and STORED["stories"]
    compared = command(
        capsys, "compare", FROZEN / "result-1.json", tmp_path, "-o", tmp_path, "--formats", "json"
    )
    assert compared.status == 0


def test_a_version_1_spec_keeps_its_meaning():
    written = yaml.safe_load((FROZEN / "spec-1.yaml").read_bytes())
    loaded = load_spec(FROZEN / "spec-1.yaml").model_dump(mode="json")
    assert numbers_in(json.loads(json.dumps(written, default=str))).items() <= numbers_in(loaded).items()


def test_a_version_1_spec_still_gives_its_stored_rates_and_curves():
    result = run_audit(FROZEN / "spec-1.yaml")
    assert {finding.id for finding in result.findings} >= {finding["id"] for finding in STORED["findings"]}
    for row, stored in zip(result.groups, STORED["groups"], strict=True):
        assert row.selection_rate.value == pytest.approx(stored["selection_rate"]["value"])
    for effect, stored in zip(result.effects, STORED["effects"], strict=True):
        assert effect.pdp.y == pytest.approx(stored["pdp"]["y"])


def fields_of(schema):
    """Releases of pydantic spell the same schema in different ways."""
    records = schema["$defs"] | {"": schema}
    return {name: (list(one.get("properties", [])), one.get("required")) for name, one in records.items()}


def test_the_published_schema_is_current_and_describes_the_frozen_result(capsys):
    assert fields_of(json.loads(command(capsys, "schema", "result").out)) == fields_of(PUBLISHED)
    jsonschema.validate(STORED, PUBLISHED)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(STORED | {"findings": [{"status": "fine", "summary": ""}]}, PUBLISHED)
