"""Does a flag come from a sensitive input that the model uses to no purpose, and by no steady rule?"""

import numpy as np

from reportgen.checks.support.outcome_rows import OutcomeRows, Pattern, support_of, unexplained
from reportgen.checks.support.patterns import pattern_of
from reportgen.result.findings import Finding

_ADDS_TO_ACCURACY = 0.5  # the slope from which a pattern lowers the squared error
_MOST_STEADY = 0.5  # of the variance of an input's part


def noise_source(sample: OutcomeRows, flag: Finding, flags: list[Finding]) -> str | None:
    """The input, if any. A steady penalty is never noise, even where the outcomes do not show it."""
    sources = _possible_sources(sample, flag)
    noisy = sample.context.once(("noisy inputs",), lambda: _noisy_inputs(sample, flags)) if sources else []
    return next((name for name in sources if name in noisy), None)


def _possible_sources(sample: OutcomeRows, flag: Finding) -> list[str]:
    context, pattern = sample.context, pattern_of(sample, flag)
    if pattern is None or pattern.is_steady or not pattern.among.any():
        return []
    taken = context.spec.sensitive_attributes.keys() & context.measured.keys()
    names = [name for name in (flag.attribute, flag.feature) if name and name in taken]
    # Much of a zigzag is the roughness that all groups share, so no input carries half of it.
    return [name for name in names if flag.check == "erratic_response" or _carries(sample, name, pattern)]


def _carries(sample: OutcomeRows, name: str, pattern: Pattern) -> bool:
    """Whether over half of the pattern goes when the output is averaged over the input."""
    own = sample.beyond_controls(pattern)
    return bool(sample.weights @ (own * sample.part_of(name)) > sample.weights @ own**2 / 2)


def _noisy_inputs(sample: OutcomeRows, flags: list[Finding]) -> list[str]:
    """An input with too small a part to be judged alone is judged together with the others like it."""
    suspects = sorted({name for flag in flags for name in _possible_sources(sample, flag)})
    slopes = {name: sample.slope(Pattern(sample.part_of(name), sample.everyone), name) for name in suspects}
    useless = [
        name
        for name, slope in slopes.items()
        if slope.value is not None and slope.value < _ADDS_TO_ACCURACY and support_of(slope) != "in_outcomes"
        if _steady_share(sample, name, flags) < _MOST_STEADY
    ]
    together = Pattern(np.sum([sample.part_of(name) for name in useless], axis=0), sample.everyone)
    if len(useless) > 1 and support_of(sample.slope(together)) == "not_in_outcomes":
        return useless
    return [name for name in useless if support_of(slopes[name]) == "not_in_outcomes"]


def _steady_share(sample: OutcomeRows, name: str, flags: list[Finding]) -> float:
    """How much of the input's part follows from its main effect and from the curves that were flagged."""
    part, rules = sample.part_of(name), [sample.main_effects[name]]
    for flag in flags:
        is_rule = flag.check in ("adverse_trend", "subgroup_divergence")
        if is_rule and name in (flag.attribute, flag.feature) and (pattern := pattern_of(sample, flag)):
            rules.append(pattern.values)
    # A steady change in the odds is larger in the middle of the range than at its ends.
    columns = [rule * sample.rest(part) ** power for rule in rules for power in range(3)]
    left, whole = (sample.weights @ unexplained(part, of, sample.weights) ** 2 for of in (columns, []))
    return float(1 - left / whole)
