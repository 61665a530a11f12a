"""What `refit` and `alternatives` need of the rest of the spec."""

from collections.abc import Iterator

from reportgen.errors import Problem
from reportgen.spec.origin import KeyPath
from reportgen.spec.root import Spec


def refit_problems(spec: Spec) -> Iterator[Problem]:
    for key in ("refit", "alternatives"):
        if getattr(spec, key) and not spec.data.target:
            yield spec.problem((key,), "This needs the true outcomes.", "Name their column in `data.target`.")
    if spec.alternatives and not spec.sensitive_attributes:
        cause = "There are no groups whose gaps an alternative could narrow."
        yield spec.problem(("alternatives",), cause, "List them under `sensitive_attributes`.")
    for key in ("data", "callable") if spec.model.train and spec.refit else ():
        if getattr(spec.refit, key):
            cause = "`model.train` already says how, and on which rows, the model is fitted."
            yield spec.problem(("refit", key), cause, f"Remove `{key}`.")


def challenger_columns(spec: Spec) -> Iterator[tuple[KeyPath, str]]:
    for name, challenger in (spec.alternatives.challengers if spec.alternatives else {}).items():
        keys = ("alternatives", "challengers", name)
        yield from (((*keys, "inputs"), column) for column in challenger.inputs or ())
        if challenger.score_column is not None:
            yield (*keys, "score_column"), challenger.score_column
