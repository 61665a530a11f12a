"""Conditions under which a check sees nothing. It may still raise a flag there, but it may not say clear."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.data.features import Feature
from reportgen.data.labels import find_label
from reportgen.effects.measure import MOST_LEVELS_EXAMINED
from reportgen.groups.comparisons import Population
from reportgen.groups.statistics import GroupStatistics
from reportgen.result.findings import Finding
from reportgen.result.phrases import group_phrase
from reportgen.result.traits import ERROR_RATES, traits_of
from reportgen.spec import Spec
from reportgen.stats import MIN_ROWS, spread
from reportgen.sweep.plain import Sweep
from reportgen.wording import listing, percent

_NEARLY_ALL = 0.99
_MANY_TIES = 0.1
_OUTLIER_SHARE, _MOST_SD_FROM_OUTLIERS = 0.005, 5
_MOST_ROWS_UNREAD = 1 / 3
_PROBED_ROWS = 2000


@dataclass(frozen=True)
class BlindSpot:
    cause: str  # whole sentences, with the fix
    covers: Callable[[Finding], bool]


def blind_spots(population: Population, sweep: Sweep | None, table: pd.DataFrame) -> list[BlindSpot]:
    """The widest first. `table` may have more rows than were scored."""
    if not population.comparisons:
        return []
    if not population.sd:
        return [_constant_output(population)]
    return [
        *_one_decision(population),
        *_ties_at_the_median(population),
        *_thresholds_out_of_reach(population),
        *_outlying_outputs(population),
        *_outcomes_that_show_no_error(population),
        *(_unknown_labels(population, sweep) if sweep else ()),
        *_unseen_groups(population),
        *_free_text(population, table),
    ]


def within_sight(finding: Finding, spots: Sequence[BlindSpot], spec: Spec) -> Finding:
    """The finding as it is or, in a blind spot, as inconclusive for that cause."""
    cause = next((spot.cause for spot in spots if spot.covers(finding)), None)
    if cause is None or finding.status not in ("clear", "inconclusive"):
        return finding
    about = [spec.label_of(finding.feature)] if finding.feature else []
    if finding.attribute and finding.group:
        about.append(group_phrase(finding.attribute, spec.label_of(finding.attribute), finding.group))
    summary = f"No conclusion is drawn{' on ' + ' for '.join(about) if about else ''}. {cause}"
    changes = {"status": "inconclusive", "summary": summary, "in_doubt": True, "blind_spot": cause}
    return finding.model_copy(update=changes)


def _compares_decisions(finding: Finding) -> bool:
    """Those of the model."""
    if finding.table == "recorded_decisions" or finding.unit == "output":
        return False
    return traits_of(finding.check).rests_on == "decisions" or finding.question in ERROR_RATES


def _constant_output(population: Population) -> BlindSpot:
    units, level = population.units, population.scored.tally.score_range[0]
    fix = "Check that the model was saved with its preprocessing, and that the inputs are in its units."
    return BlindSpot(
        f"The {units.name} is the same for every row, {units.level(round(level, 9))}, so the audit cannot "
        f"show how groups are treated. {fix if population.scored.predictor else 'Check the export.'}",
        lambda finding: True,
    )


def is_one_sided(people: GroupStatistics) -> bool:
    """Whether all get one decision, but for a handful in a large table."""
    fewer = min(people.where(side).rows for side in (people.favored, ~people.favored))
    return fewer < min(MIN_ROWS, (1 - _NEARLY_ALL) * people.rows)


def _one_decision(population: Population) -> Iterator[BlindSpot]:
    everyone, units = population.everyone, population.units
    if is_one_sided(everyone):
        rate = everyone.selection_rate.value
        nearly = "Nearly everyone" if rate > 0.5 else "Hardly anyone"
        who = {0.0: "Nobody", 1.0: "Everyone"}.get(rate, nearly)
        low, high = map(units.level, population.scored.tally.score_range)
        yield BlindSpot(
            f"{who} gets the favorable outcome, so decisions cannot be compared: the {units.name} runs from "
            f"{low} to {high}. Check the threshold under `outcome`.",
            _compares_decisions,
        )


def _ties_at_the_median(population: Population) -> Iterator[BlindSpot]:
    everyone = population.everyone
    tied = everyone.scores == everyone.cutoffs
    share = everyone.share(tied).value
    # If the tied rows are all that is not favored, as with decisions of 0 and 1, no other split exists.
    if everyone.rule.basis == "median" and share >= _MANY_TIES and not (tied | everyone.favored).all():
        median = population.units.level(everyone.cutoffs[0])
        yield BlindSpot(
            f"The median, {median}, is shared by {percent(share)} of the "
            "rows. They all count as not favored, which can hide a gap. Set `outcome.threshold`.",
            _compares_decisions,
        )


def _thresholds_out_of_reach(population: Population) -> Iterator[BlindSpot]:
    """Two probabilities, or two error rates, cannot be more than 1 apart."""
    is_classifier = population.scored.model.task == "classification"
    for check, settings in population.spec.checks:
        in_shares = population.units.probability or (is_classifier and traits_of(check).rests_on == "errors")
        if in_shares and settings.enabled and (getattr(settings, "threshold", None) or 0) >= 1:
            yield BlindSpot(
                f"No gap can pass `checks.{check}.threshold`, which is 100 points or more. "
                "Write 5 points as 0.05.",
                partial(_has_a_threshold_of_one_or_more, check),
            )


def _has_a_threshold_of_one_or_more(check: str, finding: Finding) -> bool:
    return finding.check == check and (finding.threshold or 0) >= 1


def _outlying_outputs(population: Population) -> Iterator[BlindSpot]:
    """A default threshold is a multiple of the standard deviation, which a few wild outputs can blow up."""
    scores, weights = population.scored.scores, population.scored.dataset.weights
    low, high = np.quantile(scores, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE], method="nearest")
    usual_sd = spread(scores.clip(low, high), weights)

    def has_default_threshold(finding: Finding) -> bool:
        settings = getattr(population.spec.checks, finding.check, None)
        in_sds = finding.unit == "output" and getattr(settings, "threshold", 0) is None
        return in_sds or getattr(settings, "min_reversal", 0) is None

    if population.sd > _MOST_SD_FROM_OUTLIERS * usual_sd:
        yield BlindSpot(
            "A few extreme outputs make up most of the standard deviation, so default thresholds are too "
            "wide to find anything. Check those rows, or set thresholds under `checks`.",
            has_default_threshold,
        )


def _outcomes_that_show_no_error(population: Population) -> Iterator[BlindSpot]:
    known, scored = population.everyone.outcomes, population.scored
    if not known.rows:
        return
    has_decisions = scored.model.task == "classification" and known.rule.basis != "median"
    if has_decisions and is_one_sided(known) and not is_one_sided(population.everyone):
        side = "favorable" if known.selection_rate.value > 0.5 else "unfavorable"
        yield BlindSpot(
            f"True outcomes are known only for people with the {side} decision, or hardly anyone else, so "
            "wrong decisions cannot be counted.",
            lambda finding: finding.question in ERROR_RATES,
        )
    elif (known.target == (known.decided_positive if has_decisions else known.scores)).all():
        yield BlindSpot(
            "The model is right in every row, so its errors cannot be compared. Check that `data.target` is "
            "what happened later, and not the model’s own result.",
            lambda finding: traits_of(finding.check).rests_on == "errors",
        )


def _stored_labels(population: Population) -> dict[str | None, tuple[object, ...]]:
    """For the inputs of which the model stores every label that it knows."""
    feeds = population.scored.scoring.feeder.feeds
    return {feed.column: feed.expected.levels for feed in feeds if feed.expected.closed}


def _unknown_labels(population: Population, sweep: Sweep) -> Iterator[BlindSpot]:
    """A model that knows none of an input's labels answers just as one that has no use for the input."""
    scored, stored = population.scored, _stored_labels(population)
    coded = {grouping.name for grouping in scored.attributes if not grouping.banded}
    ignored = [
        name
        for name, feature in sorted(scored.features.items())
        if (feature.is_categorical or name in coded) and name not in stored and not feature.is_constant
        if not _moves_the_output(population, sweep, feature)
    ]
    if ignored:
        yield BlindSpot(
            f"The output is the same for every value of {listing(list(map(scored.spec.label_of, ignored)))}. "
            "Either the model has no use for such an input, or it does not know the data’s labels. Check "
            "them against its training data, and leave an unused input out of `model.inputs`.",
            lambda finding: finding.feature in ignored,
        )


