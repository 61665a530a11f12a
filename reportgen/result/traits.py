"""The registry of built-in checks: what the rest of the product needs to know about each.

A check's code is the `run` function of `reportgen/checks/<id>.py`, and its settings are `spec.checks.<id>`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from reportgen.spec import Spec


@dataclass(frozen=True, eq=False)
class Traits:
    id: str
    title: str
    asks: str
    role: Literal["cause", "harm", "curve", "custom"] = "custom"
    """What its flags are in a story: a cause of a gap, the harm itself, or the shape of a curve."""
    section: str = "findings"
    """The report's section that shows its figures."""
    rests_on: Literal["sizes", "decisions", "errors"] = "sizes"
    """Which of a group's counts its numbers come from."""
    about_an_input: bool = False
    covers_intersections: bool = False
    takes_probabilities: bool = False
    """Whether it can compare groups that are known only as probabilities. If not, it never sees them."""
    directional: bool = False
    """Whether it looks the other way when `outcome.favorable` changes."""
    about_direct_use: bool = False
    """Whether it has nothing to find in a model that takes no sensitive attribute."""
    explains_curves: bool = False
    """Whether flags about the same attribute's curves join its story."""
    is_part_of_a_gap: bool = False
    """Whether its estimate is one input's part of a group's gap, which may help the group or harm it."""
    compares_like_for_like: bool = False
    rests_on_a_sample: bool = False
    """Whether another seed can change its flags, even in a small table."""
    headline: str = ""
    """A story's headline, with the blanks that `review.stories` fills. Default: the title and the groups."""
    headline_without_attribute: str = ""
    headlines_by_question: Mapping[str, str] = field(default_factory=dict)
    also: str = ""
    """Ends the headline of another harm to the same group."""
    request: str = ""
    """Follows "Ask the model’s owner" as a story's next step. Default: the causes of the gap decide."""
    people: Mapping[str | None, str] = field(default_factory=dict)
    """What `people_affected` counts, by question, or under None for any. Default: all whom it is about."""
    is_asked_for: Callable[[Spec], bool] = lambda spec: True
    """If not, the audit neither runs the check nor lists it."""

    @property
    def is_custom(self) -> bool:
        return self.id not in _BY_ID

    def headline_for(self, question: str | None) -> str:
        return self.headlines_by_question.get(question or "", self.headline)

    def people_for(self, question: str | None) -> str:
        return self.people.get(question) or self.people.get(None) or "The finding is about {}"


ERROR_RATES = ("false_positive_rate", "false_negative_rate")

CHECKS = (
    Traits(
        "adverse_trend",
        "Adverse trend",
        "Do outcomes worsen along a numeric attribute such as age, or against what is expected of an input?",
        headline="the model marks people down by {attribute}",
        headline_without_attribute="{features} move{s} the result in the opposite direction to that expected",
        request="which rule allows marking people down by {attribute}, or for a model that does not",
        people={"protected_range": "That range holds {}", None: "The change reaches {}"},
        role="cause",
        about_an_input=True,
        directional=True,
        about_direct_use=True,
        takes_probabilities=True,
    ),
    Traits(
        "subgroup_divergence",
        "Different effect by group",
        "Does an input act differently for one group?",
        headline="{features} count{s} differently for {groups}",
        request="to justify treating {features} differently by {attribute}, or to correct it",
        people={None: "The group has {}"},
        role="curve",
        about_an_input=True,
    ),
    Traits(
        "erratic_response",
        "Erratic response",
        "Does the result zigzag for some people in a group?",
        headline="the result zigzags with {features} for some people in {groups}",
        request="for a model that responds steadily to {features}",
        people={None: "It zigzags for about {}"},
        role="curve",
        about_an_input=True,
    ),
    Traits(
        "direct_effect",
        "Direct use",
        "Does changing only a sensitive attribute change the result?",
        headline="changing only {attribute} changes the result",
        request="which rule allows the use of {attribute}, or for a model without it",
        people={None: "The output changes for about {}"},
        explains_curves=True,
        role="cause",
        section="direct_use",
        about_an_input=True,
        about_direct_use=True,
        takes_probabilities=True,
    ),
    Traits(
        "proxy",
        "Proxies",
        "Does an input reveal a group, and account for part of its gap?",
        headline="the {output} is less favorable on average for {groups}",
        people={None: "The group has {}"},
        is_part_of_a_gap=True,
        role="cause",
        section="proxies",
        about_an_input=True,
        takes_probabilities=True,
    ),
    Traits(
        "outcome_disparity",
        "Unequal outcomes",
        "Does a group get the favorable decision less often?",
        headline="{groups} {are} favored less often",
        headlines_by_question={
            "unfavorable_ratio": "{groups} {are} decided against more often",
            "smd": "{groups} {are} scored less favorably on average",
            "within_segments": "{groups} {are} favored less often within segments",
        },
        also="and is also favored less often",
        people={"smd": "The group has {}", None: "At the reference’s rate, another {} would be favored"},
        role="harm",
        section="outcomes",
        rests_on="decisions",
        covers_intersections=True,
        takes_probabilities=True,
    ),
    Traits(
        "controlled_disparity",
        "Like for like",
        "Does a gap remain between people who are alike in the controls?",
        headline="{groups} {are} worse off even like for like",
        request="what explains the gap that remains like for like, and for a review of matched files",
        people={None: "Without that gap, another {} would be favored"},
        compares_like_for_like=True,
        role="harm",
        section="like_for_like",
        rests_on="decisions",
        takes_probabilities=True,
        is_asked_for=lambda spec: bool(spec.controls),
    ),
    Traits(
        "other_outcome_disparity",
        "Unequal meaning",
        "Does the same result stand for a different need or merit in one group?",
        headline="{groups} must show more than others for the same result",
        request="whether the model predicts the right outcome, since its output misjudges this group",
        role="harm",
        section="like_for_like",
        directional=True,
        takes_probabilities=True,
        is_asked_for=lambda spec: bool(spec.data.other_outcomes),
    ),
    Traits(
        "error_disparity",
        "Unequal errors",
        "Is the model wrong more often against a group?",
        headline="{groups} {are} judged less accurately",
        headlines_by_question=dict.fromkeys(ERROR_RATES, "{groups} {are} wrongly decided against more often"),
        request="why the model misjudges this group more often, and for a plan to correct that",
        people=dict.fromkeys(
            ERROR_RATES,
            "That is a wrong decision for {} more than at the reference’s rate",
        )
        | {None: "The true outcome is known for {} of the group"},
        role="harm",
        section="accuracy",
        rests_on="errors",
        covers_intersections=True,
        takes_probabilities=True,
    ),
    Traits(
        "recourse_disparity",
        "Unequal recourse",
        "Does a group less often have a way to a favorable decision, or a longer one?",
        headline="{groups} {are} further from a favorable decision",
        request="which inputs hold this group back that people cannot change, and why they are needed",
        people={
            "share_with_a_way": "At the reference’s rate, there would be a way for another {}",
            None: "There is a way for about {} of the group",
        },
        rests_on_a_sample=True,
        role="harm",
        section="explanations",
        rests_on="decisions",
        directional=True,
        is_asked_for=lambda spec: bool(spec.explanations and spec.explanations.changeable),
    ),
)
_BY_ID = {traits.id: traits for traits in CHECKS}


def traits_of(check: str) -> Traits:
    """A custom check has the default traits."""
    return _BY_ID.get(check) or Traits(check, check, "")
