"""From margins to the output under audit. The link is the one that reproduces the rows' own scores."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, softmax

from reportgen.arrays import Floats

Link = Callable[[Floats], Floats]


def candidate_links(margin_count: int, class_index: int | None) -> list[Link]:
    if margin_count > 1:
        return [
            lambda margins: margins[:, class_index],
            lambda margins: softmax(margins, axis=1)[:, class_index],
            lambda margins: expit(margins[:, class_index]) / expit(margins).sum(axis=1),
        ]
    # One margin speaks for the second class, so the first class's output is its mirror image.
    return [
        lambda margins: margins[:, 0],
        lambda margins: expit(margins[:, 0]),
        lambda margins: expit(-margins[:, 0]),
        lambda margins: -margins[:, 0],
        lambda margins: np.exp(margins[:, 0]),
        lambda margins: expit(2 * margins[:, 0]),
        lambda margins: expit(-2 * margins[:, 0]),
    ]