def _moves_the_output(population: Population, sweep: Sweep, feature: Feature) -> bool:
    """Gives each row the next value in turn, so that a difference between any two values shows."""
    codes = pd.factorize(feature.column, use_na_sentinel=False)[0]
    first_rows = np.unique(codes, return_index=True)[1]
    rows = np.union1d(population.scored.draw.plain(_PROBED_ROWS).rows, first_rows[:_PROBED_ROWS])
    donors = np.concatenate([rows, first_rows[(codes[rows] + 1) % len(first_rows)]])
    values = feature.column.take(donors).reset_index(drop=True)
    own, changed = sweep.each(np.tile(rows, 2), values.to_frame(feature.name)).reshape(2, -1)
    return bool(np.abs(changed - own).max() > 1e-9 * population.sd)


def _unseen_groups(population: Population) -> Iterator[BlindSpot]:
    stored = _stored_labels(population)
    unseen = {
        (grouping.name, group)
        for grouping in population.scored.attributes
        if grouping.name in stored and not grouping.banded
        for group in grouping.groups
        if find_label(grouping.written(group), stored[grouping.name]) is None
    }
    if labels := sorted({population.spec.label_of(name) for name, _ in unseen}):
        yield BlindSpot(
            f"The model never saw some labels of {listing(labels)}, so its use of them cannot be measured. "
            "Check that they are spelled as in training.",
            lambda finding: bool(
                {(finding.feature, finding.group), (finding.feature, finding.reference)} & unseen
            ),
        )


def _free_text(population: Population, table: pd.DataFrame) -> Iterator[BlindSpot]:
    """Values are compared whole, so one word that reveals a group goes unseen in texts that all differ."""
    features = sorted(population.scored.features.items())
    unread = [name for name, feature in features if feature.is_categorical and _is_mostly_rare(table[name])]
    if unread:
        yield BlindSpot(
            f"Many rows have a value of {listing(list(map(population.spec.label_of, unread)))} that hardly "
            "any other row has, as in free text, so the audit cannot tell whether it reveals a group. Review "
            "such an input by hand.",
            lambda finding: finding.feature in unread,
        )


def _is_mostly_rare(column: pd.Series) -> bool:
    examined = column.value_counts(dropna=False).iloc[:MOST_LEVELS_EXAMINED]
    unread = len(column) - examined[examined > 2].sum()
    return bool(unread >= MIN_ROWS and unread > _MOST_ROWS_UNREAD * column.count())
