"""Model files, told apart by their first bytes."""

import warnings
import zipfile
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from reportgen.internals import SKLEARN_MODULES
from reportgen.models.describing import describe
from reportgen.models.families import FAMILIES
from reportgen.models.importing import importable_from
from reportgen.models.model import Model, Unusable

_EXTRAS = {name: family.package for family in FAMILIES for name in (family.package, *family.requires)}
_EXTRAS["skops"] = "skops"
_OWN_FORMATS = ", ".join(family.name for family in FAMILIES if family.load)
_FORMATS = f"reportgen reads MLflow folders and these files: joblib, pickle, skops, {_OWN_FORMATS}."


def load_file(path: Path, trusted_types: Collection[str]) -> Model:
    """Raises Unusable."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            with importable_from(path.parent):
                model = describe(_reader(path, trusted_types)(path))
        except (Unusable, MemoryError):
            raise
        except Exception as error:
            raise _explained(error, _version_in(caught)) from error
    return replace(model, saved_with=_version_in(caught))


def other_version(version: str) -> Unusable:
    cause = (
        f"The model was saved with scikit-learn {version}, and this environment has {sklearn.__version__}."
    )
    return Unusable(
        cause, f"Install reportgen where the model runs, or `pip install scikit-learn=={version}`."
    )


def missing_library(module: str) -> Unusable:
    library = module.partition(".")[0]
    cause = f"The model needs the module {module!r}, which is not installed."
    if extra := _EXTRAS.get(library):
        command = f'pip install ".[{extra}]"'
        return Unusable(
            cause, f"Install the extra reportgen-audit[{extra}]: `{command}` in reportgen's folder."
        )
    return Unusable(cause, "Install it, or put its .py file beside the model or the spec.")


def _reader(path: Path, trusted_types: Collection[str]) -> Callable[[Path], Any]:
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"version https://git-lfs"):
        raise Unusable("This is a Git LFS pointer and not the model.", "Run `git lfs pull`.")
    # A file that is named as a safe format is never unpickled.
    suffix = path.suffix.lower()
    if suffix == ".skops" or (head.startswith(b"PK") and "schema.json" in zipfile.ZipFile(path).namelist()):
        return partial(_load_skops, trusted_types=trusted_types)
    for family in FAMILIES:
        if family.load and family.matches_file(suffix, head):
            return family.load
    return joblib.load


def _load_skops(path: Path, trusted_types: Collection[str]) -> Any:
    import skops.io

    if untrusted := sorted(set(skops.io.get_untrusted_types(file=path)) - set(trusted_types)):
        listed = [*trusted_types, *untrusted]
        cause = f"The file holds types that skops does not trust by itself: {', '.join(untrusted)}."
        fix = f"If you trust them, add `trusted_types: [{', '.join(listed)}]` under `model:`."
        raise Unusable(cause, fix, f"If you trust them, add --trust {','.join(listed)}")
    return skops.io.load(path, trusted=list(trusted_types))


def _version_in(caught: list[warnings.WarningMessage]) -> str | None:
    messages = (warning.message for warning in caught)
    return next(
        (m.original_sklearn_version for m in messages if isinstance(m, InconsistentVersionWarning)), None
    )


def _explained(error: Exception, saved_with: str | None) -> Unusable:
    reason = " ".join(str(error).split())[:300]
    module = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    if module and not module.startswith(SKLEARN_MODULES):
        return missing_library(module)
    if isinstance(error, AttributeError) and "__main__" in reason:
        cause = f"The model uses code that was defined in its training script ({reason})."
        fix = "Move it to a .py file beside the model, import it in the script, and save the model again."
        return Unusable(cause, fix)
    if saved_with:
        return other_version(saved_with)
    if module or "sklearn" in reason:
        cause = (
            f"The model was saved with another version of scikit-learn than {sklearn.__version__} ({reason})."
        )
        return Unusable(cause, "Install reportgen where the model runs.")
    cause = f"This file cannot be loaded as a model ({type(error).__name__}: {reason})."
    return Unusable(cause, f"Check that it is complete. {_FORMATS}")
