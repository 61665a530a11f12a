"""Whatever the spec says, an audit ends in a result or in a clear error."""

from contextlib import suppress

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from reportgen.errors import InputError
from reportgen.spec import Spec, load_spec
from reportgen.spec.loading import as_spec
from reportgen.spec.messages import sections_in
from tests.data.tables import assert_result_or_clear_error
from tests.intake.applicants import applicants

SPEC = {
    "model": {"callable": "scoring.py:predict", "positive_class": "approved"},
    "data": {"path": "d.csv", "target": "status"},
    "outcome": {"favorable": "high", "threshold": 0.5},
    "features": {"age": {}, "city": {}},
    "sensitive_attributes": {"age": {}, "city": {}},
    "effects": {"grid_points": 4, "interaction_features": 0, "auto_pairs": 0},
    "checks": {"proxy": False},
    "execution": {"jobs": 1},
}
COLUMNS = ["age", "city", "sex", "my inc", "plan", "status"]
WORDS = ["", "Zug", "denied", "low", "all", "date", "numeric", "categorical", "logit", "score", "regression"]
WORDS += ["increasing", "linear", "nyc-ll144", "us-credit", "2026-01-31", ".", ",", "a\0b", "~x/y", "x" * 300]
SCALARS = st.sampled_from([*COLUMNS, *WORDS, None, True, False, -1, 0, 1, 2, 3, 40, 0.5, 1e-300, 1e300])
VALUES = SCALARS | st.lists(SCALARS | st.lists(st.sampled_from(COLUMNS), min_size=2, max_size=2), max_size=3)


def places(section, above=()):
    for name, field in section.model_fields.items():
        keys = (*above, name)
        yield keys
        for inner in sections_in(field.annotation):
            by_column = keys in (("features",), ("sensitive_attributes",))
            for column in [("age",), ("city",)] if by_column else [()]:
                yield from places(inner, keys + column)


# `execution` can name a scheduler's address, which a test must not call.
PLACES = st.sampled_from([keys for keys in places(Spec) if keys[0] != "execution"])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specs")
    applicants(80).to_csv(folder / "d.csv", index=False)
    (folder / "scoring.py").write_text(
        "def predict(frame): return frame['age'].astype(float).clip(0, 99) / 100"
    )
    return folder / "audit.yaml"


def changed(section, keys, value):
    section = section if isinstance(section, dict) else {}
    return section | {keys[0]: changed(section.get(keys[0]), keys[1:], value)} if keys else value


@settings(max_examples=15, phases=[Phase.generate])  # shrinking would take minutes of audits
@given(st.lists(st.tuples(PLACES, st.lists(VALUES, min_size=8, max_size=8)), min_size=1, max_size=3))
def test_any_value_under_any_key(file, changes):
    spec = SPEC
    for keys, values in changes:
        for value in values:  # the first that the key's type takes, so that most specs get as far as the data
            with suppress(InputError):
                as_spec(candidate := changed(spec, keys, value))
                spec = candidate
                break
    file.write_text(yaml.safe_dump(spec))
    assert_result_or_clear_error(file)


TEXT = yaml.safe_dump(SPEC, default_flow_style=None)
MARKS = st.sampled_from([*":-,#&*!|>[]{}'\"%@`?\t\n\r\\ ", "<<: ", "&a ", "*a", "---\n", "!!set ", "\x85"])


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, len(TEXT)), st.integers(0, 3), MARKS | st.text(max_size=2)), max_size=4)
)
def test_any_slip_of_the_hand(file, slips):
    text = TEXT
    for start, erased, typed in slips:
        text = text[:start] + typed + text[start + erased :]
    file.write_bytes(text.encode())
    try:
        spec = load_spec(file)
    except InputError as error:
        assert all(problem.cause and problem.where.startswith(str(file)) for problem in error.problems)
    else:
        assert Spec.model_validate_json(spec.model_dump_json()) == spec
