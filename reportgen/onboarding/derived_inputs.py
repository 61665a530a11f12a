"""Derived inputs in a first spec, and in the check of one."""

from collections.abc import Iterator, Sequence

import pandas as pd

from reportgen.derived.derivations import Derivations
from reportgen.derived.messages import doubts_of, quoted_line, spec_line
from reportgen.derived.search.relations import find_derivations
from reportgen.derived.search.table import is_named_after
from reportgen.onboarding.survey import TableSurvey
from reportgen.spec import Spec
from reportgen.spec.analysis import AttributeSpec
from reportgen.spec.loading import as_spec
from reportgen.wording import count


def surveyed_derivations(survey: TableSurvey, inputs: Sequence[str], target: str | None) -> Derivations:
    readable = [name for name in inputs if name in survey.columns]
    if not readable:
        return Derivations()
    # `age_sq` has a sensitive name too, but is no attribute beside `age`.
    sensitive = survey.sensitive
    attributes = [name for name in sensitive if not any(is_named_after(name, other) for other in sensitive)]
    spec = as_spec({"model": {"inputs": readable}, "data": {}})
    spec = spec.model_copy(update={"sensitive_attributes": dict.fromkeys(attributes, AttributeSpec())})
    return find_derivations(spec, pd.DataFrame(survey.columns), [], [target] if target else [])[1]


def derived_section(derivations: Derivations) -> list[tuple[str, str]]:
    """Its lines, each with a comment. A guess is commented out, for the user to settle."""
    made = set(derivations.made_columns)  # a formula cannot name a column that the data lacks
    found = [rule for rule in derivations.rules.values() if made.isdisjoint(rule.sources)]
    lines = [(f"  {spec_line(rule)}", "") for rule in (*found, *derivations.optional)]
    about = "TO DO: remove the # if it is computed so; if not, write `false` for the formula"
    lines += [(f"  # {spec_line(guess.rule)}", about) for guess in derivations.guesses]
    heading = ("derived:", "inputs that move with other columns; `false` says that one does not")
    return [("", ""), heading, *lines] if lines else []


def derived_to_do(derivations: Derivations) -> Iterator[str]:
    for guess in derivations.guesses:
        yield (
            f"Under `derived`, confirm {quoted_line(guess.rule)}. It holds in every row, but the data cannot "
            "show which column is computed. Until then, findings that depend on it are inconclusive."
        )


def check_lines(spec: Spec, derivations: Derivations) -> Iterator[str]:
    if stated := len(derivations.rules) - len(derivations.found):
        yield f"The data confirms {count(stated, 'formula')} in the spec."
    for name in sorted(derivations.found):
        yield f"{quoted_line(derivations.rules[name])} was found in the data, and is applied."
    yield from (doubt.advice for doubt in doubts_of(spec, derivations))
