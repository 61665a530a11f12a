"""Rules that join several keys of the spec."""

from collections.abc import Iterator

from reportgen.errors import Problem, suggest
from reportgen.spec.root import Spec


def inconsistencies(spec: Spec) -> Iterator[Problem]:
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
