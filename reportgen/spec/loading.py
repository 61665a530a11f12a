"""From a file or a mapping to a checked Spec, with the rules that join several keys."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reportgen.errors import InputError, Problem, suggest
from reportgen.spec.derived import cycle_problems
from reportgen.spec.limits import MAX_SPEC_BYTES
from reportgen.spec.messages import MOST_PROBLEMS, explain
from reportgen.spec.origin import Origin
from reportgen.spec.probability_problems import probability_problems
from reportgen.spec.refit_rules import refit_problems
from reportgen.spec.root import SPEC_VERSION, Spec
from reportgen.spec.slice_problems import slice_problems
from reportgen.spec.yaml_text import read_yaml

SpecSource = str | os.PathLike[str] | Mapping[str, Any] | Spec


def load_spec(path: str | os.PathLike[str]) -> Spec:
    """Read and validate a YAML spec. Paths inside it are relative to its file."""
    return as_spec(Path(path))


def as_spec(source: SpecSource, supplied: Collection[str] = ()) -> Spec:
    """`supplied` names the sections, of `model` and `data`, that the caller's own objects make optional."""
    if isinstance(source, Spec):
        spec = source
    else:
        content, origin = (
            (source, Origin(folder=Path.cwd())) if isinstance(source, Mapping) else _read(Path(source))
        )
        spec = _validated({name: {} for name in supplied} | _without_blanks(content), origin)
    if problems := list(islice(_inconsistencies(spec), MOST_PROBLEMS)):
        raise InputError(*problems)
    return spec


def _read(path: Path) -> tuple[Mapping[str, Any], Origin]:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_SPEC_BYTES + 1)
    except OSError as error:
        cause = f"Cannot read the spec ({error.strerror})."
        raise InputError(
            Problem(cause, "Check the path, or write one with `reportgen init`.", str(path))
        ) from error
    if len(source) > MAX_SPEC_BYTES:
        cause = f"The spec is larger than the limit of {MAX_SPEC_BYTES:,} bytes."
        raise InputError(Problem(cause, "Check that this is the YAML spec and not the data.", str(path)))
    try:
        text = source.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = source.count(b"\n", 0, error.start) + 1
        problem = Problem("This is not UTF-8 text.", "Save the spec as UTF-8.", f"{path}, line {line}")
        raise InputError(problem) from error
    content, lines = read_yaml(text, str(path))
    if not isinstance(content, dict):
        cause = (
            "The spec is empty." if content is None else "The spec is not a mapping of `key: value` lines."
        )
        raise InputError(Problem(cause, "It needs at least `model:` and `data:`.", str(path)))
    return content, Origin(path, path.absolute().parent, hashlib.sha256(source).hexdigest(), lines)


def _without_blanks(content: Mapping[str, Any]) -> dict[str, Any]:
    """A section whose lines are all commented out counts as absent."""
    return {key: value for key, value in content.items() if value is not None}


def _validated(content: dict[str, Any], origin: Origin) -> Spec:
    version = str(content.get("version", SPEC_VERSION))
    if version.isdecimal() and float(version) > SPEC_VERSION:
        cause = f"The spec has version {version}, and this reportgen reads up to {SPEC_VERSION}."
        raise InputError(Problem(cause, "Upgrade reportgen.", origin.where(("version",))))
    try:
        spec = Spec.model_validate(content)
    except ValidationError as error:
        raise InputError(*explain(error, origin)) from error
    spec._origin = origin
    return spec


def _inconsistencies(spec: Spec) -> Iterator[Problem]:
    if spec.sensitive_attributes and spec.outcome is None:
        yield spec.problem(
            ("sensitive_attributes",),
            "There are sensitive attributes, but `outcome.favorable` is not stated, and it is never guessed.",
            "Add `outcome: {favorable: high}` if a high output is good for the person, or else `low`.",
        )
    for index, parts in enumerate(spec.intersections):
        for part in parts:
            if part not in spec.sensitive_attributes:
                cause = f"{part!r} is not among the sensitive attributes."
                fix = suggest(part, spec.sensitive_attributes) or "List it under `sensitive_attributes`."
                yield spec.problem(("intersections", index), cause, fix)
    if spec.model.train and not spec.data.target:
        yield spec.problem(
            ("model", "train"), "Training needs a target.", "Name its column in `data.target`."
        )
    if spec.profile == "nyc-ll144" and spec.report.min_cell:
        cause = "The `nyc-ll144` profile must show every category's count, however small."
        yield spec.problem(("report", "min_cell"), cause, "Remove `min_cell`, or the profile.")
    yield from cycle_problems(spec)
    yield from slice_problems(spec)
    yield from probability_problems(spec)
    yield from refit_problems(spec)
    yield from _gate_problems(spec)


def _gate_problems(spec: Spec) -> Iterator[Problem]:
    """A rule that can match nothing would let every run through."""
    known = [*type(spec.checks).model_fields, *(c.callable.rpartition(":")[2] for c in spec.custom_checks)]
    for index, rule in enumerate(spec.gate.fail_on if spec.gate else ()):
        keys = ("gate", "fail_on", index)
        for check in rule.checks or ():
            if check not in known:
                yield spec.problem(keys, f"There is no check named {check!r}.", suggest(check, known))
        if rule.min_severity and rule.status != "flagged":
            yield spec.problem(keys, "Only flagged findings have a severity.", "Remove `min_severity`.")
