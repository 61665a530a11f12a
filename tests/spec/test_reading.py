import codecs
import datetime
import hashlib

import pytest

from reportgen.errors import InputError
from reportgen.spec import limits, load_spec

BASE = "model: {score_column: s}\ndata: {path: d.csv}\n"
CLEAN = """\
title: Prêts
model:
  path: m.joblib
  positive_class: default
data:
  path: d.csv
outcome:
  favorable: low
  threshold: 0.001
sensitive_attributes:
  sex: {}
  race: {}
checks:
  proxy: false
report:
  formats: [html]
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text):
        (tmp_path / "a.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_spec("a.yaml")

    return read


@pytest.fixture
def refusal(read):
    def refusal(text):
        with pytest.raises(InputError) as caught:
            read(text)
        return str(caught.value)

    return refusal


FORMS = {
    "byte-order mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "document markers": f"---\n{CLEAN}...\n",
    "keywords in capitals": CLEAN.replace("low", "Low").replace("html", "HTML").replace("false", "Off"),
    "quoted values": CLEAN.replace("0.001", '"0.001"').replace("default", "'default'"),
    "an exponent": CLEAN.replace("0.001", "1e-3"),
    "names without options": CLEAN.replace(" {}", ""),
    "names in a list": CLEAN.replace("sex: {}", "- sex").replace("race: {}", "- race: {}"),
    "one item without brackets": CLEAN.replace("[html]", "html"),
    "a section that is commented out": CLEAN + "effects:\n  # grid_points: 5\n",
    "an alias": CLEAN.replace("sex: {}", "sex: &same {}").replace("race: {}", "race: {<<: *same}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_spec(form, read):
    spec = read(FORMS[form])
    assert spec == read(CLEAN)
    assert (spec.title, spec.outcome.threshold, spec.checks.proxy.enabled) == ("Prêts", 0.001, False)


@pytest.mark.parametrize("label", ["Yes", "NO", "on", "01234", "1:30", "1.10", "1e3", "0x1F", "2026-02-30"])
def test_labels_stay_as_they_were_typed(label, read):
    spec = read(CLEAN.replace("default", label).replace("sex:", f"{label}:"))
    assert (spec.model.positive_class, next(iter(spec.sensitive_attributes))) == (label, label)


def test_values_take_the_type_that_their_key_needs(read):
    spec = read(
        "model: {train: {params: {max_depth: 3, tol: 1e-3, bootstrap: False, ccp: null, loss: '1'}}}\n"
        "data: {target: y}\n"
        "features: {a: {grid: [100,200,2.0e4]}, b: {grid: [01234, '7']}}\n"
        "report: {date: 2026-12-01, color: '#1f4e79'}"
    )
    assert spec.model.train.params == {
        "max_depth": 3,
        "tol": 0.001,
        "bootstrap": False,
        "ccp": None,
        "loss": "1",
    }
    assert [feature.grid for feature in spec.features.values()] == [(100, 200, 20_000.0), ("01234", "7")]
    assert spec.report.date == datetime.date(2026, 12, 1)


def test_paths_are_relative_to_the_file_and_its_bytes_are_hashed(read, tmp_path, monkeypatch):
    spec = read(FORMS["byte-order mark"])
    monkeypatch.chdir(tmp_path.parent)
    assert spec.resolve(spec.data.path) == tmp_path / "d.csv"
    assert spec.origin.sha256 == hashlib.sha256(FORMS["byte-order mark"]).hexdigest()


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("titel: x", 3, "Did you mean 'title'?"),
        ("features:\n  - age:\n      lable: x", 5, "Did you mean 'label'?"),
        ("checks:\n  outcome_disparity:\n    min_rato: 1", 5, "Did you mean 'min_ratio'?"),
        ("outcome: {favorable: hihg}", 3, "Did you mean 'high'?"),
        ("report: {notes: {sumary: x}}", 3, "Did you mean 'summary'?"),
        ("gate:\n  fail_on:\n    - {checks: proxi}", 5, "Did you mean 'proxy'?"),
        ("target: y", 3, "It belongs under `data:`"),
        ("seed: 1\nseed: 2", 4, "'seed' is repeated; it first appears on line 3"),
        ("features:\n  age: {unit: a,\n    unit: b}", 5, "'unit' is repeated; it first appears on line 4"),
        ("features: [age, age]", 3, "'age' is listed more than once"),
        ("title: Audit: Q3", 3, "put it in quotes"),
        ("title: >50K", 3, "put it in quotes"),
        ("title: !important", 3, "put it in quotes"),
        ("title: !!python/name:os.getcwd", 3, "as a tag"),
        ('title: "C:\\Users\\me"', 3, "A Windows path"),
        ('report: {logo: "art\\new.png"}', 3, "Put a Windows path in single quotes"),
        ("title: 'open\nseed: 1", 3, "Close the bracket or quote"),
        ("title: é \a", 3, "control character"),
        ("report:\n\tpaper: a4", 4, "Indent with spaces"),
        ("```", 3, "Remove the ```"),
        ("---\nseed: 1", 3, "one document"),
        ("title: é\nreport:\n  color: #1f4e79", 5, "reads #1f4e79 as a comment"),
        ("title: é\nfeatures: {pay: {grid: [10,500, 20,500]}}", 4, "Write 10500"),
        ("features: {pay: {special: [-9,000]}}", 3, "Write -9000"),
        ("report: {date: 2026-02-30}", 3, "a real date"),
        ("outcome:\n  favorable: low\n  threshold: 8%", 5, "no `%`"),
        ("outcome:\n  favorable: low\n  threshold: nan", 5, "a finite number"),
        ("outcome:\n  favorable:", 4, "if a high output is good for the person"),
        ("outcome: high", 3, "with keys such as favorable, threshold"),
        ("pairs: [age, pay]", 3, "[[a, b]]"),
        ("sensitive_attributes: [sex]", 3, "never guessed"),
        ("intersections:\n  - [sex, race]", 4, "not among the sensitive attributes"),
        ("sensitive_attributes: {age: {bands: [62, 40]}}", 3, "The cuts must rise"),
        ("version: 2\nnew_key: 1", 3, "Upgrade reportgen"),
        ("profile: NYC-LL144\nreport:\n  min_cell: 10", 5, "must show every category's count"),
    ],
)
def test_a_slip_is_placed_at_its_line_with_a_fix(text, line, message, refusal):
    said = refusal(BASE + text)
    assert f"a.yaml, line {line}" in said
    assert message in said


def test_other_profiles_allow_small_counts_to_be_hidden(read):
    assert read(BASE + "profile: us-credit\nreport: {min_cell: 10}").report.min_cell == 10


def test_every_slip_is_reported_at_once(read):
    with pytest.raises(InputError) as caught:
        read("model: {path: m, callable: f}\ndata: {pth: d}\nseed: x\neffects: {scale: logt, ale_bins: 0}")
    assert [problem.where.removeprefix("a.yaml, ") for problem in caught.value.problems] == [
        "line 1 (model)",
        "line 2 (data.pth)",
        "line 4 (effects.ale_bins)",
        "line 4 (effects.scale)",
        "line 3 (seed)",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# nothing yet", "The spec is empty"),
        ("age,sex\n34,Male", "not a mapping"),
        ("title: x", "`model` is required"),
        (CLEAN.encode("cp1252"), "line 1: This is not UTF-8"),
        (CLEAN.encode("utf-16"), "Save the spec as UTF-8"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_spec(content, message, refusal):
    assert message in refusal(content)


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(InputError, match="reportgen init"):
        load_spec(tmp_path / "absent.yaml")


def doubling(step):
    """Eighteen short lines, each nine times the one before."""
    return "x0: &x0 {a: 1}\n" + "".join(
        f"x{n}: &x{n} {step % ', '.join([f'*x{n - 1}'] * 9)}\n" for n in range(1, 18)
    )


OVERSIZED = {
    "bytes": ("#" * limits.MAX_SPEC_BYTES, "limit of 1,000,000 bytes"),
    "nesting": ("title: " + "[" * 400_000, "limit of 20 levels"),
    "a little nesting": ("title: " + "[" * 21 + "]" * 21, "limit of 20 levels"),
    "aliases": (doubling("[%s]"), "limit of 100,000 values"),
    "merges": (doubling("{<<: [%s]}"), "limit of 100,000 values"),
    "aliases of a long text": (
        f"title: &t {'x' * 500_000}\nfeatures: [{'*t, ' * 50_000}]",
        "limit of 1,000,000",
    ),
    "an alias of itself": ("features: &a [*a]", "refers to itself"),
    "a merge of itself": ("report: &a {<<: *a}", "refers to itself"),
    "grid points": ("effects: {grid_points: 501}", "limit of 500"),
    "a grid": (f"features: {{a: {{grid: {list(range(501))}}}}}", "limit of 500"),
    "bands": (f"sensitive_attributes: {{a: {{bands: {list(range(100))}}}}}", "limit of 99"),
}


@pytest.mark.parametrize("what", OVERSIZED)
def test_a_spec_past_a_limit_is_refused(what, refusal):
    text, message = OVERSIZED[what]
    assert message in refusal(BASE + text)
