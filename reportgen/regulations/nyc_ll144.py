"""New York City's Local Law 144, on automated hiring tools."""

import re

from reportgen.regulations.regulation import AS_OF, NOT_ADVICE, Regulation, item
from reportgen.result.groups import RuleTable
from reportgen.spec import Spec


def _with_defaults(spec: Spec, numeric_ages: list[str]) -> Spec:
    """Crosses sex with race: found by their names or, if there are just two attributes, those two."""
    pairs = _sex_by_race(spec)
    if not pairs and len(spec.sensitive_attributes) == 2:
        pairs = [tuple(spec.sensitive_attributes)]
    return spec if spec.intersections else spec.model_copy(update={"intersections": tuple(pairs)})


def _sex_by_race(spec: Spec) -> list[tuple[str, ...]]:
    """The intersections that the rule asks for. Race and ethnicity may be one column or two."""
    sexes, races = _named(spec, "sex(?!ual)|gender"), _named(spec, "race|racial|ethnic|hispanic")
    return [(sex, race) for sex in sexes[:1] for race in races if race != sex]


def _named(spec: Spec, pattern: str) -> list[str]:
    texts = {name: f"{name} {spec.label_of(name)}".casefold() for name in spec.sensitive_attributes}
    return [name for name, text in texts.items() if re.search(pattern, text)]


def _crosses_sex_with_race(spec: Spec) -> bool:
    """Each pair is an intersection of its own, or all their attributes make one together."""
    wanted, crossed = list(map(set, _sex_by_race(spec))), list(map(set, spec.intersections))
    return bool(wanted) and (all(pair in crossed for pair in wanted) or set.union(*wanted) in crossed)


def _table(spec: Spec, ran: set[str]) -> RuleTable:
    return RuleTable(
        profile="nyc-ll144",
        name="New York City Local Law 144",
        as_of=AS_OF,
        basis=f"Based on the rules of 2023; later amendments were not checked. {NOT_ADVICE}",
        items=[
            item(
                "Each category’s selection rate, or its scoring rate (the share above the whole sample’s "
                "median), divided by the highest category’s",
                "outcomes",
                "Rates and impact ratios, always divided by the highest rate.",
                spec.sensitive_attributes,
            ),
            item(
                "Separate tables for sex, for race and ethnicity, and for their intersections",
                "outcomes",
                "One table for each attribute and each intersection.",
                _crosses_sex_with_race(spec),
                "the spec needs attributes named or labeled sex and race under `sensitive_attributes`, and "
                "the pair under `intersections`.",
            ),
            item(
                "The number of people whose category is unknown",
                "outcomes",
                "With each table.",
                spec.sensitive_attributes,
            ),
            item(
                "For a category under 2% that is left out of the ratios: its count, its rate and the "
                "justification",
                "outcomes",
                "No category is left out.",
                spec.sensitive_attributes,
            ),
            item("The date of the audit", "summary", "On the first page."),
            item(
                "The source of the data",
                "scope",
                spec.data.source or "",
                spec.data.source,
                "set `data.source`.",
            ),
        ],
        not_covered=[
            "The rule has no pass mark. Flags here use the threshold stated with each finding.",
            "The rule does not allow imputed demographics. Probabilities are refused, but the report cannot "
            "tell how the categories were collected.",
            "Any duty under the law other than calculating these tables.",
        ],
    )


REGULATION = Regulation(
    _table,
    _with_defaults,
    divides_by_highest="It has the highest rate, which Local Law 144 divides by.",
    small_share_note="Under 2% of the data: the rule allows leaving its ratio out, but it is given.",
    ratio_decimals=3,
)
