"""The chosen model as a file."""

import pickle

import cloudpickle
import numpy as np

from reportgen.arrays import Floats
from reportgen.models.describing import describe
from reportgen.refit.fitting import Failure
from reportgen.refit.refitter import Refit, Refitter

_TRIED_ROWS = 200


def pickled(refitter: Refitter, refit: Refit, scores: Floats) -> bytes | Failure:
    """What `joblib.load` reads. It is loaded again, and must give the scores that the report rests on."""
    rows = refitter.scored.dataset.table.iloc[:_TRIED_ROWS]
    try:
        # Unlike joblib, it also saves steps whose code lies beside the spec and cannot be imported by name.
        contents = cloudpickle.dumps(refit.blanking.in_front_of(refit.fitted))
        again = refitter.predictor_for(describe(pickle.loads(contents)))(rows)
    except Exception as error:
        return Failure.of(error)
    if not np.allclose(again, scores[:_TRIED_ROWS], rtol=1e-5, atol=1e-7):
        return Failure("Once loaded again, it gives other outputs.")
    return contents
