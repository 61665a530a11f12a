"""How columns become groups, and which group is the reference."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.errors import InputError
from reportgen.result.phrases import group_phrase
from reportgen.wording import is_age
from tests.checks.audits import counted, finding, flags, of_scores, row


def grouped(name, values, **options):
    return of_scores(pd.DataFrame({name: values, "score": np.arange(len(values)) % 2}), {name: options})


def sizes(found):
    return {group.group: group.n for group in found.groups}


def test_bands_start_at_their_cuts():
    found = grouped("years", [39, 40, 61, 62, 90, None, 999], bands=[40, 62], unknown=[999])
    assert sizes(found) == {"under 40": 1, "40 to 61": 2, "62 and over": 2}
    assert found.attributes[0].unknown == 2


def test_an_age_gets_the_usual_bands_and_other_numbers_get_quartiles():
    assert sizes(grouped("Age", range(20, 80))) == {"under 40": 20, "40 to 61": 22, "62 and over": 18}
    assert list(sizes(grouped("mileage", range(1, 101)))) == [
        "under 25",
        "25 to 49",
        "50 to 74",
        "75 and over",
    ]


def test_an_empty_band_is_noted():
    found = grouped("age", [20, 30, 70, 80], bands=[40, 62])
    assert sizes(found) == {"under 40": 2, "62 and over": 2}
    assert found.attributes[0].notes == ["No row is in the band 40 to 61."]


def test_a_few_numbers_are_codes_in_numeric_order():
    assert list(sizes(grouped("race", [10, 2, 1, 2.0, None])).items()) == [("1", 1), ("2", 2), ("10", 1)]


def test_spellings_of_one_group_are_one_group():
    found = grouped(
        "sex", ["Male", "Male", "male ", "Female", "DECLINED", ""], unknown=["Declined"], reference="MALE"
    )
    assert sizes(found) == {"Female": 1, "Male": 3}
    assert (found.attributes[0].reference, found.attributes[0].unknown) == ("Male", 2)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["Male", "Female"], {"reference": "Mael"}, "Male"),
        (["Male", "Female"], {"bands": [40]}, "numbers"),
        (["Declined"] * 2, {"unknown": ["Declined"]}, "No row has a known value"),
        ([f"person {k}" for k in range(500)], {}, "too many to compare"),
    ],
)
def test_groups_that_cannot_be_built_are_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        grouped("sex", values, **options)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(["F", "M", None]), st.sampled_from(["a", "b", "c", None]), st.booleans())
    )
)
def test_groups_and_unknowns_add_up_and_small_groups_are_never_judged(rows):
    table = pd.DataFrame([("F", "a", True), *rows[:28]], columns=["sex", "race", "score"]).astype(
        {"score": int}
    )
    found = of_scores(table, ["sex", "race"], intersections=[["sex", "race"]])
    for attribute in found.attributes:
        listed = {one.group: one.n for one in found.groups if one.attribute == attribute.attribute}
        expected = table.groupby(attribute.parts, as_index=False).size().itertuples(index=False)
        assert listed == {" × ".join(names): size for *names, size in expected}
        assert sum(listed.values()) + attribute.unknown == len(table)
    assert {one.status for one in found.findings} <= {"inconclusive", "not_applicable"}


def test_the_default_reference_has_the_highest_rate_among_sizable_groups():
    found = of_scores(counted(big=(1000, 2000), best=(60, 100), tiny=(29, 29), thin=(40, 40)))
    assert found.attributes[0].reference == "best"
    assert finding(found, "outcome_disparity/group/-/best").status == "not_applicable"
    assert row(found, "tiny").impact_ratio.value == pytest.approx(1 / 0.6)
    assert finding(found, "outcome_disparity/group/-/tiny").status == "inconclusive"
    assert "too few" in row(found, "tiny").note


def test_a_named_reference_that_is_itself_behind_is_pointed_out():
    table = counted(a=(100, 400), b=(300, 400))
    notes = [
        [line for line in of_scores(table, {"group": {"reference": name}}).not_tested if "markedly" in line]
        for name in "ab"
    ]
    assert "less often than the b group" in notes[0][0]
    assert not notes[1]


def test_a_fault_at_an_intersection_is_found_there_alone():
    table = counted(**{"F a": (280, 400), "F b": (120, 400), "M a": (120, 400), "M b": (280, 400)})
    table[["sex", "race"]] = table.pop("group").str.split(expand=True)
    found = of_scores(table, ["sex", "race"], intersections=[["sex", "race"]])
    assert flags(found) == ["outcome_disparity/sex+race/-/F × b", "outcome_disparity/sex+race/-/M × a"]


def test_ids_escape_their_separators_and_do_not_depend_on_the_reference():
    table = counted(**{"a/b": (50, 100), "65+": (40, 100), "*%": (60, 100)})
    ids = [
        {f.id for f in of_scores(table, {"group": {"reference": name}}).findings} for name in ("a/b", "65+")
    ]
    assert ids[0] == ids[1]
    assert {f"outcome_disparity/group/-/{name}" for name in ("a%2Fb", "65%2B", "%2A%25")} < ids[0]


@pytest.mark.parametrize(
    ("attribute", "group", "phrase"),
    [
        ("race", "Black", "the Black group"),
        ("age", "under 40", "the group aged under 40"),
        ("sex", "2", "the group with sex 2"),
        ("disability", "No", "the group with disability “No”"),
        ("sex × race", "Female × Black", "the Female × Black group"),
        ("sex × race", "2 × 1", "the group with sex × race “2 × 1”"),
    ],
)
def test_a_group_is_named_so_that_it_reads_alone(attribute, group, phrase):
    assert group_phrase(attribute, attribute, group) == phrase


def test_age_is_recognized_as_a_word():
    names = ["age", "AGE", "applicant_age", "AgeYears", "mileage", "wage", "agent"]
    assert list(filter(is_age, names)) == names[:4]
