"""Tables that others have published, rebuilt from their counts."""

import pandas as pd
import pytest

from tests.checks.audits import finding, flags, of_scores, row

# Angwin, Larson, Mattu and Kirchner, ProPublica 2016: TN, FP, FN, TP, and the two printed rates.
COMPAS = {
    "African-American": ((990, 805, 532, 1369), "44.85", "27.99"),
    "Caucasian": ((1139, 349, 461, 505), "23.45", "47.72"),
}
# The worked example in the rules for Local Law 144: applicants, selected and the printed ratio.
LAW_144 = {
    "Hispanic or Latino": ((205, 90, "0.841"), (190, 82, "0.827")),
    "White": ((412, 215, "1.000"), (385, 197, "0.981")),
    "Black or African American": ((226, 95, "0.806"), (164, 75, "0.876")),
    "Native Hawaiian or Pacific Islander": ((87, 37, "0.815"), (32, 15, "0.898")),
    "Asian": ((321, 167, "0.997"), (295, 135, "0.877")),
    "Native American or Alaska Native": ((24, 11, "0.878"), (17, 7, "0.789")),
    "Two or more races": ((115, 52, "0.866"), (98, 44, "0.860")),
}


def compas_from_counts(request):
    kinds = ((4, "No"), (5, "No"), (4, "Yes"), (5, "Yes"))
    rows = [
        (race, *kind)
        for race, (counts, *_) in COMPAS.items()
        for kind, count in zip(kinds, counts, strict=True)
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["race", "score", "two_year_recid"])


def compas_from_file(request):
    path = request.getfixturevalue("shared_data") / "compas_scores.csv"
    return pd.read_csv(path).rename(columns={"decile_score": "score"})


@pytest.mark.parametrize("source", [compas_from_counts, compas_from_file])
def test_propublicas_compas_table(source, request):
    found = of_scores(
        source(request),
        {"race": {"reference": "Caucasian"}},
        {"output": "score", "positive_class": "Yes"},
        data={"target": "two_year_recid"},
        outcome={"favorable": "low", "threshold": 5},
    )
    for race, (counts, false_positives, false_negatives) in COMPAS.items():
        group = row(found, race)
        assert tuple(group.confusion.model_dump().values()) == counts
        assert f"{100 * group.false_positive_rate.value:.2f}" == false_positives
        assert f"{100 * group.false_negative_rate.value:.2f}" == false_negatives
    flag = finding(found, "error_disparity/race/-/African-American/false_positive_rate")
    assert flag.severity == "high"
    assert "44.8% in the African-American group and 23.5% in the Caucasian group: 21.4 points" in flag.summary
    assert flag.people_affected == round(805 - 1795 * 349 / 1488)


@pytest.fixture(scope="module")
def law_144():
    rows = [
        (sex, race, int(person < selected))
        for race, cells in LAW_144.items()
        for sex, (applicants, selected, _) in zip(("Male", "Female"), cells, strict=True)
        for person in range(applicants)
    ]
    table = pd.DataFrame(rows + [(None, None, 0)] * 250, columns=["sex", "race", "score"])
    return of_scores(table, ["sex", "race"], profile="nyc-ll144")


def test_local_law_144s_example(law_144):
    for race, cells in LAW_144.items():
        for sex, printed in zip(("Male", "Female"), cells, strict=True):
            group = row(law_144, f"{sex} × {race}")
            assert (group.n, group.favored, f"{group.impact_ratio.value:.3f}") == printed
    men, women = row(law_144, "Male"), row(law_144, "Female")
    assert (men.n, men.favored, men.impact_ratio.value) == (1390, 667, 1)
    assert (women.n, women.favored, f"{women.impact_ratio.value:.3f}") == (1181, 555, "0.979")
    assert [attribute.unknown for attribute in law_144.attributes] == [250] * 3


@pytest.mark.parametrize(
    ("group", "p_value"),
    [("Female × Native American or Alaska Native", "0.46"), ("Male × Black or African American", "0.016")],
)
def test_neither_side_of_the_line_is_conclusive_in_that_example(law_144, group, p_value):
    assert f"{row(law_144, group).p_value:.2g}" == p_value
    assert finding(law_144, f"outcome_disparity/sex+race/-/{group}").status == "inconclusive"
    assert not flags(law_144)
