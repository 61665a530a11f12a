import re
import textwrap

import pytest

import reportgen
from reportgen.errors import InputError
from reportgen.review.stories import tell_stories
from reportgen.spec.loading import as_spec
from tests.checks.audits import counted, finding, flags, of_model, of_scores, people
from tests.conftest import ROOT
from tests.render import samples

TABLE = people(300)


@pytest.fixture
def written(tmp_path):
    def write(body, name="mine", arguments="evidence, options"):
        path = tmp_path / "own_checks.py"
        header = f"from reportgen import Finding\n\ndef {name}({arguments}):\n"
        path.write_text(header + textwrap.indent(textwrap.dedent(body), "    "))
        return f"{path}:{name}"

    return write


def audit(*checks):
    def model(rows):
        return 2 * rows.income - 3 * (rows.sex == "Female")

    return of_model(model, TABLE, ["income", "sex"], ["sex"], "outcome_disparity", custom_checks=list(checks))


def test_findings_take_the_checks_name_and_get_a_story(written):
    body = """
        '''Is it mine?'''
        yield Finding(status="flagged", attribute="sex", group=options["group"], multiple=2, summary="It is.")
    """
    found = audit({"callable": written(body), "title": "My policy", "options": {"group": "Male"}})
    assert finding(found, "mine/sex/-/Male").severity == "high"
    assert (found.checks[-1].title, found.checks[-1].asks, found.checks[-1].state) == (
        "My policy",
        "Is it mine?",
        "ran",
    )
    spec = as_spec({"custom_checks": [{"callable": "file.py:mine", "title": "My policy"}]}, ["model", "data"])
    stories = tell_stories(samples.result().model_copy(update={"findings": found.findings, "spec": spec}))
    assert ("My policy", "It is.") in [(story.headline, story.text) for story in stories]


def test_the_evidence_is_the_audits_own(written):
    body = """
        import numpy as np
        data, curves = evidence.data, evidence.ice("income")
        women = evidence.groups("sex") == "Female"
        assert (evidence.features, evidence.attributes) == (("income", "sex"), ("sex",))
        assert (evidence.reference("sex"), evidence.favorable, evidence.target) == ("Male", "high", None)
        assert women.equals(data.sex == "Female") and (evidence.weights == 1).all()
        assert np.allclose(evidence.scores, 2 * data.income - 3 * women)
        assert np.isclose(evidence.output_sd, evidence.scores.std(ddof=0))
        assert evidence.favored.equals(evidence.scores > evidence.scores.median())
        assert np.allclose(evidence.predict(data.assign(sex="Male")), 2 * data.income)
        assert np.allclose(curves.add(3 * women, axis=0), 2 * curves.columns.to_numpy())
        assert np.allclose(evidence.ale("income"), 2 * (data.income - data.income.mean()))
        return [Finding(status="clear", summary="All agree.")]
    """
    assert finding(audit(written(body)), "mine/-/-/-").summary == "All agree."


def test_a_check_cannot_change_the_audit(written):
    body = """
        for copy in (evidence.scores, evidence.weights, evidence.ice("income"), evidence.data):
            copy.iloc[:] = copy.iloc[::-1].to_numpy()
        return []
    """
    found, untouched = audit(written(body)), audit()
    assert found.checks[-1].state == "ran"
    assert (found.groups, found.gaps) == (untouched.groups, untouched.gaps)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return None", "returned NoneType"),
        ("return 'fine'", "returned str"),
        ("return {'status': 'clear'}", "returned dict"),
        ("return [{'status': 'clear'}]", "returned dict"),
        ("return [Finding(status='fine', summary='')]", "status"),
        ("return [Finding(status='clear', summary='Twice.')] * 2", "two findings have the id"),
        ("yield Finding(status='clear', summary='So far.'); raise KeyError('x')", "KeyError"),
        ("return evidence.ice('incme')", "income"),
        ("return evidence.groups('race')", "not a sensitive attribute"),
    ],
)
def test_a_check_that_fails_is_an_error_and_the_rest_stands(written, body, words):
    found = audit(written(body))
    (failure,) = [one for one in found.findings if one.check == "mine"]
    assert failure.status == found.checks[-1].state == "error"
    assert words in failure.summary
    assert "\n" not in failure.summary
    assert flags(found) == ["outcome_disparity/sex/-/Female"]


def test_a_check_that_needs_the_model_is_not_applicable_to_recorded_scores(written):
    found = of_scores(counted(a=(5, 10)), custom_checks=[written("evidence.predict(evidence.data)")])
    assert found.checks[-1].state == "not_applicable"


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [("proxy", "evidence, options", "already a check"), ("mine", "", "two arguments")],
)
def test_a_function_that_cannot_be_a_check_is_refused(written, name, arguments, words):
    with pytest.raises(InputError, match=words):
        audit(written("return []", name, arguments))


def test_the_example_in_the_docs_runs_and_renders(tmp_path):
    page = (ROOT / "docs" / "custom-checks.md").read_text(encoding="utf-8")
    code, keys = (re.search(rf"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("python", "yaml"))
    (tmp_path / "policy.py").write_text(code, encoding="utf-8")
    counted(a=(90, 100), b=(10, 100)).to_csv(tmp_path / "scores.csv", index=False)
    (tmp_path / "audit.yaml").write_text(
        "model: {score_column: score}\ndata: {path: scores.csv}\nsensitive_attributes: [group]\n"
        f"outcome: {{favorable: high, threshold: 0.5}}\n{keys}"
    )
    result = reportgen.run_audit(tmp_path / "audit.yaml")
    assert [finding(result, f"approval_floor/group/-/{name}").status for name in "ab"] == ["clear", "flagged"]
    reportgen.write_report(result, tmp_path / "out", formats=["html"])
    html = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert finding(result, "approval_floor/group/-/b").summary in html
