"""What the model's output is: of which task, on which scale, and about which class."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.cleaning import ColumnNeeds
from reportgen.data.columns.numbers import numbers_in
from reportgen.data.labels import USUAL_MISSING, find_label, folded, label_text, quoted
from reportgen.errors import InputError, did_you_mean, suggest
from reportgen.models.model import Model, Output, Task
from reportgen.spec import Spec

_KEYS = ("model", "positive_class")
MOST_CLASSES = 20
_TIE = 1e-12


@dataclass(frozen=True)
class OutputKind:
    task: Task
    output: Output
    name: str
    label: str | None = None  # of the positive class
    classes: tuple[Any, ...] | None = None  # the model's
    class_index: int | None = None
    target_level: Any = None  # that counts as positive
    notes: tuple[str, ...] = ()
    turned: str | None = None  # says why the positive class is not the one that the spec names
    class_guess: str | None = None  # says which of a model's unnamed classes was taken for the label


def task_of(spec: Spec, model: Model | None) -> Task:
    gives_values = model is not None and model.output == "value" and spec.model.output is None
    return spec.model.task or ("regression" if gives_values else "classification")


def target_needs(spec: Spec, model: Model | None) -> ColumnNeeds:
    if task_of(spec, model) == "regression":
        return ColumnNeeds("numeric")
    label = spec.data.positive_label or spec.model.positive_class or ""
    classes = () if spec.data.positive_label else _named_classes(model)
    # `None` and `-` are common as real outcomes.
    missing = USUAL_MISSING - {"none", "-", folded(label), *(folded(label_text(name)) for name in classes)}
    return ColumnNeeds("categorical", classes, bool(classes), spellings=(label,), missing=tuple(missing))


def output_kind_of(spec: Spec, model: Model | None, columns: dict[str, pd.Series]) -> OutputKind:
    options, target = spec.model, columns.get(spec.data.target or "")
    if task_of(spec, model) == "regression":
        _require_regressor(spec, model)
        name = f"predicted {spec.data.target or 'value'}"
        return OutputKind("regression", "value", options.output_label or name)
    classes = _named_classes(model)
    output = _scale(spec, model, columns.get(options.score_column or ""))
    labels = [] if target is None else target.cat.categories.tolist()
    _require_positive_class(spec, classes, labels)
    index = _class_index(spec, model, labels) if model and model.classes else None
    label = options.positive_class
    if index is not None and classes and not _is_bare(label_text(classes[index])):
        label = label_text(classes[index])
    level = None
    notes: list[str] = []
    if target is not None:
        level, notes = _target_level(spec, classes, index, labels)
        label = label if _is_bare(label_text(level)) and not spec.data.positive_label else label_text(level)
    guess = None
    if model and model.classes and not model.classes_named:
        if label is None:
            notes.append("The model stores no labels. Its class 1 is taken to be the positive class.")
        elif any(find_label(one, model.classes) is None for one in (label, *labels)):
            guess = f"The model stores no labels. Its class {index} is taken to be {label!r}."
    name = options.output_label or _output_name(output, label, spec.data.target)
    model_classes = model.classes if model else None
    return OutputKind(
        "classification", output, name, label, model_classes, index, level, tuple(notes), class_guess=guess
    )


def gives_labels(model: Model | None, kind: OutputKind, scores: Floats) -> bool:
    """A single tree's probabilities can be 0 or 1 too, but it says that they are probabilities."""
    if model is None or kind.task == "regression" or (model.classes and model.output != "score"):
        return False
    return bool(np.isin(scores, (0, 1)).all() and np.ptp(scores) > 0)


def as_labels(spec: Spec, kind: OutputKind) -> OutputKind:
    return replace(kind, output="score", name=spec.model.output_label or "score")


def _named_classes(model: Model | None) -> tuple[Any, ...]:
    return model.classes if model and model.classes and model.classes_named else ()


def _is_bare(label: str) -> bool:
    """Whether the label means nothing without its column's name."""
    is_number = label.lstrip("-").replace(".", "").isdecimal()
    return is_number or folded(label) in ("yes", "no", "true", "false", "y", "n")


def _output_name(output: Output, label: str | None, target: str | None) -> str:
    if output == "score":
        return "score"
    if label is None:
        return "predicted probability"
    if _is_bare(label):
        return f"probability of {target} = {label}" if target else f"probability of class {label}"
    return f"probability of {label}"


