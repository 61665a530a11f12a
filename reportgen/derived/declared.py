"""The rules that the spec states under `derived`."""

import pandas as pd

from reportgen.derived.evaluation import FormulaError
from reportgen.derived.rules import Rule, learn_rule
from reportgen.errors import InputError
from reportgen.spec import Spec
from reportgen.spec.derived import cycle_problems, formulas_of


def declared_rules(spec: Spec, table: pd.DataFrame) -> list[Rule]:
    rules, problems = [], list(cycle_problems(spec))  # two spellings of a name could have hidden a cycle
    for column, formula in formulas_of(spec).items():
        keys = ("derived", column)
        if spec.data.target in formula.columns:
            cause = f"{column!r} would follow from the true outcome, {spec.data.target!r}."
            problems.append(spec.problem(keys, cause, "A model cannot know that when it decides."))
            continue
        try:
            rules.append(learn_rule(column, formula, table))
        except FormulaError as error:
            problems.append(spec.problem(keys, str(error), "Correct the formula, or the column."))
    if problems:
        raise InputError(*problems)
    return rules
