"""A score that falls as its class gets likelier, such as a scorecard's points against a target of "bad"."""

from dataclasses import replace

from reportgen.arrays import Floats
from reportgen.data.labels import label_text
from reportgen.intake.model_validation import tends_lower
from reportgen.intake.preparing import MatchedData


def with_target_facing(matched: MatchedData, scores: Floats) -> MatchedData:
    """Makes the other outcomes the positive class, so that a higher output means positive, as everywhere.

    A probability, or the score of a model with classes, says itself which class it rises with.
    """
    spec, kind, dataset = matched.spec, matched.output_kind, matched.dataset
    is_free_score = kind.output == "score" and kind.class_index is None
    if not is_free_score or dataset.target is None or not tends_lower(scores, dataset.target):
        return matched
    named = label_text(kind.target_level)
    rest = [level for level in dataset.table[spec.data.target].cat.categories if level != kind.target_level]
    caveat = f"The {kind.name} is lower where {spec.data.target} is {named!r}, as on a points scorecard."
    if spec.outcome:
        side = "unfavorable" if spec.outcome.favorable == "high" else "favorable"
        caveat += f" So that counts as the {side} true outcome. If it is not, correct `outcome.favorable`."
    return replace(
        matched,
        output_kind=replace(kind, label=f"not {named}" if rest[1:] else label_text(rest[0]), turned=caveat),
        dataset=replace(dataset, target=1 - dataset.target),
        plan=replace(matched.plan, positive_is_rest=True),
    )
