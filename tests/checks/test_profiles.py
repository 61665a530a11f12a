import pytest

from reportgen import run_audit
from reportgen.audit.coverage import with_coverage
from reportgen.regulations import REGULATIONS
from tests.checks.audits import counted, finding, flags, of_scores, people, row

TABLE = people(600)


def audited(table, attributes=("group",), function=None, **spec):
    """Of the column `score`, unless there is a function."""
    defaults = {
        "model": {"score_column": "score"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": list(attributes),
        "effects": {"interaction_features": 0},
    }
    return run_audit(defaults | spec, model=function, data=table, jobs=1)


def missing(found):
    return [item.answer for item in found.rule.items if item.section is None]


def test_local_law_144_divides_by_the_highest_rate_whatever_its_size():
    table = counted(a=(500, 1000), b=(450, 1000), tiny=(9, 10))
    found = of_scores(table, {"group": {"reference": "b"}}, profile="nyc-ll144")
    assert [group.impact_ratio.value for group in found.groups] == pytest.approx([5 / 9, 0.5, 1])
    assert "Under 2%" in row(found, "tiny").note
    assert finding(found, "outcome_disparity/group/-/b").reference == "a"
    assert len(found.attributes[0].notes) == 2
    assert not flags(found)


def test_local_law_144_crosses_sex_with_race_and_asks_for_the_source():
    table = TABLE.rename(columns={"sex": "Gender", "race": "ethnicity"}).assign(score=TABLE.index % 2)
    attributes = ["age", "ethnicity", "Gender"]
    found = audited(table, attributes, profile="nyc-ll144")
    assert found.attributes[-1].attribute == "Gender × ethnicity"
    assert missing(found) == ["Not given: set `data.source`."]
    assert not missing(audited(table, attributes, profile="nyc-ll144", data={"source": "Our records"}))


def test_us_credit_turns_on_the_comparison_at_62():
    def audit(inputs, **spec):
        model = {"inputs": inputs, "task": "regression"}
        return audited(
            TABLE, ["age"], lambda rows: rows.income - (rows.get("age", 0) >= 62), model=model, **spec
        )

    name = "adverse_trend/age/age/62 and over/protected_range"
    assert name not in flags(audit(["age", "income"]))
    found = audit(["age", "income"], profile="us-credit")
    assert finding(found, name).estimate.value == pytest.approx(1)
    assert found.rule.items[0].section == "direct_use"
    assert audit(["income"], profile="us-credit").rule.items[0].section is None


def test_the_ai_acts_table_claims_accuracy_by_group_only_with_true_outcomes():
    table = counted(a=(50, 100), b=(50, 100)).assign(y=[0, 1] * 100)
    assert len(missing(audited(table, profile="eu-ai-act"))) == 1
    assert not missing(
        audited(
            table,
            model={"score_column": "score", "positive_class": 1},
            data={"target": "y"},
            profile="eu-ai-act",
        )
    )


@pytest.mark.parametrize("profile", REGULATIONS)
def test_each_table_is_dated_and_says_what_it_leaves_out(profile):
    result = audited(counted(a=(50, 100), b=(50, 100)), profile=profile)
    rule = result.rule
    assert (rule.profile, rule.as_of) == (profile, "2026-12-25")
    assert "not legal advice" in rule.basis
    for left_out in (missing(result) + rule.not_covered, result.not_tested):
        assert all(f"`{key}`" in " ".join(left_out) for key in ("controls", "alternatives", "explanations"))


@pytest.fixture(scope="module")
def with_everything():
    table = TABLE.assign(income=TABLE.income - (TABLE.sex == "Female"))
    table = table.assign(y=table.income - table.debt, other=-table.debt)
    return audited(
        table,
        ["sex"],
        lambda rows: rows.income - rows.debt,
        model={"inputs": ["income", "debt"], "task": "regression"},
        data={"target": "y"},
        controls=["debt"],
        alternatives={"max_loss": 0.01, "challengers": {"old": {"score_column": "other"}}},
        explanations={"rows": 40, "background_rows": 40},
    )


@pytest.mark.parametrize("profile", REGULATIONS)
def test_each_table_credits_the_analyses_that_ran(with_everything, profile):
    spec = with_everything.spec.model_copy(update={"profile": profile})
    result = with_coverage(with_everything.model_copy(update={"spec": spec}))
    assert {item.section for item in result.rule.items} >= {"like_for_like", "alternatives", "explanations"}
    assert not any("`controls`" in text for text in result.not_tested + result.rule.not_covered)
