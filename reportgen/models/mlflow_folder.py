"""A model folder written by MLflow. The usual flavors are read without MLflow itself."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from reportgen.models.families import FAMILIES
from reportgen.models.importing import importable_from
from reportgen.models.model import Expected, Model, Unusable
from reportgen.models.saved import load_file, missing_library

_NUMBER_TYPES = {"double": np.float64, "float": np.float32, "long": np.int64, "integer": np.int32}


def model_files(folder: Path) -> list[Path]:
    """Those that the folder's hash covers."""
    return [
        file
        for file in folder.rglob("*")
        if file.is_file()
        and not any(p.startswith((".", "__pycache__")) for p in file.relative_to(folder).parts)
    ]


def load_folder(folder: Path, trusted_types: Collection[str]) -> Model:
    """Raises Unusable."""
    try:
        manifest = yaml.safe_load((folder / "MLmodel").read_bytes())
        flavors = manifest["flavors"]
        flavor = next((flavors[family.package] for family in FAMILIES if family.package in flavors), None)
        file = folder / (flavor.get("pickled_model") or flavor["data"]) if flavor else folder
        signature = json.loads((manifest.get("signature") or {}).get("inputs") or "[]")
        columns = {
            entry["name"]: entry["type"]
            for entry in signature
            if entry.get("name") and entry["type"] != "tensor"
        }
    except (OSError, yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError) as error:
        cause = "This folder has no readable MLmodel file, so it is not an MLflow model."
        raise Unusable(cause, "Name the folder that holds MLmodel, or the model's own file.") from error
    if not flavor:
        return _python_function(folder, columns)
    with importable_from(folder / (flavor.get("code") or "")):
        model = load_file(file, trusted_types)
    if model.names is None and columns and model.width is None:
        model = replace(model, names=tuple(columns))
    elif model.names is None and len(columns) == model.width:
        unnamed = model.predict
        model = replace(
            model,
            names=tuple(columns),
            predict=lambda frame: unnamed(frame.set_axis(range(frame.shape[1]), axis=1)),
        )
    return replace(model, description=f"{model.description}, saved by MLflow")


def _python_function(folder: Path, columns: dict[str, Any]) -> Model:
    try:
        import mlflow.pyfunc

        loaded = mlflow.pyfunc.load_model(str(folder.absolute()))
    except ModuleNotFoundError as error:
        raise missing_library(error.name or "mlflow") from error
    except Exception as error:
        raise Unusable(f"MLflow cannot load this model ({error}).") from error
    # MLflow refuses a frame whose types are not those of the signature.
    expected = [
        Expected("numeric", dtype=_NUMBER_TYPES[kind])
        if kind in _NUMBER_TYPES
        else Expected("categorical", dtype="text", blank=None)
        if kind == "string"
        else Expected()
        for kind in columns.values()
    ]
    model = Model("MLflow Python model", loaded.predict, libraries=("mlflow", "mlflow-skinny"))
    return replace(model, names=tuple(columns), expectations=lambda _: expected) if columns else model
