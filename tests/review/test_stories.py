"""Which flag leads a story, and what it blames. The models are formulas, so each part of a gap is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen import Finding, run_audit
from reportgen.result import traits
from reportgen.result.findings import SEVERITIES
from reportgen.review.stories import tell_stories
from tests.checks.audits import counted, of_scores
from tests.render import samples
from tests.render.reading import page_of, words

EMPTY = samples.result(findings=[], stories=[], gaps=[])


def flag(check, attribute, feature=None, group=None, multiple=1.5, **more):
    scored = {"check": check, "attribute": attribute, "feature": feature, "group": group}
    return Finding(**scored, status="flagged", multiple=multiple, summary=f"About {check}.", **more)


def told(*findings):
    return tell_stories(EMPTY.model_copy(update={"findings": list(findings)}))


def applicants(rows=3000):
    """Group b is lower in `debt` and `area` by 1, and higher in `savings` by 1."""
    rng = np.random.default_rng(0)
    b = np.arange(rows) % 2
    noise = {name: np.repeat(rng.normal(size=rows // 2), 2) for name in ("debt", "area", "savings", "luck")}
    shifts = {"debt": -b, "area": -b, "savings": b, "luck": 0}
    return pd.DataFrame(
        {name: noise[name] + shifts[name] for name in noise} | {"group": np.where(b, "b", "a")}
    )


def audited(weights, penalty=0, seed=0, **spec):
    def model(table):
        return sum(weight * table[name] for name, weight in weights.items()) - penalty * (table.group == "b")

    keys = {
        "model": {"task": "regression", "inputs": [*weights, "group"], "output_label": "score"},
        "outcome": {"favorable": "high"},
        "sensitive_attributes": {"group": {"reference": "a"}},
        "effects": {"sample_rows": 1000},
        "pairs": [],
        "seed": seed,
    }
    return run_audit(keys | spec, model, applicants(), jobs=1)


@pytest.fixture(scope="module")
def mixed():
    return audited({"debt": 4, "area": 2, "savings": 3, "luck": 5}, penalty=3)


def test_the_harm_leads_and_causes_follow_by_size_with_the_attribute_among_them(mixed):
    (story,) = mixed.stories
    assert story.headline == "The b group is favored less often"
    assert story.findings[0] == "outcome_disparity/group/-/b"
    assert story.causes == ["debt", "group", "area"]
    assert "debt accounts for 4 of the 6, group itself for 3 and area for 2; the rest of" in story.text


def test_an_input_that_helps_the_group_is_flagged_and_never_blamed(mixed):
    (story,) = mixed.stories
    assert "proxy/group/savings/b" in story.findings
    assert "savings" not in f"{story.headline} {story.text} {story.next_step}"
    assert "savings" not in words(page_of(mixed), "findings")


def test_a_proxy_for_a_group_that_is_not_worse_off_leads_nothing_and_is_still_reported():
    result = audited({"debt": 3, "savings": 4, "luck": 5})
    flags = {one.id for one in result.findings if one.status == "flagged"}
    assert flags == {"proxy/group/debt/b", "proxy/group/savings/b"}
    assert result.stories == []
    page = page_of(result)
    assert "No group was shown to be worse off, but 2 tests were flagged." in words(page, "summary")
    assert all(name in words(page, "flags") for name in flags)


def test_a_proxy_alone_leads_with_the_gap_that_it_makes():
    (story,) = audited({"debt": 1, "luck": 5}, checks={"outcome_disparity": {"min_ratio": 0.5}}).stories
    assert story.headline == "The score is less favorable on average for the b group"
    assert story.text.startswith("The average score is 1 lower for the b group than for the a group: debt")


def test_headlines_severities_and_causes_do_not_depend_on_the_seed(mixed):
    def gist(result):
        return [(story.headline, story.severity, story.causes) for story in result.stories]

    assert gist(audited({"debt": 4, "area": 2, "savings": 3, "luck": 5}, penalty=3, seed=7)) == gist(mixed)


def test_the_severity_is_the_harms_and_not_a_proxys():
    (story,) = told(
        flag("proxy", "race", "zip", "Black", 5), flag("outcome_disparity", "race", None, "Black")
    )
    assert (story.severity, story.findings[0]) == ("medium", "outcome_disparity/race/-/Black")


def test_a_direct_use_that_is_worse_than_the_gap_is_a_matter_of_its_own():
    gap = flag("outcome_disparity", "sex", group="Female")
    assert len(told(gap, flag("direct_effect", "sex", "sex", "Female", 1.1))) == 1
    use, harm = told(gap, flag("direct_effect", "sex", "sex", "Female", 3))
    assert (use.headline, use.severity) == ("Changing only sex changes the result", "high")
    assert harm.severity == "medium"


def test_a_worse_harm_leads_and_the_headline_keeps_the_gap_in_decisions():
    errors = flag("error_disparity", "race", None, "Black", 3, question="false_negative_rate")
    (story,) = told(flag("outcome_disparity", "race", group="Black"), errors)
    assert story.headline == (
        "The Black group is wrongly decided against more often, and is also favored less often"
    )
    assert story.severity == "high"


def test_a_flag_from_a_sample_does_not_lead_one_from_every_row():
    sampled = flag("recourse_disparity", "race", None, "Black", 5)
    (story,) = told(sampled, flag("outcome_disparity", "race", None, "Black"))
    assert story.findings[0].startswith("outcome_disparity")


def test_a_headline_says_which_rows_it_is_about():
    recorded = flag("outcome_disparity", "race", group="Black", table="recorded_decisions", question="r")
    assert told(recorded)[0].headline == "The Black group is favored less often in the recorded decisions"


def test_flags_that_are_noise_make_one_matter():
    noise = [
        flag("direct_effect", "sex", "sex", "Female", is_noise=True, noise_from="sex"),
        flag("erratic_response", "age", "race", "under 25", is_noise=True, noise_from="race"),
    ]
    (story,) = told(*noise)
    assert story.headline == (
        "The model takes race and sex; they add nothing to its accuracy, "
        "and move individual results at random"
    )


def test_a_story_drops_the_threshold_unless_the_flag_is_marginal():
    far, near = (
        told(*of_scores(counted(a=(1000, 2000), b=(favored, 2000))).findings)[0].text
        for favored in (500, 780)
    )
    assert far.endswith("25% of the time, against 50% for the a group: a ratio of 0.50.")
    assert near.endswith("a ratio of 0.78, only just under the threshold of 0.8.")


def test_of_many_groups_the_headline_names_the_worst():
    sizes = {"25 to 39": 2, "under 25": 4, "62 and over": 3}
    (story,) = told(*(flag("outcome_disparity", "age", None, band, size) for band, size in sizes.items()))
    assert story.headline == "The group aged under 25 and 2 other age groups are favored less often"


def test_a_columns_name_is_not_capitalized():
    (story,) = told(flag("subgroup_divergence", "sex", "marital_status", "Female"))
    assert story.headline == "The input marital_status counts differently for the Female group"


def test_one_interaction_seen_from_both_sides_is_one_story():
    mirrored = [
        flag("subgroup_divergence", "age", "sex", "62 and over", 3),
        flag("subgroup_divergence", "sex", "age", "Female"),
    ]
    assert len(told(*mirrored)) == 1
    (story,) = told(*mirrored, flag("direct_effect", "sex", "sex", "Female", 3))
    assert story.headline == "Changing only sex changes the result"


flags = st.builds(
    flag,
    st.sampled_from([*(one.id for one in traits.CHECKS), "my_check"]),
    st.sampled_from(["sex", "race", "sex × race", None]),
    st.sampled_from(["sex", "zip", None]),
    st.sampled_from(["a", "b", "a × b", None]),
    st.floats(1, 5),
)


@given(st.lists(flags, unique_by=lambda one: one.id, max_size=12))
def test_no_flag_is_told_twice_or_lost_and_the_lead_gives_the_severity(found):
    stories, by_id = told(*found, Finding(status="clear", summary="Nothing.")), {one.id: one for one in found}
    ids = [name for story in stories for name in story.findings]
    assert len(ids) == len(set(ids))
    assert all(by_id[name].check == "proxy" for name in by_id.keys() - set(ids))
    assert all(story.severity == by_id[story.findings[0]].severity for story in stories)
    ranks = [SEVERITIES.index(story.severity) for story in stories]
    assert ranks == sorted(ranks)
    assert stories == told(*found[::-1])


def test_a_check_without_a_headline_of_its_own_is_named_by_its_title(monkeypatch):
    monkeypatch.setitem(traits._BY_ID, "waits", traits.Traits("waits", "Longer waits", "", role="harm"))
    (story,) = told(flag("waits", "race", group="Black"))
    assert story.headline == "Longer waits: the Black group"
