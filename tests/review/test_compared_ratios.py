from types import SimpleNamespace

import pytest

from reportgen.review.compare.groups import _printed_ratio


@pytest.mark.parametrize(
    ("ratio", "thresholds", "text"),
    [
        (0.799996, (0.8, 0.8), "0.799996"),
        (0.799, (0.8, 0.9), "0.799"),
        (0.899, (0.8, 0.9), "0.899"),
        (0.799, (None, None), "0.80"),
    ],
)
def test_a_ratio_never_reads_as_either_threshold(ratio, thresholds, text):
    assert _printed_ratio(ratio, SimpleNamespace(thresholds=thresholds)) == text
