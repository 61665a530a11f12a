"""Labels change what levels are called, and nothing else."""

import re

import numpy as np
import pandas as pd
import pytest

from reportgen import Finding
from reportgen.errors import InputError
from reportgen.review.compare import compare_results
from tests.audits import audit, effect_of, numbers_in
from tests.render.reading import all_figures, page_of, words

SEXES = {"sx_f": "Women", "sx_m": "Men", "sx_x": "Not in the data"}
PLANS = {"pl_a": "Basic", "pl_b": "Plus", "pl_c": "Gold"}


def table(rows=900):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": random.choice(["sx_f", "sx_m"], rows),
            "plan": random.choice(list(PLANS), rows),
            "hours": random.integers(10, 18, rows),
            "area": random.choice(["north", "south"], rows),
        }
    )


def pay(rows):
    return rows["hours"] * np.where(rows["sex"] == "sx_m", 3.0, 1.0) - 9 * (rows["plan"] == "pl_c")


def women_counted(evidence, options):
    women = (evidence.groups("sex") == "sx_f").sum()
    return [Finding(status="clear", attribute="sex", group="sx_f", summary=f"{women} rows.")]


def audited(sexes=None, plans=None):
    plan = {"level_labels": plans, "order": list(PLANS), "expect_output": "increasing"}
    return audit(
        pay,
        table(),
        outcome={"favorable": "high", "threshold": 14},
        features={"sex": {}, "plan": plan, "hours": {}},
        sensitive_attributes={"sex": {"reference": "sx_m", "level_labels": sexes}, "area": {}},
        intersections=[["sex", "area"]],
        custom_checks=[f"{__name__}:women_counted"],
        dispositions=[
            {"finding": "outcome_disparity/sex/-/sx_f", "decision": "accepted", "by": "A", "reason": "B"}
        ],
    )


@pytest.fixture(scope="module")
def plain():
    return audited()


@pytest.fixture(scope="module")
def labeled():
    return audited(SEXES, PLANS)


def test_ids_dispositions_and_numbers_stay_as_they_were(plain, labeled):
    assert [(f.id, f.status, f.disposition) for f in labeled.findings] == [
        (f.id, f.status, f.disposition) for f in plain.findings
    ]
    assert any(finding.disposition for finding in labeled.findings)
    for part in ("findings", "groups", "gaps", "effects"):
        leaves = (numbers_in(one.model_dump(include={part})).values() for one in (plain, labeled))
        was, now = ([leaf for leaf in values if not isinstance(leaf, str)] for values in leaves)
        assert now == was


def test_every_table_figure_and_sentence_uses_the_labels(labeled):
    assert set(effect_of(labeled, "plan").pdp.x) == set(PLANS.values())
    assert "Women × north" in {row.group for row in labeled.groups}
    page = page_of(labeled)
    page = page[: page.index('id="resolved-spec"')]
    text = words(re.sub(r"<code>.*?</code>", "", page)) + repr(
        [figure.plot for figure in all_figures(labeled)]
    )
    assert not re.findall(r".{30}(?:sx|pl)_\w", text)


def test_a_custom_check_sees_the_datas_values_and_its_finding_gets_the_label(labeled):
    (own,) = (finding for finding in labeled.findings if finding.check == "women_counted")
    assert (own.group, own.summary) == ("Women", f"{(table()['sex'] == 'sx_f').sum()} rows.")


def test_audits_with_and_without_labels_compare_as_the_same(plain, labeled):
    for old, new in ((plain, labeled), (labeled, plain)):
        across, alike = compare_results(old, new), compare_results(new, new)
        assert across.differences == alike.differences
        assert across.headline == alike.headline
        assert [one.model_dump() for one in across.shifts] == [one.model_dump() for one in alike.shifts]
        assert [[g.group for g in one.groups] for one in across.attributes] == [
            [g.group for g in one.groups] for one in alike.attributes
        ]


@pytest.mark.parametrize(
    ("sexes", "message"),
    [({"sx_f": "sx_m"}, "both be called 'sx_m'"), ({"sx_ff": "Women"}, "none of the labeled levels.*sx_f")],
)
def test_labels_that_merge_levels_or_match_none_are_refused(sexes, message):
    with pytest.raises(InputError, match=message):
        audited(sexes)


def test_a_segment_is_told_by_its_label_and_keeps_the_datas_value_in_ids():
    result = audit(
        pay,
        table(),
        data={"segment": "plan"},
        outcome={"favorable": "high", "thresholds": {"pl_a": 14, "pl_b": 14, "pl_c": 6}},
        features={"plan": {"level_labels": PLANS}},
        sensitive_attributes={"sex": {"reference": "sx_m", "level_labels": SEXES}},
        report={"min_cell": 3},
    )
    assert [(one.segment, one.n) for one in result.segments] == [
        (PLANS[plan], rows) for plan, rows in table().plan.value_counts().sort_index().items()
    ]
    (gold,) = (one for one in result.findings if (one.segment, one.group) == ("Gold", "Women"))
    assert gold.id == "outcome_disparity/sex/-/sx_f/segment=pl_c"
    assert gold.summary.startswith("Where plan is Gold")
    assert "6 or more for Gold" in result.decision.text
