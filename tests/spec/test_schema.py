import runpy

import jsonschema
import pytest
import yaml

from reportgen.spec.loading import as_spec
from reportgen.spec.schema import spec_schema

VALIDATOR = jsonschema.Draft202012Validator(spec_schema())
BASE = "model: {score_column: s}\ndata: {path: d.csv, target: y}\noutcome: {favorable: low}"


def document(text):
    return yaml.safe_load(BASE) | yaml.safe_load(text)


def test_the_schema_is_valid():
    VALIDATOR.check_schema(spec_schema())


@pytest.mark.parametrize(
    "text",
    [
        "checks: {proxy: false, outcome_disparity: {min_ratio: 0.9}}",
        "features: [age, {income: {unit: USD, special: -999}}]",
        "features: {age: , zip: {kind: categorical}}",
        "sensitive_attributes: sex",
        "sensitive_attributes: {age: {bands: 40, unknown: Declined}}",
        "gate: {fail_on: flagged}",
        "gate: {fail_on: [flagged, {status: inconclusive, checks: proxy}]}",
        "custom_checks: mine.py:check",
        "model: {train: linear, positive_class: 1, inputs: age}",
        "report: {formats: html}",
        "effects: {sample_rows: all}",
        "effects:",
    ],
)
def test_short_forms_pass_the_schema_as_they_do_the_spec(text):
    as_spec(document(text))
    VALIDATOR.validate(document(text))


@pytest.mark.parametrize(
    "text",
    [
        "modle: {}",
        "checks: {proxy: maybe}",
        "gate: {fail_on: bad}",
        "features: [{a: {unt: m}}]",
        "outcome: {}",
    ],
)
def test_slips_fail_the_schema(text):
    assert not VALIDATOR.is_valid(document(text))


def test_the_examples_pass_the_schema(examples):
    for file in examples.glob("*.yaml"):
        VALIDATOR.validate(yaml.load(file.read_bytes(), DatesAsText))


class DatesAsText(yaml.SafeLoader):
    """As an editor reads YAML."""


DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_scalar)


def test_the_reference_page_is_in_step_with_the_spec(examples):
    script = runpy.run_path(str(examples.parent / "docs" / "update_spec.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["updated_page"](), (
        "run python docs/update_spec.py"
    )
