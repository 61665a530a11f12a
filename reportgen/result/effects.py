"""Stored feature effects."""

from typing import Literal

from reportgen.result.base import Curve, Estimate, Number, Record, Value
from reportgen.result.disclosure import Open, Sizes

Kind = Literal["numeric", "categorical", "date"]


class Distribution(Record):
    """Where the data lies: a histogram, or the levels' sizes. A null is suppressed."""

    edges: Open[list[Value]] = []
    """Histogram edges, one more than `rows`. Bins may differ in width. Empty for a categorical feature."""
    levels: Open[list[str]] = []
    rows: Open[list[int | None]]
    share: Open[list[Number]]
    """Of all rows, weighted."""
    view: Open[tuple[Value, Value] | None] = None
    """The range to draw, where a few outliers would otherwise crush the axis."""


class IceLines(Record):
    """A sample of rows' curves at `pdp.x`, in random order and tied to no record."""

    lines: Open[list[list[float]]]
    anchor: Open[int]
    """The index in `pdp.x` at which centered curves are zero."""

    def centered(self) -> list[list[float]]:
        return [[y - line[self.anchor] for y in line] for line in self.lines]


class Derivative(Record):
    """Slopes of the ICE curves between neighboring grid values, per unit of the feature or per day."""

    mean: Open[Curve]
    spread: Open[list[Number]]
    """The standard deviation of the slopes across rows."""
    lines: Open[list[list[float]]]


class SpecialPoint(Record):
    """Missing values, or one declared code, of a numeric feature."""

    label: Open[str]
    rows: Open[int | None]
    share: Open[Number]
    pdp: Open[Estimate]
    ale: Open[Estimate]


class GroupCurves(Record):
    attribute: Open[str]
    group: Open[str]
    pdp: Sizes[Curve]
    ale: Sizes[Curve | None] = None
    """From the group's own rows, centered on them; null where it has none."""
    pdp_regression: Sizes[Curve | None] = None
    """For a probable group. `pdp` and `ale` then weight each row by its probability."""


class Caveat(Record):
    kind: Open[Literal["pdp_ale_disagree", "opposite_ice", "bin_sensitive", "thin_data"]]
    text: Open[str]
    start: Open[Value | None] = None
    end: Open[Value | None] = None


class IceSplit(Record):
    """The one split on another feature that explains most of the difference between ICE curves."""

    feature: Open[str]
    explained: Open[float]
    labels: Open[tuple[str, str]]
    curves: Open[tuple[Curve, Curve]]
    """Each side's mean centered ICE."""
    text: Open[str]


class ImportanceCurves(Record):
    """The change in loss when the feature is set to each grid value: the mean (PI) and single rows (ICI)."""

    mean: Open[Curve]
    lines: Open[list[list[float]]]


class Effect(Record):
    feature: Open[str]
    label: Open[str]
    unit: Open[str | None] = None
    kind: Open[Kind]
    pdp: Open[Curve]
    """Levels are sorted by PDP, unless the spec orders them."""
    ice: IceLines
    centered_pdp: Open[Curve]
    derivative: Derivative | None = None
    ale: Open[Curve]
    """Centered: it averages zero over the rows."""
    ale_shifted: Open[Curve]
    """ALE plus the mean prediction. This is not the average prediction at that value."""
    special: list[SpecialPoint] = []
    by_group: list[GroupCurves] = []
    distribution: Distribution
    pooled_level: Open[str | None] = None
    """The name in `x` that stands for all levels not shown."""
    size: Open[float]
    """The standard deviation of ALE over the rows."""
    heterogeneity: Open[float]
    """The root mean square distance of centered ICE curves from their mean."""
    permutation_importance: Open[Estimate | None] = None
    importance_curves: ImportanceCurves | None = None
    reading: Open[str]
    """Shape, peak and size, in plain words."""
    caveats: list[Caveat] = []
    split: IceSplit | None = None
    notes: Open[list[str]] = []
    """What was pooled or left out of this feature's curves."""


class Surface(Record):
    """`z[i][j]` belongs to `x[i]` of the first feature and `y[j]` of the second."""

    x: Open[list[Value]]
    y: Open[list[Value]]
    z: Open[list[list[float]]]
    has_data: Open[list[list[bool]]]
    """For a PDP, one entry per point. For ALE, one per cell: a numeric axis has one cell fewer than edges."""


class Interaction(Record):
    features: Open[tuple[str, str]]
    h_squared: Open[Number]
    """Friedman's H²: the share of the pair's joint effect that is interaction."""
    strength: Open[float]
    """The unnormalized H, in the curves' units."""


class PairEffect(Record):
    features: Open[tuple[str, str]]
    labels: Open[tuple[str, str]]
    units: Open[tuple[str | None, str | None]]
    kinds: Open[tuple[Kind, Kind]]
    chosen_by: Open[Literal["spec", "interaction"]]
    pdp: Surface
    ale: Surface | None = None
    """The pure interaction. Null when both features are categorical."""
    reading: Open[str]
    notes: Open[list[str]] = []


class Skipped(Record):
    feature: Open[str]
    reason: Open[str]


class Overview(Record):
    scale: Open[Literal["output", "logit"]]
    """The scale of every curve, surface and size in `effects` and `pairs`."""
    mean_prediction: Open[float]
    sample_rows: Open[int]
    """Rows behind PDP and ICE."""
    sampling: Open[str]
    """Which rows the curves use, in words."""
    explained_share: Open[Number]
    """The share of the output's variance that the one-feature ALE curves of all inputs explain together."""
    importance_loss: Open[str | None] = None
    """The loss behind permutation importance and importance curves."""
    interactions: list[Interaction] = []
    """Strongest first."""
    skipped: list[Skipped] = []
    not_shown: Open[list[str]] = []
    """Model inputs that the spec's `features` leaves out."""
