"""From any object that can predict to a Model, and to a hash of its contents."""

import hashlib
import io
import pickle
from typing import Any

import numpy as np

from reportgen.data.labels import quoted
from reportgen.models.families import FAMILIES
from reportgen.models.model import Model, Unusable


def describe(model: Any) -> Model:
    if not isinstance(model, type):
        if family := next((family for family in FAMILIES if family.matches(model)), None):
            return family.mark(family.describe(model))
        if callable(model):
            return Model("Python function", model)
    if isinstance(model, dict):
        cause = f"This is a dict with the keys {quoted(model)}, and not a model."
        raise Unusable(cause, "Save the fitted pipeline alone, or unpack it in a `callable`.")
    cause = f"This is a {type(model).__name__}, which has no `predict` method and cannot be called."
    raise Unusable(cause, "Save the fitted model alone, or unpack it in a `callable`.")


class _ContentPickler(pickle.Pickler):
    """Leaves out what differs between equal models: object identity, the order of sets, padding bytes."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return repr(sorted(map(repr, value)))
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            fields = [value[name] for name in value.dtype.names] if value.dtype.names else [value]
            digests = [hashlib.sha256(field.tobytes()).hexdigest() for field in fields]
            return repr((str(value.dtype), value.shape, digests))
        return None


def object_sha256(model: Any) -> str | None:
    """None for what cannot be pickled, and for a function, which rests on globals that a hash would miss."""
    if not hasattr(model, "predict"):
        return None
    buffer = io.BytesIO()
    pickler = _ContentPickler(buffer, protocol=4)
    pickler.fast = True
    try:
        pickler.dump(model)
    except Exception:
        return None
    return hashlib.sha256(buffer.getbuffer()).hexdigest()
