from hypothesis import given
from hypothesis import strategies as st

from reportgen import Finding
from reportgen.result import traits
from reportgen.result.findings import SEVERITIES
from reportgen.review.stories import tell_stories
from reportgen.spec.checks import ChecksSpec
from reportgen.spec.loading import as_spec
from tests.checks.audits import counted, of_scores

SPEC = as_spec({"features": {"zip": {"label": "ZIP code"}}}, ["model", "data"])


def flag(check, attribute, feature=None, group=None, multiple=1.5):
    scored = {"check": check, "attribute": attribute, "feature": feature, "group": group}
    return Finding(**scored, status="flagged", multiple=multiple, summary=f"About {check}.", next_step=check)


def test_a_cause_leads_the_story_of_its_results():
    found = [
        flag("outcome_disparity", "sex × race", group="Female × Black", multiple=3),
        flag("error_disparity", "race", group="Black"),
        flag("outcome_disparity", "race", group="Black", multiple=2.5),
        flag("proxy", "race", "zip", "Black"),
    ]
    (story,) = tell_stories(found, SPEC)
    assert story.headline == "ZIP code stands in for race, and the Black group is favored less often"
    assert story.text == "About proxy. About outcome_disparity."
    assert (story.severity, story.findings[0], story.next_step) == ("high", "proxy/race/zip/Black", "proxy")


def test_a_story_drops_the_threshold_unless_the_flag_is_marginal():
    far, near = (
        tell_stories(of_scores(counted(a=(1000, 2000), b=(favored, 2000))).findings, SPEC)[0].text
        for favored in (500, 780)
    )
    assert far.endswith("25% of the time, against 50% for the a group: a ratio of 0.50.")
    assert near.endswith("a ratio of 0.78, only just under the threshold of 0.8.")


def test_many_groups_are_counted_in_the_headline():
    found = [flag("outcome_disparity", "age", group=band) for band in ("under 25", "25 to 39", "62 and over")]
    assert tell_stories(found, SPEC)[0].headline == "3 age groups are favored less often"


def test_a_columns_name_is_not_capitalized():
    (story,) = tell_stories([flag("proxy", "sex", "marital_status", "Female")], SPEC)
    assert story.headline == "The input marital_status stands in for sex"


def test_errors_join_the_headline_only_when_they_fall_on_the_same_group():
    outcome = flag("outcome_disparity", "race", group="Black")
    same, other = (
        tell_stories([flag("error_disparity", "race", group=group, multiple=5), outcome], SPEC)[0].headline
        for group in ("Black", "Asian")
    )
    assert other == "The Black group is favored less often"
    assert same == f"{other}, and the model’s errors fall more heavily on it"


def test_one_interaction_seen_from_both_sides_is_one_story():
    mirrored = [
        flag("subgroup_divergence", "age", "sex", "62 and over", 3),
        flag("subgroup_divergence", "sex", "age", "Female"),
    ]
    assert len(tell_stories(mirrored, SPEC)) == 1
    (story,) = tell_stories([*mirrored, flag("direct_effect", "sex", "sex", "Female")], SPEC)
    assert story.headline == "Changing only sex changes the result"


flags = st.builds(
    flag,
    st.sampled_from([*ChecksSpec.model_fields, "my_check"]),
    st.sampled_from(["sex", "race", "sex × race", None]),
    st.sampled_from(["sex", "zip", None]),
    st.sampled_from(["a", "b", "a × b", None]),
    st.floats(1, 5),
)


@given(st.lists(flags, unique_by=lambda one: one.id, max_size=12))
def test_every_flag_is_told_once_and_the_most_serious_first(found):
    stories = tell_stories([*found, Finding(status="clear", summary="Nothing.")], SPEC)
    assert sorted(name for story in stories for name in story.findings) == sorted(one.id for one in found)
    ranks = [SEVERITIES.index(story.severity) for story in stories]
    assert ranks == sorted(ranks)
    assert stories == tell_stories(found[::-1], SPEC)


def test_a_check_without_a_headline_of_its_own_is_named_by_its_title(monkeypatch):
    monkeypatch.setitem(traits._BY_ID, "waits", traits.Traits("waits", "Longer waits", "", role="harm"))
    (story,) = tell_stories([flag("waits", "race", group="Black")], SPEC)
    assert story.headline == "Longer waits: the Black group"
