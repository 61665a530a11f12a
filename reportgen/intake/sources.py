"""Which model and which data are audited: the caller's own objects, or what the spec names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import sklearn

from reportgen.data.formats.reading import missing_file
from reportgen.errors import InputError, Problem
from reportgen.files import file_sha256, folder_sha256
from reportgen.models.describing import describe, object_sha256
from reportgen.models.importing import import_object, importable_from, module_file
from reportgen.models.mlflow_folder import load_folder, model_files
from reportgen.models.model import Model, Unusable
from reportgen.models.saved import load_file, other_version
from reportgen.spec import Spec
from reportgen.spec.origin import KeyPath

_RELATIVE = "A path in the spec is relative to the spec's folder."


@dataclass(frozen=True)
class ModelSource:
    kind: Literal["path", "callable", "train", "score_column", "object"]
    name: str
    model: Model | None = None  # None until it is trained, and with a column of scores
    sha256: str | None = None

    @property
    def keys(self) -> KeyPath:
        return ("model",) if self.kind == "object" else ("model", self.kind)


def data_source(spec: Spec, data: Any) -> Path | pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if data is not None and not isinstance(data, str | os.PathLike):
        cause = f"The data is a {type(data).__module__.partition('.')[0]} {type(data).__name__}."
        raise InputError(Problem(cause, "Pass a pandas DataFrame, or the path of a file.", "data"))
    if data is None and not spec.data.path:
        fix = "Add `path:` under `data:`, or use --data."
        raise InputError(spec.problem(("data",), "No data is named.", fix))
    path = spec.resolve(spec.data.path or "") if data is None else _expanded(data)
    if not os.path.exists(path):  # noqa: PTH110 - `Path.exists` raises on a name that is too long
        cause, fix = missing_file(path)
        if data is None:
            raise InputError(spec.problem(("data", "path"), cause, fix or _RELATIVE))
        raise InputError(Problem(cause, fix or "Check the path.", "--data"))
    return path


def open_model(spec: Spec, model: Any = None) -> ModelSource:
    options = spec.model
    if isinstance(model, str | os.PathLike):
        return _open_path(spec, _expanded(model))
    if model is not None:
        with unusable_at(spec, ("model",)):
            name = getattr(model, "__name__", type(model).__name__)
            return ModelSource("object", name, describe(model), object_sha256(model))
    if options.path is not None:
        return _open_path(spec, spec.resolve(options.path))
    if options.callable is not None:
        return _open_callable(spec, options.callable)
    if not options.sources:
        fix = "Add one of `path`, `callable`, `train` and `score_column`."
        raise InputError(spec.problem(("model",), "No model is named.", fix))
    _verify(spec, None)
    if options.train:
        return ModelSource("train", options.train.estimator.replace("_", " "))
    return ModelSource("score_column", options.score_column or "")


@contextmanager
def unusable_at(spec: Spec, keys: KeyPath) -> Iterator[None]:
    try:
        yield
    except Unusable as error:
        raise InputError(
            replace(spec.problem(keys, error.cause, error.fix), init_fix=error.init_fix)
        ) from error
    except OSError as error:
        raise InputError(spec.problem(keys, f"The model cannot be read ({error.strerror}).")) from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"The model is not built as its library's models usually are ({error!r})."
        raise InputError(spec.problem(keys, cause, "Audit it through a `callable`.")) from error


def absolute_if_path(given: Any) -> Any:
    return _expanded(given).absolute() if isinstance(given, str | os.PathLike) else given


def _expanded(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - `Path.expanduser` raises on Excel's `~$book.xlsx`


def _open_path(spec: Spec, path: Path) -> ModelSource:
    with unusable_at(spec, ("model", "path")):
        if not path.exists():
            cause, fix = missing_file(path)
            raise Unusable(cause, fix or _RELATIVE, init_fix=fix)
        path = path.parent if path.name == "MLmodel" else path
        if path.is_dir() and not (path / "MLmodel").is_file():
            cause = "This folder has no MLmodel file, so it is not an MLflow model."
            raise Unusable(cause, "Name the folder that holds MLmodel, or the model's own file.")
        digest = folder_sha256(path, model_files(path)) if path.is_dir() else file_sha256(path)
        _verify(spec, digest)
        with importable_from(spec.resolve(".")):
            model = (load_folder if path.is_dir() else load_file)(path, spec.model.trusted_types)
        if model.saved_with and not spec.data.recorded_scores and not _same_release(model.saved_with):
            # Such a model may load and then predict wrongly, with no error.
            problem = other_version(model.saved_with)
            proof = "Or name production scores in `data.recorded_scores`, to prove that it still gives them."
            raise Unusable(problem.cause, f"{problem.fix} {proof}")
    return ModelSource("path", path.absolute().name, model, digest)


def _same_release(version: str) -> bool:
    return version.split(".")[:2] == sklearn.__version__.split(".")[:2]


def _open_callable(spec: Spec, reference: str) -> ModelSource:
    keys = ("model", "callable")
    with unusable_at(spec, keys):
        file = module_file(spec, reference)
        digest = file_sha256(file) if file else None
        _verify(spec, digest)
        name = reference.replace("\\", "/").rpartition("/")[2]
        return ModelSource("callable", name, describe(import_object(spec, keys, reference)), digest)


def _verify(spec: Spec, digest: str | None) -> None:
    stated, keys = spec.model.sha256, ("model", "sha256")
    if stated and digest is None:
        fix = "Check `path` or `callable`, or remove `sha256`."
        raise InputError(spec.problem(keys, "There is no model file to check this against.", fix))
    if stated and stated.lower() != digest:
        cause = f"The model's SHA-256 is {digest}, not the one in the spec, so it was not loaded."
        raise InputError(spec.problem(keys, cause, "Check that this is the approved file."))
