"""The spec's `checks` and `custom_checks` sections."""

from typing import Annotated, Any

from pydantic import Field, model_validator

from reportgen.spec.fields import FreeForm, PathText, Positive, Section, Share, Text


class CheckSettings(Section):
    enabled: bool = True
    """`false` switches the check off, and the report says so. `name: false` is short for this."""
    source: Text | None = None
    """The policy or rule that the threshold comes from."""

    @model_validator(mode="before")
    @classmethod
    def _switch_alone(cls, value: Any) -> Any:
        return {"enabled": value} if isinstance(value, bool | str) else value


class AdverseTrendSettings(CheckSettings):
    threshold: Positive | None = None
    """A sustained fall, in the output's units. Default: 0.2 SD."""
    sharp_threshold: Positive | None = None
    """A sharp fall, in the output's units. Default: 0.4 SD."""


class SubgroupDivergenceSettings(CheckSettings):
    threshold: Positive | None = None
    """The mean gap between two groups' curves, in the output's units. Default: 0.1 SD."""


class ErraticResponseSettings(CheckSettings):
    threshold: Share = 0.05
    """How much larger a group's share of zigzagging rows may be than the reference's."""
    min_reversal: Positive | None = None
    """How far past the reference's 95th percentile a curve must double back. Default: 0.4 SD."""


class DirectEffectSettings(CheckSettings):
    threshold: Positive | None = None
    """The mean absolute change, in the output's units. Default: 0.1 SD."""


class ProxySettings(CheckSettings):
    threshold: Positive | None = None
    """The part of the gap that a feature carries, in the output's units. Default: 0.1 SD."""
    min_auc: Annotated[float, Field(ge=0.5, lt=1)] = 0.65
    """How well the feature must predict the group."""


class OutcomeDisparitySettings(CheckSettings):
    min_ratio: Annotated[float, Field(gt=0, le=1)] = 0.8
    """The lowest acceptable ratio of a group's favorable rate to the reference's."""
    max_unfavorable_ratio: Annotated[float, Field(gt=1)] | None = None
    """The highest acceptable ratio of a group's unfavorable rate to the reference's. Tested if given."""
    max_smd: Positive | None = None
    """How many standard deviations worse a group's mean output may be. Tested if given."""


class ControlledDisparitySettings(CheckSettings):
    threshold: Positive | None = None
    """The gap in favorable rates that may remain (default 0.02), or in the output if it decides nothing."""
    output_threshold: Positive | None = None
    """The gap in the output that may remain, in its units. Default: 0.1 SD."""


class OtherOutcomeDisparitySettings(CheckSettings):
    max_smd: Positive = 0.1
    """The gap at equal output, in standard deviations of the other outcome."""


class ErrorDisparitySettings(CheckSettings):
    threshold: Positive | None = None
    """A gap in error rates (default 0.05) or, for regression, in the output's units (default 0.2 SD)."""


class RecourseDisparitySettings(CheckSettings):
    threshold: Share = 0.1
    """How much smaller a group's share with a way to a favorable decision may be than the reference's."""
    cost_threshold: Positive = 0.25
    """How much longer its way may be on average, in standard deviations of the inputs that change."""


class ChecksSpec(Section):
    adverse_trend: AdverseTrendSettings = AdverseTrendSettings()
    """Outcomes that worsen along a numeric attribute, or against `expect_output`."""
    subgroup_divergence: SubgroupDivergenceSettings = SubgroupDivergenceSettings()
    """A feature that acts differently for one group."""
    erratic_response: ErraticResponseSettings = ErraticResponseSettings()
    """Curves that zigzag for some people in a group."""
    direct_effect: DirectEffectSettings = DirectEffectSettings()
    """An output that changes when only the attribute does."""
    proxy: ProxySettings = ProxySettings()
    """A feature that stands in for the attribute."""
    outcome_disparity: OutcomeDisparitySettings = OutcomeDisparitySettings()
    """A group that gets the favorable decision less often."""
    controlled_disparity: ControlledDisparitySettings = ControlledDisparitySettings()
    """A gap that remains between people who are alike in the controls. Runs with `controls`."""
    other_outcome_disparity: OtherOutcomeDisparitySettings = OtherOutcomeDisparitySettings()
    """A group that differs in another outcome at equal output. Runs with `data.other_outcomes`."""
    error_disparity: ErrorDisparitySettings = ErrorDisparitySettings()
    """A group against which the model is wrong more often."""
    recourse_disparity: RecourseDisparitySettings = RecourseDisparitySettings()
    """A group with fewer or longer ways to a favorable decision. Runs with `explanations.changeable`."""


class CustomCheckSpec(Section):
    callable: PathText
    """`file.py:name` or `package.module:name`: takes the evidence and `options`, returns findings."""
    title: Text | None = None
    """The check's name in the report."""
    options: FreeForm = Field(default_factory=dict)
    """Passed to the check as its second argument."""

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, value: Any) -> Any:
        return {"callable": value} if isinstance(value, str) else value
