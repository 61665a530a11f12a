"""A comparison of two audits as a document."""

from collections import Counter
from dataclasses import dataclass, replace

from reportgen.render.document import Document, Entry
from reportgen.render.figures.changes import ChangeFigures
from reportgen.render.figures.plot import Figure, leveled
from reportgen.render.figures.style import ratio, sentence_case
from reportgen.render.finding_index import STATUSES
from reportgen.result.comparison import Comparison, FeatureChange

_MOST_DRAWN_FEATURES = 15
_MOST_DRAWN_SHIFTS = 6
_MOST_GROUPS_AT_A_GLANCE = 8


@dataclass(frozen=True)
class Fit:
    """How much page one holds. Whatever it leaves out or cuts short is whole on a later page."""

    differences: int
    length: int
    figures: bool = False


_FITS = (Fit(8, 700, figures=True), Fit(8, 700), Fit(4, 500), Fit(2, 400), Fit(1, 240), Fit(0, 110))


@dataclass(frozen=True)
class FeatureView:
    id: str
    change: FeatureChange
    figures: list[Figure]


def comparison_document(comparison: Comparison) -> Document:
    drawer = ChangeFigures(comparison)
    ratios = [drawer.groups(attribute) for attribute in comparison.attributes]
    features = [
        FeatureView(f"feature-{n}", change, drawer.curves(change))
        for n, change in enumerate(_drawn_features(comparison), 1)
    ]
    by_name = {change.feature: change for change in comparison.features}
    shifted = [shift for shift in comparison.shifts if shift.notable and not shift.is_attribute]
    shifts = [drawer.distribution(by_name[shift.column], shift) for shift in shifted[:_MOST_DRAWN_SHIFTS]]
    leveled(shifts)
    figures = (*ratios, *(view.figures for view in features), shifts)
    for number, figure in enumerate((figure for part in figures for figure in part), 1):
        figure.number = number
    contents = _contents(comparison, features)
    return Document(
        template="comparison.html.j2",
        mail_template="comparison/mail",
        title=comparison.new.title,
        subject=f"{comparison.new.title}: what changed",
        created=comparison.created,
        settings=comparison.report,
        logo=comparison.logo,
        contents=contents,
        context={
            "comparison": comparison,
            "measures": drawer.measures,
            "ratio": ratio,
            "tally": Counter(flag.change for flag in comparison.flags),
            "moves": Counter({(move.old, move.new): move.findings for move in comparison.transitions}),
            "statuses": STATUSES,
            "glance": _glance(comparison, ratios),
            "ratio_figures": ratios,
            "features": features,
            "shift_figures": shifts,
        },
        first_page_fits=_FITS,
    )


def _glance(comparison: Comparison, ratios: list[list[Figure]]) -> list[Figure]:
    """For page one: the rates of the attributes whose flags changed most."""
    moved = (flag for flag in comparison.flags if flag.change != "unchanged")
    flags = Counter(finding.attribute for flag in moved if (finding := flag.new or flag.old))
    drawn = [
        (attribute, figures[-1])
        for attribute, figures in zip(comparison.attributes, ratios, strict=True)
        if figures and len(figures[-1].plot.position.names) <= _MOST_GROUPS_AT_A_GLANCE
    ]
    drawn.sort(key=lambda pair: (pair[0].is_intersection, -flags[pair[0].attribute]))
    return leveled([replace(figure, title=f"By {one.label}", number=0) for one, figure in drawn[:2]])


def _drawn_features(comparison: Comparison) -> list[FeatureChange]:
    """Those that changed most, and any with a flag. A table lists the rest."""
    flagged = {finding.feature for flag in comparison.flags for finding in (flag.old, flag.new) if finding}
    ranked = enumerate(comparison.features)
    return [change for rank, change in ranked if rank < _MOST_DRAWN_FEATURES or change.feature in flagged]


def _contents(comparison: Comparison, features: list[FeatureView]) -> list[Entry]:
    sections = (
        ("summary", "Summary", True),
        ("flags", "Flags that are new, changed or gone", True),
        ("setup", "What was compared", True),
        ("groups", "Outcomes by group", comparison.attributes),
        ("performance", "Accuracy", comparison.performance),
        ("curves", "How each feature’s effect changed", features),
        ("shifts", "Shifts in the data", not comparison.same_rows or comparison.shifts),
        ("sign_off", "Conclusion and sign-off", True),
    )
    children = {"curves": [Entry(view.id, sentence_case(view.change.label)) for view in features]}
    shown = [(name, title) for name, title, filled in sections if filled]
    return [Entry(name, title, str(n), children.get(name, ())) for n, (name, title) in enumerate(shown, 1)]
