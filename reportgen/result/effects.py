"""Stored feature effects."""

from typing import Literal

from reportgen.result.base import Curve, Estimate, Number, Record, Value

Kind = Literal["numeric", "categorical", "date"]


class Distribution(Record):
    """Where the data lies: a histogram, or the levels' sizes. A null is suppressed."""

    edges: list[Value] = []
    """Histogram edges, one more than `rows`. Bins may differ in width. Empty for a categorical feature."""
    levels: list[str] = []
    rows: list[int | None]
    share: list[Number]
    """Of all rows, weighted."""
    view: tuple[Value, Value] | None = None
    """The range to draw, where a few outliers would otherwise crush the axis."""


class IceLines(Record):
    """A sample of rows' curves at `pdp.x`, in random order and tied to no record."""

    lines: list[list[float]]
    anchor: int
    """The index in `pdp.x` at which centered curves are zero."""

    def centered(self) -> list[list[float]]:
        return [[y - line[self.anchor] for y in line] for line in self.lines]


class Derivative(Record):
    """Slopes of the ICE curves between neighboring grid values, per unit of the feature or per day."""

    mean: Curve
    spread: list[Number]
    """The standard deviation of the slopes across rows."""
    lines: list[list[float]]


class SpecialPoint(Record):
    """Missing values, or one declared code, of a numeric feature."""

    label: str
    rows: int | None
    share: Number
    pdp: Estimate
    ale: Estimate


class GroupCurves(Record):
    attribute: str
    group: str
    pdp: Curve
    ale: Curve | None = None
    """From the group's own rows, centered on them; null where it has none."""


class Caveat(Record):
    kind: Literal["pdp_ale_disagree", "opposite_ice", "bin_sensitive", "thin_data"]
    text: str
    start: Value | None = None
    end: Value | None = None


class IceSplit(Record):
    """The one split on another feature that explains most of the difference between ICE curves."""

    feature: str
    explained: float
    labels: tuple[str, str]
    curves: tuple[Curve, Curve]
    """Each side's mean centered ICE."""
    text: str


class ImportanceCurves(Record):
    """The change in loss when the feature is set to each grid value: the mean (PI) and single rows (ICI)."""

    mean: Curve
    lines: list[list[float]]


class Effect(Record):
    feature: str
    label: str
    unit: str | None = None
    kind: Kind
    pdp: Curve
    """Levels are sorted by PDP, unless the spec orders them."""
    ice: IceLines
    centered_pdp: Curve
    derivative: Derivative | None = None
    ale: Curve
    """Centered: it averages zero over the rows."""
    ale_shifted: Curve
    """ALE plus the mean prediction. This is not the average prediction at that value."""
    special: list[SpecialPoint] = []
    by_group: list[GroupCurves] = []
    distribution: Distribution
    pooled_level: str | None = None
    """The name in `x` that stands for all levels not shown."""
    size: float
    """The standard deviation of ALE over the rows."""
    heterogeneity: float
    """The root mean square distance of centered ICE curves from their mean."""
    permutation_importance: Estimate | None = None
    importance_curves: ImportanceCurves | None = None
    reading: str
    """Shape, peak and size, in plain words."""
    caveats: list[Caveat] = []
    split: IceSplit | None = None
    notes: list[str] = []
    """What was pooled or left out of this feature's curves."""


class Surface(Record):
    """`z[i][j]` belongs to `x[i]` of the first feature and `y[j]` of the second."""

    x: list[Value]
    y: list[Value]
    z: list[list[float]]
    has_data: list[list[bool]]
    """For a PDP, one entry per point. For ALE, one per cell: a numeric axis has one cell fewer than edges."""


class Interaction(Record):
    features: tuple[str, str]
    h_squared: Number
    """Friedman's H²: the share of the pair's joint effect that is interaction."""
    strength: float
    """The unnormalized H, in the curves' units."""


class PairEffect(Record):
    features: tuple[str, str]
    labels: tuple[str, str]
    units: tuple[str | None, str | None]
    kinds: tuple[Kind, Kind]
    chosen_by: Literal["spec", "interaction"]
    pdp: Surface
    ale: Surface | None = None
    """The pure interaction. Null when both features are categorical."""
    reading: str
    notes: list[str] = []


class Skipped(Record):
    feature: str
    reason: str


class Overview(Record):
    scale: Literal["output", "logit"]
    """The scale of every curve, surface and size in `effects` and `pairs`."""
    mean_prediction: float
    sample_rows: int
    """Rows behind PDP and ICE."""
    sampling: str
    """Which rows the curves use, in words."""
    explained_share: Number
    """The share of the output's variance that the one-feature ALE curves of all inputs explain together."""
    importance_loss: str | None = None
    """The loss behind permutation importance and importance curves."""
    interactions: list[Interaction] = []
    """Strongest first."""
    skipped: list[Skipped] = []
    not_shown: list[str] = []
    """Model inputs that the spec's `features` leaves out."""