def _require_regressor(spec: Spec, model: Model | None) -> None:
    if model and model.classes:
        raise InputError(spec.problem(("model", "task"), "The model is a classifier.", "Remove `task`."))
    if spec.model.positive_class is not None:
        fix = "Remove `positive_class` or, if the output scores a class, set `task: classification`."
        raise InputError(spec.problem(_KEYS, "A regression has no classes.", fix))


def _scale(spec: Spec, model: Model | None, scores: pd.Series | None) -> Output:
    stated = spec.model.output
    if model and model.output == "score":
        if stated == "probability" and model.classes:
            cause = "This model gives scores, and no probabilities."
            raise InputError(spec.problem(("model", "output"), cause, "Remove `output`."))
        return stated or "score"
    if scores is None:
        return stated or "probability"
    values = numbers_in(scores)
    if not ((values < 0) | (values > 1)).any():
        return stated or ("probability" if ((values > 0) & (values < 1)).any() else "score")
    if stated == "probability":
        cause = f"The scores run from {np.nanmin(values):g} to {np.nanmax(values):g}, outside 0 to 1."
        raise InputError(spec.problem(("model", "output"), cause, "Write `output: score`."))
    return "score"


def _require_positive_class(spec: Spec, classes: tuple[Any, ...], labels: list[Any]) -> None:
    if spec.model.positive_class is None and (classes or spec.data.target):
        choices = classes or labels
        fix = f"Name the label that the output is about: one of {quoted(choices)}." if choices else ""
        if not classes and len(labels) > MOST_CLASSES:
            fix = (
                "If the target is a quantity, set `model.task: regression`. Otherwise name one of its labels."
            )
        raise InputError(spec.problem(_KEYS, "`positive_class` is not stated, and it is never guessed.", fix))


def _class_index(spec: Spec, model: Model, labels: list[Any]) -> int:
    wanted, classes = spec.model.positive_class, model.classes or ()
    if wanted is not None and (index := find_label(wanted, classes)) is not None:
        return index
    if not model.classes_named and len(classes) == 2:
        return 1
    if wanted is None:
        _require_positive_class(spec, classes, labels)
    fix = suggest(wanted or "", map(label_text, classes))
    if find_label(wanted, labels) is not None:
        fix = f'Name the model\'s class for it here, and write `positive_label: "{wanted}"` under `data:`.'
    cause = f"The model has no class {wanted!r}; it has {quoted(classes)}."
    raise InputError(spec.problem(_KEYS, cause, fix))


def _target_level(
    spec: Spec, classes: tuple[Any, ...], index: int | None, labels: list[Any]
) -> tuple[Any, list[str]]:
    stated, target = spec.data.positive_label, spec.data.target
    by_class = bool(classes) and index is not None and stated is None
    wanted = classes[index or 0] if by_class else stated or spec.model.positive_class
    foreign = [label for label in labels if by_class and find_label(label, classes) is None]
    position = find_label(wanted, labels)
    if position is None and (foreign or not by_class):
        cause = f"The target {target!r} has no label {quoted([wanted])}; it has {quoted(labels) or 'none'}."
        fix = suggest(label_text(wanted), map(label_text, labels))
        if stated is None and not did_you_mean(label_text(wanted), map(label_text, labels)):
            fix = "If the target calls that class something else, write its word in `data.positive_label`."
        raise InputError(spec.problem(("data", "positive_label") if stated else _KEYS, cause, fix))
    level = wanted if position is None else labels[position]
    if foreign and len(labels) > len(classes):
        cause = (
            f"The target {target!r} holds {quoted(foreign)}, but the model's classes are {quoted(classes)}."
        )
        fix = "Correct it, list it in `data.missing` or, to count it as negative, set `data.positive_label`."
        raise InputError(spec.problem(("data", "target"), cause, fix))
    rest = [label for label in labels if label != level]
    named = f": {quoted(rest)}" if len(rest) <= MOST_CLASSES else ""
    several = len(rest) > 1 or len(classes) > 2
    note = f"The audit compares {quoted([level])} with all other outcomes together{named}."
    return level, [note] if several else []


def stored_threshold(model: Model | None, index: int | None) -> float | None:
    """The model's own cutoff on the output for the class at `index`."""
    if model is None or model.threshold is None:
        return None
    cut, cut_index = model.threshold
    if cut_index == index:
        return cut
    # The other class wins only below the cut, so a tie must stay on the far side of the mirrored one.
    return min(1.0, 1 - cut + _TIE) if model.output == "probability" else -cut + _TIE
