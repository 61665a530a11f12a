"""Keys about segments, controls and recorded decisions that do not fit the rest of the spec."""

from collections.abc import Iterator

from reportgen.errors import Problem
from reportgen.spec.root import Spec


def slice_problems(spec: Spec) -> Iterator[Problem]:
    data, outcome = spec.data, spec.outcome
    if outcome and outcome.thresholds:
        keys = ("outcome", "thresholds")
        if outcome.threshold is not None:
            yield spec.problem(keys, "`threshold` and `thresholds` are both given.", "Keep one of them.")
        if data.segment is None:
            yield spec.problem(keys, "These are by segment, but none is named.", "Set `data.segment`.")
    if data.segment in spec.sensitive_attributes:
        cause = f"{data.segment!r} is both the segment and a sensitive attribute."
        fix = "A segment is a kind of case, such as a product. To cross two attributes, use `intersections`."
        yield spec.problem(("data", "segment"), cause, fix)
    compared = {
        ("controls",): spec.controls,
        ("data", "decision"): data.decision,
        ("data", "other_outcomes"): data.other_outcomes,
    }
    for place, given in compared.items():
        if given and not spec.sensitive_attributes:
            cause = "This is for comparing groups, but the spec has none."
            yield spec.problem(place, cause, "List `sensitive_attributes`, or remove the key.")
    for result in (spec.model.score_column, data.decision and data.decision.column):
        if result in spec.controls:
            cause = f"{result!r} is what the groups are compared on, so it cannot also be allowed for."
            yield spec.problem(("controls",), cause, "Remove it from `controls`.")
