import pytest

from reportgen.wording import OutputUnits, feature_value, level_name, number, percent


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (level_name("Employed, at work"), "“Employed, at work”"),
        (number(1234.56), "1,235"),
        (number(-0.012345), "−0.0123"),
        (percent(0.9996), "over 99.9%"),
        (percent(0.0004), "0.04%"),
        (feature_value(2011.0), "2011"),
        (feature_value(2011.0, "USD"), "2,011 USD"),
        (feature_value(81.0, "%"), "81%"),
        (feature_value(1.0, "hours"), "1 hour"),
        (OutputUnits("risk", True).amount(-0.01), "1 point"),
        (OutputUnits("pay", False, "USD").amount(1.44), "1.4 USD"),
    ],
)
def test_numbers_read_as_a_person_writes_them(written, expected):
    assert written == expected
