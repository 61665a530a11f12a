import numpy as np
import pandas as pd
import pytest

from reportgen.data.level_order import bands_in_order
from tests.audits import audit, effect_of

BANDS = ["<25", "25-34", "35-54", "55-64", "65-74", ">74"]


@pytest.mark.parametrize(
    "labels",
    [
        BANDS,
        ["Under 9", "9 to 17 years", "18–99", "100+"],
        ["(-inf, 5.5]", "(5.5, 10.0]", "(10.0, inf]"],
        ["less than $5k", "$5,000-$19,999", "$20k or more"],
    ],
)
def test_bands_are_ordered_by_their_numbers(labels):
    mixed = sorted([*labels, "Unknown", "8888"])
    assert [mixed[place] for place in bands_in_order(mixed)] == labels


def test_codes_are_not_bands():
    assert not bands_in_order(["1", "2", "3"]) and not bands_in_order(["10-1", "10-2", "11-1"])


def audit_levels(outputs, options, **sections):
    table = pd.DataFrame({"band": np.random.default_rng(0).choice(list(outputs), 700)})
    sections |= {"outcome": {"favorable": "high", "threshold": 3}, "sensitive_attributes": {"band": options}}
    result = audit(lambda rows: rows.band.astype(object).map(outputs).to_numpy(float), table, **sections)
    return result, [one for one in result.findings if one.check == "adverse_trend"]


def test_a_drop_between_bands_is_flagged_and_placed():
    outputs = dict(zip([*BANDS, "Unknown"], [8, 8, 8, 8, 3, 3, 0], strict=True))
    result, (trend, protected) = audit_levels(outputs, {"protected_from": 62})
    assert (trend.status, trend.estimate.value) == ("flagged", pytest.approx(5))
    assert trend.region.levels == ["55-64", "65-74"]
    assert (protected.group, protected.estimate.value) == ("65-74 and over", pytest.approx(5))
    assert [row.group for row in result.groups] == effect_of(result, "band").ale.x == list(outputs)


def test_a_rise_is_clear():
    assert audit_levels(dict(zip(BANDS, range(6), strict=True)), {})[1][0].status == "clear"


def test_named_levels_have_a_trend_only_if_an_end_is_protected():
    outputs = {"young": 3, "middle": 2, "old": 1}
    result, (listed,) = audit_levels(outputs, {"order": list(outputs)})
    assert listed.status == "not_applicable" and [row.group for row in result.groups] == list(outputs)
    assert audit_levels(outputs, {"order": list(outputs), "protected": "high"})[1][0].status == "flagged"
