"""The spec's sections that say what to examine, and how closely."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from reportgen.spec.fields import (
    Choice,
    Point,
    RowCount,
    RowCountOrAuto,
    Section,
    Several,
    Text,
    require_distinct,
)
from reportgen.spec.limits import MAX_GRID_POINTS, MAX_GROUPS, MAX_JOBS, MAX_PROBABILITIES

Estimator = Literal["both", "regression", "weighted"]
Points = Annotated[
    tuple[Point, ...], Field(min_length=2, max_length=MAX_GRID_POINTS), AfterValidator(require_distinct)
]


def _one_column_each(columns: dict[str, str]) -> dict[str, str]:
    require_distinct(list(columns.values()))
    return columns


def _rising(cuts: tuple[float, ...]) -> tuple[float, ...]:
    if any(upper <= lower for lower, upper in pairwise(cuts)):
        raise ValueError("The cuts must rise. List each once, from lowest to highest.")
    return cuts


class OutcomeSpec(Section):
    favorable: Choice[Literal["high", "low"]]
    """Whether a high or a low output is good for the person. Never guessed."""
    threshold: float | None = None
    """An output at or above this is a positive decision. Default: the model's own, else the median."""
    thresholds: dict[Text, float] = Field(default_factory=dict)
    """A threshold for each value of `data.segment`, in place of `threshold`."""


class FeatureSpec(Section):
    label: Text | None = None
    """The feature's name in the report."""
    level_labels: dict[Text, Text] | None = None
    """Names in the report for its levels or special codes, as in `{A11: overdrawn}`."""
    unit: Text | None = None
    """Its unit."""
    kind: Choice[Literal["numeric", "categorical", "date"]] | None = None
    """Default: from the column's type."""
    expect_output: Choice[Literal["increasing", "decreasing"]] | None = None
    """How the output should move as the feature rises. `adverse_trend` flags moves the other way."""
    grid: Points | None = None
    """The values at which PDP and ICE are computed."""
    ale_edges: Points | None = None
    """The edges of the ALE bins."""
    order: Annotated[tuple[Text, ...], AfterValidator(require_distinct)] | None = None
    """The order of a categorical feature's levels. Default: by similarity."""
    special: Several[float] = ()
    """Codes such as -999 that are not quantities. Each gets a point of its own."""
    anchor: Point | None = None
    """The value at which centered ICE curves meet. Default: `effects.anchor`."""


class AttributeSpec(Section):
    label: Text | None = None
    """The attribute's name in the report."""
    level_labels: dict[Text, Text] | None = None
    """Names in the report for its groups, as in `{F: Female}`. Ids and other keys keep the data's values."""
    reference: Text | None = None
    """The group that others are compared with. Default: the highest-rate one with 30 rows and 2% of all."""
    unknown: Several[Text] = ()
    """Values that mean the group is not known."""
    bands: Annotated[Several[float], Field(max_length=MAX_GROUPS - 1), AfterValidator(_rising)] | None = None
    """Cuts of a numeric attribute: `[40, 62]` is under 40, 40 to 61, and 62 and over."""
    order: Annotated[tuple[Text, ...], AfterValidator(require_distinct)] | None = None
    """The order of its groups, lowest first. Default: bands such as `25-34` by number, else by name."""
    protected: Choice[Literal["high", "low", "both"]] = "high"
    """Which end of a numeric attribute `adverse_trend` watches."""
    protected_from: float | None = None
    """Also compare the range from this value up with the most favored range below it."""
    probabilities: Annotated[
        dict[Text, Text], Field(max_length=MAX_PROBABILITIES), AfterValidator(_one_column_each)
    ] = Field(default_factory=dict)
    """For groups that are not recorded: each group's column of probabilities, as in `{Black: p_black}`."""
    estimator: Choice[Estimator] = "both"
    """With `probabilities`, which estimate decides a finding. With `both`, the two must agree."""


class EffectsSpec(Section):
    grid_points: Annotated[int, Field(ge=2, le=MAX_GRID_POINTS)] = 30
    """Values per numeric feature for PDP and ICE."""
    ale_bins: Annotated[int, Field(ge=1, le=MAX_GRID_POINTS)] = 20
    """ALE bins per numeric feature."""
    sample_rows: RowCountOrAuto = "auto"
    """Rows behind curves. `auto` is `all` up to 40,000 rows times features; past that, ICE takes 2,000."""
    scale: Choice[Literal["probability", "logit"]] = "probability"
    """The scale of a classifier's curves. Checks always use the output's own units."""
    anchor: Choice[Literal["min", "median", "max"]] = "min"
    """Where centered ICE curves meet. Categorical features use their most common level."""
    pair_rows: RowCount = 300
    """Rows behind each two-feature PDP, or `all`."""
    pair_bins: Annotated[int, Field(ge=2, le=50)] = 8
    """Bins per feature for second-order ALE."""
    auto_pairs: Annotated[int, Field(ge=0, le=20)] = 2
    """How many of the strongest interactions to plot when the spec has no `pairs`."""
    interaction_features: Annotated[int, Field(ge=0, le=30)] = 5
    """Friedman's H covers every pair among this many features, those whose ICE curves differ most."""
    interaction_rows: RowCount = 150
    """Rows behind Friedman's H, or `all`. The cost grows with their square."""
    importance_curves: bool = False
    """Add partial importance and individual conditional importance curves. Needs a target."""


class ExecutionSpec(Section):
    jobs: Annotated[int, Field(ge=1, le=MAX_JOBS)] | None = None
    """Cores to use. Default: all, up to 8."""
    fast_paths: bool = True
    """`false` forces the plain sweep, which only ever calls the model's own predict."""
    dask: Text | None = None
    """`local`, or the address of a Dask scheduler."""
