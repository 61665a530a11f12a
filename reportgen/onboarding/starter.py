"""A commented first spec. It proposes what the files show, and leaves the favorable direction open."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.data.formats import sheets
from reportgen.data.formats.headers import NoHeader
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.formats.reading import explained_failures, read_table
from reportgen.data.labels import quoted
from reportgen.derived.derivations import ancestors
from reportgen.errors import InputError, Problem
from reportgen.intake.output_kind import MOST_CLASSES
from reportgen.intake.sources import data_source, open_model
from reportgen.models.model import Model
from reportgen.onboarding.derived_inputs import derived_section, derived_to_do, surveyed_derivations
from reportgen.onboarding.suggestions import (
    analysis_suggestions,
    data_suggestions,
    has_hmda_actions,
    probability_suggestions,
    special_lines,
)
from reportgen.onboarding.survey import TableSurvey
from reportgen.onboarding.yaml_lines import commented, line, nested, yaml_value
from reportgen.spec import Spec
from reportgen.spec.loading import as_spec
from reportgen.wording import is_age

_SURVEYED_ROWS = 200_000


@dataclass(frozen=True)
class StarterSpec:
    text: str
    to_do: list[str]


def starter_spec(
    data: Path, model: str | None, folder: Path, reading: dict[str, Any], trusted_types: Iterable[str] = ()
) -> StarterSpec:
    """`folder` is where the spec will be. `reading` holds keys of its `data` section, such as `sheet`."""
    source = _model_source(model)
    if trusted_types:
        source["trusted_types"] = list(trusted_types)
    spec = as_spec({"model": source, "data": reading})
    fitted = _load(spec) if model else None
    to_do = []
    try:
        raw, reading = _read(spec, data_source(spec, data), fitted, reading)
    except NoHeader as error:
        reading = reading | {"columns": [f"column_{place + 1}" for place in range(error.width)]}
        raw, reading = _read(as_spec({"model": {}, "data": reading}), data, fitted, reading)
        to_do.append(
            f"{error.problems[0].cause} Run `init` again with --force and --columns a,b,c, naming all "
            f"{error.width} in order. Or correct `data.columns`, where they are only numbered."
        )
    writer = _SpecWriter(TableSurvey.of(spec, raw, fitted))
    paths = {
        key: _relative(value, folder) if key in ("path", "callable") else value
        for key, value in source.items()
    }
    lines = [
        "# Paths are relative to this file. `reportgen check` tests it, and docs/spec.md lists every key.",
        "version: 1",
        line("title", f"Audit of {Path(model or data).name}"),
        *writer.model_section(paths),
        *writer.data_section({"path": _relative(str(data), folder), **reading}),
        *writer.derived_section(),
        *writer.fairness_sections(),
        *writer.features_section(),
        *analysis_suggestions(writer.survey, has_model=not writer.scores, is_trained=not model),
    ]
    return StarterSpec("\n".join(lines) + "\n", to_do + writer.to_do)


def _model_source(model: str | None) -> dict[str, Any]:
    is_function = model and re.search(r".:[\w.]+$", model) and not Path(model).exists()
    return {"callable" if is_function else "path": model} if model else {}


def _load(spec: Spec) -> Model | None:
    try:
        return open_model(spec).model
    except InputError as error:
        # There is no spec yet for the message to point at.
        raise InputError(replace(_for_init(error), where="--model")) from error


def _for_init(error: InputError) -> Problem:
    problem = error.problems[0]
    return problem if problem.init_fix is None else replace(problem, fix=problem.init_fix)


def _read(
    spec: Spec, path: Any, model: Model | None, reading: dict[str, Any]
) -> tuple[RawTable, dict[str, Any]]:
    expected = (model and model.names) or ()
    if path.suffix.lower() in sheets.SUFFIXES and "sheet" not in reading:
        with suppress(InputError):
            return read_table(path, spec, expected), reading
        with explained_failures(path):
            reading = reading | {"sheet": sheets.largest_sheet(path) or "1"}
        spec = as_spec({"model": {}, "data": reading})
    try:
        return read_table(path, spec, expected, _SURVEYED_ROWS), reading
    except NoHeader:
        raise
    except InputError as error:
        raise InputError(_for_init(error)) from error


def _relative(reference: str, folder: Path) -> str:
    if not Path(reference).exists() and ".py:" not in reference:
        return reference  # an installed module
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath(Path(reference).resolve(), folder.resolve())).as_posix()
    return Path(reference).resolve().as_posix()


class _SpecWriter:
    def __init__(self, survey: TableSurvey) -> None:
        self.survey, self.model = survey, survey.model
        self.to_do: list[str] = []
        self.candidates = survey.targets()
        self.scores = survey.score if self.model is None else None
        self.target = self._sure_target()
        self.labels = survey.labels(self.target) if self.target else []
        self.inputs = survey.stored_inputs or self._likely_inputs()
        self.derivations = surveyed_derivations(survey, () if self.scores else self.inputs, self.target)
        self.positive: Any = None  # the class that the spec proposes to audit

    def _likely_inputs(self) -> list[str]:
        """For a model that stores only how many it takes, the first likely set of that many columns."""
        survey, width = self.survey, self.model.width if self.model else None
        taken = {self.target, survey.weight, *survey.identifiers, *survey.roles.probability_columns}
        taken.add(survey.roles.decision)
        spare = [name for name in survey.names if name not in taken]
        choices = [spare, [name for name in spare if name in survey.numbers or name in survey.codes]]
        choices += [[name for name in names if name not in self.candidates[:1]] for names in choices]
        return next((names for names in choices if len(names) == width), spare)

    def _sure_target(self) -> str | None:
        if not self.candidates:
            return None
        best, survey = self.candidates[0], self.survey
        if self.model is None and self.scores is None:
            return best  # training needs one
        if self.model and self.model.classes:
            is_sure = len(self.candidates) == 1 or survey.is_named_like_a_target(best)
            return best if is_sure and survey.holds_classes(best) else None
        is_classification = not self.model or self.model.output != "value"
        if not is_classification and survey.stored_inputs and len(self.candidates) == 1:
            return best
        fits = not is_classification or len(survey.labels(best)) == 2
        return best if fits and survey.is_named_like_a_target(best) and best != self.scores else None

    def model_section(self, source: dict[str, Any]) -> list[str]:
        lines = ["", "model:"]
        for key, value in source.items():
            lines.append(nested(key, value, self.model.description if self.model and key == "path" else ""))
        if self.scores:
            about = "recorded scores; give --model to get curves too"
            lines.append(nested("score_column", self.scores, about))
        elif not source:
            if not self.target:
                self.to_do.append("Name the column to predict in `data.target`, or give --model.")
            lines.append(nested("train", "random_forest", "no model was given, so one is trained"))
        if not self.scores:
            lines.append(nested("inputs", self.inputs, self._about_inputs()))
        return lines + self._output_lines()

    def _about_inputs(self) -> str:
        if absent := [name for name in self.inputs if name not in self.survey.names]:
            self.to_do.append(f"In `model.inputs`, replace {quoted(absent)} with the data's names for them.")
        elif self.model and self.model.width and not self.model.names:
            self.to_do.append(
                f"Check that `model.inputs` lists its {self.model.width} columns in training order."
            )
            return "the model stores no names, so the order matters"
        return ""

    def _output_lines(self) -> list[str]:
        model = self.model
        is_quantity = len(self.labels) > MOST_CLASSES and self.target in self.survey.numbers
        if (model and model.output == "value") or is_quantity:
            return [nested("task", "regression")]
        if model and model.classes:
            labels_stand_in = not model.classes_named and len(self.labels) == len(model.classes)
            choices = self.labels if labels_stand_in else model.classes
            about = f"the class whose {model.output or 'probability'} is audited: {quoted(choices)}"
            self.positive = choices[-1]
            return [nested("positive_class", self.positive, about)]
        lines = []
        if self.labels and model is None and self.scores is None:
            self.positive, about = self.labels[-1], f"the label to predict: {quoted(self.labels)}"
            lines.append(nested("positive_class", self.positive, about))
        elif self.labels:
            self.to_do.append("State `model.positive_class`: the label that a high output stands for.")
            about = f"TO DO: which of {quoted(self.labels)} a high output means"
            lines.append(nested("positive_class", None, about))
        if model and model.output is None:
            lines.append(nested("# output", "score", "if it is not a probability; or `task: regression`"))
        return lines

    def data_section(self, source: dict[str, Any]) -> list[str]:
        lines = ["", "data:", *(nested(key, value) for key, value in source.items())]
        about = "the true outcomes, for performance and error rates"
        if self.target:
            lines.append(nested("target", self.target, f"{about}; check this"))
            self.to_do.append(f"Check that {self.target!r} holds the true outcomes.")
        else:
            likely = next((name for name in self.candidates if name != self.scores), None)
            lines.append(nested("# target", likely or "outcome", about))
            if likely and self.model and self.model.classes and not self.survey.holds_classes(likely):
                labels = self.survey.labels(likely)
                about = f"which of {quoted(labels)} is the model's {quoted(self.model.classes[-1:])}"
                lines.append(nested("# positive_label", None, about))
            self.to_do.append("For error rates by group, name the true outcomes in `data.target`.")
        if self.survey.weight:
            lines.append(nested("# weight", self.survey.weight, "if this column weights the rows"))
        if self.survey.score and self.model:
            about = "if the model should reproduce these"
            lines.append(nested("# recorded_scores", self.survey.score, about))
        used = {*(() if self.scores else self.inputs), *self.survey.sensitive, self.scores, self.target}
        used |= {*self.survey.roles.controls}
        if signed := [name for name in self.survey.percentages if name in used]:
            self.to_do.append(f"State `data.percent`, for the percent signs in {quoted(signed)}.")
            lines.append(
                nested("percent", None, "TO DO: `points` reads 12.5% as 12.5, and `fraction` as 0.125")
            )
        if has_hmda_actions(self.survey):
            self.to_do.append("To leave out withdrawn and purchased loans, remove the # before `where`.")
        return [*lines, *special_lines(self.survey, used), *data_suggestions(self.survey, self.target)]

    def derived_section(self) -> list[str]:
        self.to_do += derived_to_do(self.derivations)
        return [commented(*entry) for entry in derived_section(self.derivations)]

    def fairness_sections(self) -> list[str]:
        sensitive = [name for name in self.survey.sensitive if name != self.target]
        # What follows from an attribute is examined under that attribute.
        sensitive = [name for name in sensitive if not ancestors(name, self.derivations.rules) & {*sensitive}]
        output = repr(self.scores) if self.scores else "output"
        if self.positive is not None:
            output = f"{(self.model and self.model.output) or 'probability'} of {quoted([self.positive])}"
        question = f"is a high or a low {output} good for the person?"
        self.to_do.append(f"State `outcome.favorable`: {question}")
        are_decisions = self.scores and set(self.survey.labels(self.scores)) == {0, 1}
        key, threshold = ("threshold", 1) if are_decisions else ("# threshold", None)
        about = "suggested from the columns' names; add and remove as needed"
        lines = [
            "",
            "outcome:",
            nested("favorable", None, f"TO DO: {question} Write high or low"),
            nested(key, threshold, "outputs from this value up are positive decisions"),
            "",
            line("sensitive_attributes", None, about),
        ]
        for name in sensitive:
            unknown = []
            if name in self.survey.numbers and self.survey.columns[name].nunique() > MOST_CLASSES:
                comment = "or {bands: [40, 62]}" if is_age(name) else ""
            else:
                unknown = self.survey.no_answers(name)
                comment = quoted(label for label in self.survey.labels(name) if label not in unknown)
            lines.append(nested(yaml_value(name), {"unknown": unknown} if unknown else {}, comment))
        lines += probability_suggestions(self.survey)
        if not sensitive:
            self.to_do.append("List `sensitive_attributes`: no column's name suggested one.")
            lines.append("  # sex: {reference: Male}")
        if len(sensitive) > 1:
            lines.append(line("# intersections", [sensitive[:2]]))
        return lines

    def features_section(self) -> list[str]:
        shown = [name for name in self.inputs if name not in self.survey.identifiers]
        if self.scores or not shown:
            return []
        if len(shown) < len(self.inputs):
            return ["", line("features", shown, "the inputs that get curves: all but the identifiers")]
        return [
            "",
            line("# features", None, "the inputs that get curves; by default all"),
            f"#   {yaml_value(shown[0])}: {{label: {yaml_value(shown[0])}}}",
        ]
