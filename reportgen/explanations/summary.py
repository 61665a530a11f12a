"""An audit's explanations: what drives the outputs, which reasons each group is given, and its recourse."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.features import Feature
from reportgen.data.sampling import Sample
from reportgen.effects.grids import WeightedValues
from reportgen.effects.importance import LOSSES
from reportgen.errors import Problem
from reportgen.explanations.changeable import changeable_inputs
from reportgen.explanations.explained_data import ExplainedData
from reportgen.explanations.reason_codes import NO_REASON, Reason, principal_reasons, reasons_of
from reportgen.explanations.recourse import Recourse, unfavorable_sample
from reportgen.explanations.sage import sage_importances
from reportgen.explanations.shapley.explainer import FOR_AN_AUDIT, ShapleyValues
from reportgen.intake.preparing import collecting
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, silent
from reportgen.result.base import Estimate
from reportgen.result.explanations import (
    Explanations,
    GroupRecourse,
    ReasonShare,
    SageImportance,
    ShapleyImportance,
    ShapleyRange,
)
from reportgen.stats import Mean, Share, undefined
from reportgen.wording import listing, number, percent

_FEWEST_PEOPLE = 10  # a share or a spread among fewer would nearly be a record
_TOO_FEW = "Too few people to say."
_SAMPLED_GROUPS = 3  # for reasons, each group gets this fraction of `rows`
_BASELINES = {"everyone": "everyone", "near_cutoff": "people near the cutoff"}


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
    size, background = data.settings.rows, data.background()
    everyone = scored.draw.plain(size)
    declined = unfavorable_sample(data, size if isinstance(size, str) else -(-size // _SAMPLED_GROUPS))
    people = np.union1d(everyone.rows, declined.rows) if data.sign else everyone.rows
    solved = data.explainer.explain(people, background, FOR_AN_AUDIT, progress)
    shapley = _importances(data, everyone, solved.values[np.searchsorted(people, everyone.rows)])
    sage = sage_importances(data)
    given = _GivenReasons.of(data, declined, solved, people) if data.sign and len(declined.rows) else None
    ways = [_group_recourse(data, recourse, *group) for group in _groups(data)] if recourse else []
    explanations = Explanations(
        scale=data.explainer.game.scale,
        baseline=data.settings.baseline,
        baseline_value=solved.baseline,
        method=data.method_text(solved, background),
        rows=len(everyone.rows),
        shapley=shapley,
        sage=sage,
        sage_loss=LOSSES[scored.model.output] if sage else None,
        reasons=list(given.by_group()) if given else [],
        top_reason_changes=given.top_reason_changes() if given else None,
        recourse=ways,
        changeable=[one.limits_text for one in changeable_inputs(data)],
        statements=[*_statements(shapley, sage, ways), *(given.statements() if given else ())],
        warnings=list(given.warnings()) if given else [],
    )
    missed = ["Without `outcome`, no decision is unfavorable, so no reasons or ways to turn one were sought."]
    return ExplanationResults(explanations, [] if data.sign else missed)


def _groups(data: ExplainedData) -> Iterator[tuple[str | None, str | None, Mask]]:
    """Everyone, and then each group of each attribute."""
    yield None, None, np.ones(len(data.outputs), dtype=bool)
    for grouping in data.scored.attributes:
        yield from (
            (grouping.name, group, grouping.members(code)) for code, group in enumerate(grouping.groups)
        )


def _share(data: ExplainedData, chosen: Mask, weights: Floats) -> Estimate:
    """No table adds up to these counts, so `report.min_cell` is applied to them here."""
    least = data.spec.report.min_cell or 0
    if len(chosen) < max(_FEWEST_PEOPLE, least) or any(0 < side.sum() < least for side in (chosen, ~chosen)):
        return undefined(_TOO_FEW)
    return Share.of(chosen, weights).estimate()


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
        if chosen.sum() >= max(_FEWEST_PEOPLE, data.spec.report.min_cell or 0):
            deciles = WeightedValues.of(values[chosen], sample.weights[chosen]).quantiles([0.1, 0.5, 0.9])
            ends = dict(zip(("lower_decile", "median", "upper_decile"), deciles, strict=True))
            yield ShapleyRange.model_validate({"values": name, **ends})


def _group_recourse(
    data: ExplainedData, recourse: Recourse, attribute: str | None, group: str | None, members: Mask
) -> GroupRecourse:
    chosen = members[recourse.sample.rows]
    found = np.isfinite(recourse.costs[chosen])
    enough = found.sum() >= max(_FEWEST_PEOPLE, data.spec.report.min_cell or 0)
    return GroupRecourse(
        attribute=attribute,
        group=group,
        searched=int(chosen.sum()),
        share_with_a_way=_share(data, found, recourse.sample.weights[chosen]),
        cost=recourse.cost(members).estimate(floor=0) if enough else undefined(_TOO_FEW),
    )


def _statements(
    shapley: list[ShapleyImportance], sage: list[SageImportance], ways: list[GroupRecourse]
) -> Iterator[str]:
    if leading := [one.label for one in shapley[:3] if one.mean_absolute.value]:
        yield f"People’s outputs rest most on {listing(leading)}."
    if useful := [one.label for one in sage[:3] if (one.estimate.low or 0) > 0]:
        yield f"The model’s accuracy rests most on {listing(useful)}."
    if ways and (share := ways[0].share_with_a_way.value) is not None:
        cost = ways[0].cost.value
        length = "" if cost is None else f", with changes of {number(cost, 2)} standard deviations on average"
        yield f"A way to a favorable decision was found for {percent(share)} of those without one{length}."


@dataclass(frozen=True)
class _GivenReasons:
    """For a sample of the unfavorable decisions."""

    data: ExplainedData
    sample: Sample
    reasons: list[Reason]
    ranked: Ints  # people by ranks
    top_otherwise: Ints  # under the other baseline

    @classmethod
    def of(cls, data: ExplainedData, sample: Sample, solved: ShapleyValues, people: Ints) -> "_GivenReasons":
        reasons = reasons_of(data)
        ranked = principal_reasons(data, reasons, solved)[np.searchsorted(people, sample.rows)]
        other = data.background("near_cutoff" if data.settings.baseline == "everyone" else "everyone")
        otherwise = principal_reasons(data, reasons, data.explainer.explain(sample.rows, other, FOR_AN_AUDIT))
        return cls(data, sample, reasons, ranked, otherwise[:, 0])

    def _among_all(self, chosen: Mask) -> Estimate:
        return _share(self.data, chosen, self.sample.weights)

    def _commonest_first(self) -> list[int]:
        """The reasons that anyone is given."""
        given = [index for index in np.unique(self.ranked).tolist() if index != NO_REASON]
        return sorted(given, key=lambda index: -self.sample.weights[self.ranked[:, 0] == index].sum())

    def by_group(self) -> Iterator[ReasonShare]:
        indexes = self._commonest_first()
        for attribute, group, members in _groups(self.data):
            chosen = members[self.sample.rows]
            ranked, weights = self.ranked[chosen], self.sample.weights[chosen]
            for index in indexes:
                reason = self.reasons[index]
                yield ReasonShare(
                    attribute=attribute,
                    group=group,
                    reason=reason.name,
                    label=reason.label,
                    sensitive=reason.sensitive,
                    first=_share(self.data, ranked[:, 0] == index, weights),
                    given=_share(self.data, (ranked == index).any(axis=1), weights),
                )

    def top_reason_changes(self) -> Estimate:
        return self._among_all(self.ranked[:, 0] != self.top_otherwise)

    def statements(self) -> Iterator[str]:
        for index in self._commonest_first()[:1]:
            if share := self._among_all(self.ranked[:, 0] == index).value:
                label = self.reasons[index].label
                yield f"The commonest top reason is “{label}”, in {percent(share)} of unfavorable decisions."
        if (share := self.top_reason_changes().value) is not None:
            used, other = sorted(_BASELINES, key=lambda name: name != self.data.settings.baseline)
            yield (
                f"The top reason would change in {percent(share)} of unfavorable decisions if people were "
                f"compared with {_BASELINES[other]}, and not with {_BASELINES[used]}."
            )

    def warnings(self) -> Iterator[str]:
        for index in self._commonest_first():
            if (reason := self.reasons[index]).sensitive:
                share = self._among_all((self.ranked == index).any(axis=1)).value
                yield (
                    f"A sensitive attribute, {reason.sensitive_text}, is among the principal reasons for "
                    f"{percent(share) if share else 'some'} of the unfavorable decisions."
                )
        if (without := self.ranked[:, 0] == NO_REASON).any():
            share = self._among_all(without).value
            yield (
                f"In {percent(share) if share else 'some'} of the unfavorable decisions no input counts "
                "against the person, so there is no reason to give. A baseline near the cutoff avoids that."
            )
