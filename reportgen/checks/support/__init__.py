"""Do the recorded outcomes bear out a flag about the model? Nothing is refitted."""

from typing import Any

import numpy as np

from reportgen.checks.context import CheckContext
from reportgen.checks.support.outcome_rows import OutcomeRows, support_of
from reportgen.checks.support.patterns import needs_recorded_groups
from reportgen.checks.support.scatter import Scatter
from reportgen.checks.support.training_rows import knows_these_rows, stated_use_in_training
from reportgen.errors import InputError
from reportgen.result.findings import Finding, Support
from reportgen.result.traits import traits_of
from reportgen.stats import MIN_ROWS

_LOOKS_REAL = "where all that it has learned looks real. Audit it on other rows."
_NO_DEFENSE = "That is no defense, since recorded outcomes can be biased themselves."
_JUDGED_TOGETHER = (
    "There are too few recorded outcomes to judge this pattern alone. Taken together, the model’s irregular "
    "differences between groups do not show in the outcomes, so this one most likely comes from the model."
)


def with_support(context: CheckContext, findings: list[Finding]) -> list[Finding]:
    flags = [one for one in findings if one.status == "flagged" and traits_of(one.check).about_an_input]
    if not flags:
        return findings
    try:
        judged = _judge_all(context, flags)
    except InputError:
        judged = [_unknown("the model failed on some of the rows made up to test that.")] * len(flags)
    by_id = {flag.id: flag.model_copy(update=fields) for flag, fields in zip(flags, judged, strict=True)}
    return [by_id.get(one.id, one) for one in findings]


def support_assumptions(context: CheckContext, findings: list[Finding]) -> list[str]:
    """What `in_outcomes` rests on, for the list of what was not tested."""
    if stated_use_in_training(context) is not None or all(one.support != "in_outcomes" for one in findings):
        return []
    return [
        "Nothing shows that the model was trained on these rows, but if it was, the recorded outcomes would "
        "seem to bear out any pattern. Say which with `data.used_in_training`."
    ]


def _unknown(why: str) -> dict[str, Any]:
    text = f"It is not known whether the recorded outcomes bear this out: {why}"
    return {"support": "unknown", "support_text": text}


def _judge_all(context: CheckContext, flags: list[Finding]) -> list[dict[str, Any]]:
    target = context.scored.dataset.target
    if target is None:
        return [_unknown("the audit was given none. Name their column in `data.target`.")] * len(flags)
    if np.count_nonzero(~np.isnan(target)) < MIN_ROWS:
        return [_unknown(f"fewer than {MIN_ROWS} rows have one.")] * len(flags)
    sample = OutcomeRows.of(context, target)
    if why := _why_nothing_can_be_told(sample):
        return [_unknown(why)] * len(flags)
    scatter = Scatter(sample, flags)
    return [_judge(sample, flag, scatter) for flag in flags]


def _why_nothing_can_be_told(sample: OutcomeRows) -> str | None:
    used_in_training = stated_use_in_training(sample.context)
    if used_in_training:
        return f"the model was trained on these rows, {_LOOKS_REAL}"
    if sample.context.scored.model.scale_mismatch:
        return "they are on another scale than the model’s output."
    if not (sample.overall_slope.low or 0) > 0:
        return "the model’s output as a whole is not shown to predict them."
    if sample.repeats_the_output:
        return "they agree with the model in every row, so they may be its own results or its training data."
    if used_in_training is None and knows_these_rows(sample):
        return f"the model seems to have been trained on these rows, {_LOOKS_REAL}"
    return None


def _judge(sample: OutcomeRows, flag: Finding, scatter: Scatter) -> dict[str, Any]:
    if needs_recorded_groups(sample, flag):
        return _unknown("that needs each person’s group, which is only a probability here.")
    too_few = _unknown("there are too few of them, for a pattern of this size among these people.")
    if (slope := scatter.slopes.get(flag.id)) is None:
        return too_few
    support = support_of(slope)
    absent = {"support": "not_in_outcomes", "support_slope": slope}
    if source := scatter.noise_source(flag):
        text = _noise_text(sample.context.spec.label_of(source), support)
        return absent | {"support_text": text, "is_noise": True, "noise_from": source}
    if support != "unknown":
        return {
            "support": support,
            "support_text": _text(sample.context, flag, support),
            "support_slope": slope,
        }
    if flag in scatter.borrowers and scatter.is_absent:
        return absent | {"support_text": _JUDGED_TOGETHER}
    return too_few | {"support_slope": slope}


def _noise_text(source: str, own_support: Support) -> str:
    opening = "The recorded outcomes do not show this pattern, and"
    if own_support == "unknown":
        opening = "There are too few recorded outcomes to judge this pattern alone, but over all groups"
    return (
        f"{opening} the model’s use of {source} is noise: it adds nothing to accuracy, and moves individual "
        "results at random."
    )


def _text(context: CheckContext, flag: Finding, support: Support) -> str:
    attribute, feature = (context.spec.label_of(name or "") for name in (flag.attribute, flag.feature))
    if flag.check == "proxy" and support == "in_outcomes":
        return (
            f"Within each group, {feature} still predicts the recorded outcome, so it does more than reveal "
            f"{attribute}. {_NO_DEFENSE}"
        )
    if flag.check == "proxy":
        return (
            f"Within each group, {feature} says little or nothing about the recorded outcome, so it does "
            f"little more than reveal {attribute}."
        )
    if support == "in_outcomes":
        return f"The recorded outcomes show this pattern too, in whole or in part. {_NO_DEFENSE}"
    return "The recorded outcomes show little or none of this pattern: it comes from the model."
