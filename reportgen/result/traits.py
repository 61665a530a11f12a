"""The registry of built-in checks: what the rest of the product needs to know about each.

A check's code is the `run` function of `reportgen/checks/<id>.py`, and its settings are `spec.checks.<id>`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reportgen.spec import Spec


@dataclass(frozen=True)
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
    headline: str = ""
    """A story's headline, with the blanks that `review.stories` fills. Default: the title and the groups."""
    headline_without_attribute: str = ""
    is_asked_for: Callable[[Spec], bool] = lambda spec: True
    """If not, the audit neither runs the check nor lists it."""

    @property
    def is_custom(self) -> bool:
        return self.id not in _BY_ID


CHECKS = (
    Traits(
        "adverse_trend",
        "Adverse trend",
        "Do outcomes worsen along a numeric attribute such as age, or against what is expected of an input?",
        headline="the model marks people down by {attribute}{region}",
        headline_without_attribute="{features} move{s} the result in the opposite direction to that expected",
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
        role="curve",
        about_an_input=True,
    ),
    Traits(
        "erratic_response",
        "Erratic response",
        "Does the result zigzag for some people in a group?",
        headline="the result zigzags with {features} for some people in {groups}",
        role="curve",
        about_an_input=True,
    ),
    Traits(
        "direct_effect",
        "Direct use",
        "Does changing only a sensitive attribute change the result?",
        headline="changing only {attribute} changes the result",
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
        "Does an input stand in for a sensitive attribute?",
        headline="{features} stand{s} in for {attribute}",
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
        role="harm",
        section="like_for_like",
        rests_on="decisions",
        is_asked_for=lambda spec: bool(spec.controls),
    ),
    Traits(
        "other_outcome_disparity",
        "Unequal meaning",
        "Does the same result stand for a different need or merit in one group?",
        headline="{groups} must show more than others for the same result",
        role="harm",
        section="like_for_like",
        directional=True,
        is_asked_for=lambda spec: bool(spec.data.other_outcomes),
    ),
    Traits(
        "error_disparity",
        "Unequal errors",
        "Is the model wrong more often against a group?",
        headline="the model’s errors fall more heavily on {groups}",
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
        headline="a favorable decision is harder to reach for {groups}",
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
