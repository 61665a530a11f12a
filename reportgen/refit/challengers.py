"""The user's own models, scored on the audited rows."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import InputError, Problem
from reportgen.intake.model_validation import tends_lower
from reportgen.intake.other_rows import spec_with_only
from reportgen.intake.preparing import collecting, load_and_match
from reportgen.intake.scored_data import ScoredData
from reportgen.intake.scoring import scoring_of
from reportgen.intake.sources import open_model
from reportgen.refit.fitting import Failure
from reportgen.spec.refit import ChallengerSpec
from reportgen.spec.sources import DataSpec, ModelSpec

_REVERSED = "Its scores run the other way from the audited model’s. Turn them around to compare the two."


@dataclass(frozen=True)
class Challenger:
    name: str
    scores: Floats | Failure
    inputs: tuple[str, ...] = ()
    sha256: str | None = None


def score_challengers(scored: ScoredData) -> list[Challenger]:
    """One that cannot be loaded or matched is a slip in the spec, and stops the audit early."""
    spec, challengers = scored.spec, []
    problems: list[Problem] = []
    for name, stated in (spec.alternatives.challengers if spec.alternatives else {}).items():
        own: list[Problem] = []
        with collecting(own):
            challengers.append(_scored(scored, name, stated))
        where = spec.origin.where(("alternatives", "challengers", name))
        problems += [replace(problem, where=where) for problem in own]
    if problems:
        raise InputError(*problems)
    return challengers


def _scored(scored: ScoredData, name: str, stated: ChallengerSpec) -> Challenger:
    spec, table = scored.spec, scored.dataset.table
    positive = scored.model.positive_class if scored.scoring.output_kind.turned else spec.model.positive_class
    shared = {"task": spec.model.task, "positive_class": stated.positive_class or positive}
    if stated.callable and spec.model.task == "classification":
        shared["output"] = stated.output or "score"  # only its order matters
    options = ModelSpec(**stated.model_dump() | shared)
    data = DataSpec(target=spec.data.target, positive_label=spec.data.positive_label)
    alone = spec_with_only(spec, model=options, data=data, seed=spec.seed)
    model = open_model(alone).model
    if model and not (model.names or stated.inputs):
        alone = alone.model_copy(update={"model": options.model_copy(update={"inputs": spec.model.inputs})})
    matched = load_and_match(alone, None, table)
    inputs, digest = matched.spec.model.inputs or (), matched.source.sha256
    if unscored := len(table) - len(matched.dataset.table):
        reason = f"It has no score for {spec.head_count(unscored, 'audited row', 'audited rows')}."
        return Challenger(name, Failure(reason), inputs, digest)
    scores = scoring_of(matched).scores
    return Challenger(name, Failure(_REVERSED) if _is_reversed(scores, scored) else scores, inputs, digest)


def _is_reversed(scores: Floats, scored: ScoredData) -> bool:
    """As are a scorecard's points beside a probability of default. Every figure would be turned around."""
    target = scored.dataset.target
    if target is None or not (known := ~np.isnan(target)).any():
        return False
    is_high = (target[known] > target[known].mean()).astype(float)
    return tends_lower(scores[known], is_high) and not tends_lower(scored.scores[known], is_high)
