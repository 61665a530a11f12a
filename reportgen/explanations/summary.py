"""An audit's explanations: what drives the outputs, which reasons each group is given, and its recourse."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.features import Feature
from reportgen.data.sampling import Sample
from reportgen.effects.grids import WeightedValues
from reportgen.effects.importance import LOSSES
from reportgen.errors import Problem
from reportgen.explanations.changeable import changeable_inputs
from reportgen.explanations.explained_data import ExplainedData
from reportgen.explanations.given_reasons import GivenReasons
from reportgen.explanations.reason_codes import reasons_of
from reportgen.explanations.recourse import Recourse, unfavorable_sample
from reportgen.explanations.sage import sage_importances
from reportgen.explanations.shapley.explainer import FOR_AN_AUDIT
from reportgen.explanations.shares import FEWEST_PEOPLE, TOO_FEW, groups_of, shares_of
from reportgen.intake.preparing import collecting
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, one_step, silent
from reportgen.result.explanations import (
    Explanations,
    GroupRecourse,
    SageImportance,
    ShapleyImportance,
    ShapleyRange,
)
from reportgen.stats import Mean, undefined
from reportgen.wording import listing, number, percent

_SAMPLED_GROUPS = 3  # for reasons, each group gets this fraction of `rows`


@dataclass(frozen=True)
class ExplanationResults:
    explanations: Explanations | None = None
    not_tested: list[str] = field(default_factory=list)


def explanation_problems(scored: ScoredData) -> list[Problem]:
    """Everything in the spec that would stop the explanations, found without asking the model."""
    spec, problems = scored.spec, list[Problem]()
    if spec.explanations is None or scored.predictor is None:
        return problems
    if spec.explanations.scale == "logit" and scored.model.output != "probability":
        cause = "Only a probability has log-odds, and this model's output is not one."
        problems.append(spec.problem(("explanations", "scale"), cause, "Remove `scale`."))
    if spec.explanations.baseline == "near_cutoff" and not spec.outcome:
        cause = "Without `outcome`, there is no cutoff to be near."
        problems.append(spec.problem(("explanations", "baseline"), cause, "Add it, or remove `baseline`."))
    for read in (reasons_of, changeable_inputs):
        with collecting(problems):
            read(ExplainedData.of(scored))
    return problems


def summarize(
    scored: ScoredData, recourse: Recourse | None, progress: Progress = silent
) -> ExplanationResults:
    if scored.spec.explanations is None:
        return ExplanationResults()
    if scored.predictor is None:
        return ExplanationResults(not_tested=["Recorded scores cannot be explained: that takes the model."])
    data = ExplainedData.of(scored)
    size = data.settings.rows
    everyone = scored.draw.plain(size)
    declined = unfavorable_sample(data, size if isinstance(size, str) else -(-size // _SAMPLED_GROUPS))
    people = np.union1d(everyone.rows, declined.rows) if data.sign else everyone.rows
    solved = data.shapley(people, FOR_AN_AUDIT, progress)
    shapley = _importances(data, everyone, solved.values[np.searchsorted(people, everyone.rows)])
    with one_step("Explaining accuracy", progress):
        sage = sage_importances(data)
    given = None
    if data.sign and len(declined.rows):
        with one_step("Comparing reasons", progress):
            given = GivenReasons.of(data, declined, solved, people)
    ways = list(_group_recourse(scored, recourse)) if recourse else []
    explanations = Explanations(
        scale=data.explainer.game.scale,
        baseline=data.settings.baseline,
        baseline_value=solved.baseline,
        method=solved.method,
        rows=len(everyone.rows),
        shapley=shapley,
        sage=sage,
        sage_loss=LOSSES[scored.model.output] if sage else None,
        reasons=list(given.by_group()) if given else [],
        top_reason_changes=given.top_reason_changes() if given else None,
        recourse=ways,
        changeable=[one.limits_text for one in changeable_inputs(data)],
        statements=[*_statements(scored, shapley, sage, ways), *(given.statements() if given else ())],
        warnings=list(given.warnings()) if given else [],
    )
    return ExplanationResults(explanations, list(_not_tested(data)))


def _not_tested(data: ExplainedData) -> Iterator[str]:
    if not data.sign:
        yield "Without `outcome`, no decision is unfavorable, so no reasons or ways to turn one were sought."
    elif labels := [data.spec.label_of(name) for name in data.spec.probable_attributes]:
        yield f"Reasons and recourse are not broken down by {listing(labels)}, which is only a probability."


def _importances(data: ExplainedData, sample: Sample, values: Floats) -> list[ShapleyImportance]:
    importances = [
        ShapleyImportance(
            feature=feature.name,
            label=feature.label,
            mean_absolute=Mean.of(np.abs(own), sample.weights).estimate(floor=0),
            ranges=list(_ranges(data, feature, sample, own)),
        )
        for feature, own in zip(data.features.values(), values.T, strict=True)
    ]
    return sorted(importances, key=lambda one: -(one.mean_absolute.value or 0))


def _ranges(data: ExplainedData, feature: Feature, sample: Sample, values: Floats) -> Iterator[ShapleyRange]:
    numbers = feature.numbers[sample.rows]
    bands = {"all": np.ones(len(numbers), dtype=bool)}
    if np.isfinite(numbers).any():
        observed = WeightedValues.of(numbers, sample.weights)
        first, second = observed.quantiles([1 / 3, 2 / 3])
        # A value that most people share, such as 0, stays in one band.
        high = numbers > second if second < observed.values[-1] else numbers >= second
        low = (numbers <= first) & ~high
        bands |= {"low": low, "middle": np.isfinite(numbers) & ~low & ~high, "high": high}
    for name, chosen in bands.items():
        if chosen.sum() >= max(FEWEST_PEOPLE, data.spec.report.min_cell or 0):
            deciles = WeightedValues.of(values[chosen], sample.weights[chosen]).quantiles([0.1, 0.5, 0.9])
            ends = dict(zip(("lower_decile", "median", "upper_decile"), deciles, strict=True))
            yield ShapleyRange.model_validate({"values": name, **ends})


def _group_recourse(scored: ScoredData, recourse: Recourse) -> Iterator[GroupRecourse]:
    found, min_cell = np.isfinite(recourse.costs), scored.spec.report.min_cell or 0
    shares = shares_of(scored, recourse.sample, found)
    for (attribute, group), members in groups_of(scored):
        searched, share = members[recourse.sample.rows], shares[attribute, group]
        enough = share.value is not None and found[searched].sum() >= FEWEST_PEOPLE
        yield GroupRecourse(
            attribute=attribute,
            group=group,
            searched=None if min_cell else int(searched.sum()),
            share_with_a_way=share,
            cost=recourse.cost(members).estimate(floor=0) if enough else undefined(share.reason or TOO_FEW),
        )


def _statements(
    scored: ScoredData,
    shapley: list[ShapleyImportance],
    sage: list[SageImportance],
    ways: list[GroupRecourse],
) -> Iterator[str]:
    if leading := [one.label for one in shapley[:3] if one.mean_absolute.value]:
        yield f"People’s outputs rest most on {listing(leading)}."
    if useful := [one.label for one in sage[:3] if (one.estimate.low or 0) > 0]:
        yield f"The model’s accuracy rests most on {listing(useful)}."
    if ways and (share := ways[0].share_with_a_way.value) is not None:
        cost = ways[0].cost.value
        length = "" if cost is None else f", by {number(cost, 2)} standard deviations on average"
        cases = f"unfavorable {scored.decision.noun}s"
        yield f"{percent(share)} of {cases} would turn if people changed what they can{length}."
