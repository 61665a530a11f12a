"""The commented keys of a starter spec, for analyses that run only when they are asked for."""

from collections.abc import Collection, Iterator

from reportgen.data.columns.numbers import numbers_in
from reportgen.data.columns.special_codes import find_codes
from reportgen.data.groups import MOST_NUMBERS_AS_CODES
from reportgen.data.labels import quoted
from reportgen.onboarding.roles import words_of
from reportgen.onboarding.survey import TableSurvey
from reportgen.onboarding.yaml_lines import line, nested, yaml_value
from reportgen.wording import is_age

# HMDA's codes for action taken: originated, approved but not accepted, and denied. The rest had no decision.
_HMDA_APPROVED, _HMDA_DECIDED, _HMDA_ACTIONS = [1, 2], [1, 2, 3], range(1, 9)
_DAYS_FOR_YEARS, _DAYS_FOR_QUARTERS = 5 * 365, 300


def special_lines(survey: TableSurvey, used: Collection[str | None]) -> list[str]:
    """Words among numbers must be listed. Codes are only offered, for the user to confirm."""
    entries = []
    for name in (name for name in survey.numbers if name in used):
        words, codes = survey.words.get(name, []), []
        if name not in survey.sensitive or survey.columns[name].nunique() > MOST_NUMBERS_AS_CODES:
            found = find_codes(numbers_in(survey.columns[name]), name in survey.sensitive and is_age(name))
            codes = sorted(found.likely + found.possible)
        if words:
            about = f"add {yaml_value(codes)[1:-1]} if these are codes" if codes else ""
            entries.append(nested(f"  {yaml_value(name)}", words, about))
        elif codes:
            entries.append(
                nested(f"  # {yaml_value(name)}", codes, "if these are codes; [] if they are quantities")
            )
    return [nested("special", None, "words and codes that are not quantities"), *entries] if entries else []


def has_hmda_actions(survey: TableSurvey) -> bool:
    name = survey.roles.decision or ""
    return words_of(name).strip() == "action taken" and set(survey.labels(name)) <= set(_HMDA_ACTIONS)


def data_suggestions(survey: TableSurvey, target: str | None) -> Iterator[str]:
    roles = survey.roles
    if roles.identifier:
        yield nested("# id", roles.identifier, "names a row in `explain` and `reasons`")
    if roles.segment:
        yield nested(
            "# segment", roles.segment, f"compare groups within {quoted(survey.labels(roles.segment))}"
        )
    if roles.periods:
        period, values = {"column": roles.periods[0]}, survey.columns[roles.periods[0]]
        if values.dtype.kind == "M":
            days = (values.quantile(0.99) - values.quantile(0.01)).days
            period["every"] = (
                "year" if days > _DAYS_FOR_YEARS else "quarter" if days > _DAYS_FOR_QUARTERS else "month"
            )
        yield nested("# period", period, "follow the ratios over time")
    if (name := roles.decision) and name != target:
        if has_hmda_actions(survey):
            yield nested(
                "# where", {name: _HMDA_DECIDED}, "in HMDA's codes, the applications that were decided"
            )
            yield nested("# decision", {"column": name, "favorable": _HMDA_APPROVED}, "and those approved")
        else:
            about = f"what was really decided; list the favorable ones of {quoted(survey.labels(name))}"
            yield nested("# decision", {"column": name, "favorable": []}, about)


def probability_suggestions(survey: TableSurvey) -> Iterator[str]:
    for attribute, columns in survey.roles.probabilities.items():
        name = f"probable_{attribute}" if attribute in map(str.lower, survey.names) else attribute
        yield nested(
            f"# {yaml_value(name)}", {"probabilities": columns}, "groups known only as probabilities"
        )


def analysis_suggestions(survey: TableSurvey, has_model: bool, is_trained: bool) -> Iterator[str]:
    yield ""
    yield "# Each of these runs only when its key is present."
    yield line("# controls", survey.roles.controls, "compare like with like: the columns to hold equal")
    if has_model:
        yield line(
            "# explanations", {}, "which inputs drive the outputs, and the reasons for unfavorable ones"
        )
        refit = {} if is_trained else {"data": "training.csv"}
        yield line("# refit", refit, "fit again on resampled rows, to see which flags recur")
        about = "with `refit`: look for a model with smaller gaps that loses at most this"
        yield line("# alternatives", {"max_loss": 0.01}, about)
