"""Would anything do better? From the challengers and the search to what is stored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from reportgen.effects.measure import FeatureResponse
from reportgen.groups.comparisons import Population
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress
from reportgen.refit.challengers import Challenger
from reportgen.refit.fitting import Failure
from reportgen.refit.gaps import Gaps
from reportgen.refit.judging import Judge, Trial, leader
from reportgen.refit.proposals import inputs_behind, kept_inputs
from reportgen.refit.refitter import Refitter
from reportgen.refit.search import Finalist, Search
from reportgen.refit.sentences import Narrator
from reportgen.refit.swaps import swaps
from reportgen.refit.yardstick import Yardstick
from reportgen.result.refits import ALTERNATIVE_FILE, Alternatives, Candidate
from reportgen.spec.refit import AlternativesSpec
from reportgen.wording import count, listing, number

# A refit that trails the audited model by this much was not made as that was.
_POOR_REFIT = 0.03


def find_alternatives(
    scored: ScoredData,
    options: AlternativesSpec,
    refitter: Refitter | None,
    challengers: Sequence[Challenger],
    measured: Mapping[str, FeatureResponse],
    progress: Progress,
) -> tuple[Alternatives, dict[str, bytes]]:
    """The record, and the files to write beside the report."""
    judge, search, trials = _judge(scored, options), None, []
    if refitter and options.budget and judge.gaps.to_close:
        effects = {name: response.local.fit().at_rows() for name, response in measured.items()}
        search = Search(scored, refitter, judge, effects, options.budget, progress)
        search.run()
        trials += search.trials
    trials += [_challenge(scored, judge, challenger) for challenger in challengers]
    finalist = _choose(trials, judge, search, challengers, options)
    audited = Candidate(name="audited model", label="audited model", kind="audited", standing="baseline")
    audited = judge.reported(audited, replace(judge.in_use, cutoff=scored.decision.cut))
    narrator = Narrator(scored, judge, audited, [trial.record for trial in trials])
    after = finalist and judge.audited.measure(finalist.scores)
    file = finalist.file if finalist else None
    record = Alternatives(
        chosen=narrator.chosen and narrator.chosen.name,
        summary=narrator.summary(),
        method=" ".join(_method(scored, judge, search, bool(challengers))),
        cost=narrator.cost_of_chosen(),
        warnings=[*narrator.warnings_on_chosen(), *_search_warnings(judge, search)],
        notes=[*_saving_notes(narrator, file), *_search_notes(scored, judge, search)],
        metric="r2" if judge.audited.is_regression else "auc",
        fits=search.fits if search else 0,
        gaps=list(narrator.gaps()),
        audited=audited,
        candidates=list(narrator.candidates),
        swaps=list(swaps(scored, judge.audited, judge.in_use, after)) if after else [],
        challenger_sha256={one.name: one.sha256 for one in challengers if one.sha256},
    )
    return record, {ALTERNATIVE_FILE: file} if isinstance(file, bytes) else {}


def _judge(scored: ScoredData, options: AlternativesSpec) -> Judge:
    gaps = Gaps.of(Population(scored))
    audited = Yardstick(scored, scored.dataset, {one.name: one for one in scored.groupings}, gaps.contrasts)
    in_use = audited.measure(scored.scores, scored.favored(scored.scores).astype(float))
    return Judge(gaps, audited, in_use, options.max_loss)


def _challenge(scored: ScoredData, judge: Judge, challenger: Challenger) -> Trial:
    """It may have been trained on the rows set aside, so it is judged on the audited rows."""
    spec, own = scored.spec, scored.derivations.columns
    record = Candidate(name=challenger.name, label=challenger.name, kind="challenger", standing="failed")
    if isinstance(challenger.scores, Failure):
        return Trial(record).judged("failed", challenger.scores.reason)
    measured = judge.audited.measure(challenger.scores)
    trial = judge.trial(record, None, measured, judge.in_use, measured)
    if added := [name for name in spec.sensitive_attributes if name in challenger.inputs and name not in own]:
        labels = listing([spec.label_of(name) for name in added])
        return trial.judged("reads_attribute", f"It takes {labels}, which the audited model does not.")
    return trial


def _choose(
    trials: list[Trial],
    judge: Judge,
    search: Search | None,
    challengers: Sequence[Challenger],
    options: AlternativesSpec,
) -> Finalist | None:
    """Rewrites the trial of each leader in turn, until one holds up."""
    chosen = None
    while not chosen and (first := leader(trials)):
        place = trials.index(first)
        if first.change is None or search is None:
            scores = next(one.scores for one in challengers if one.name == first.record.name)
            finalist = scores if isinstance(scores, Failure) else Finalist(scores, None)
        elif search.fits < options.budget:
            finalist = search.fit_on_all_rows(first.change, options.save)
        else:
            trials[place] = first.judged("unconfirmed", "The budget left no fit on all training rows.")
            continue
        if isinstance(finalist, Failure):
            trials[place] = first.judged("failed", finalist.reason)
        else:
            trials[place] = judge.confirmed(first, judge.audited.measure(finalist.scores))
            chosen = finalist if trials[place].record.standing == "chosen" else None
    if search:
        search.finish()
    return chosen


def _method(scored: ScoredData, judge: Judge, search: Search | None, has_challengers: bool) -> Iterator[str]:
    if not (search or has_challengers):
        return
    within = ", in each segment" if scored.decision.cut is None else ""
    yield f"Every candidate favors the same share of people as the audited model{within}."
    if scored.spec.data.weight:
        yield "Numbers of people are weighted, and scaled to the number of rows."
    if probable := listing([scored.spec.label_of(name) for name in scored.spec.probable_attributes]):
        yield (
            f"By {probable}, rates and ratios are the regression estimates, and the weighted gaps would be "
            "smaller. People swapped in and out are sums of probabilities."
        )
    if search:
        yield (
            f"Candidates were fitted on {count(len(search.fit_rows), 'training row')}, and judged on "
            f"{len(search.set_aside):,} others that were set aside. The leader was then fitted on them all."
        )
    if has_challengers:
        yield "Challengers were judged on the audited rows."
    yield (
        f"The choice is the one with the smallest gaps that loses at most {number(judge.max_loss)} of "
        f"{judge.metric}, as the spec allows, and makes no group markedly worse off. "
        "The figures are from the audited rows."
    )


def _saving_notes(narrator: Narrator, file: bytes | Failure | None) -> Iterator[str]:
    if isinstance(file, Failure):
        yield f"The chosen model could not be saved. {file.reason}"
    elif file and narrator.chosen:
        cutoff = narrator.chosen.cutoff
        at = "a cutoff of its own in each segment" if cutoff is None else f"a threshold of {cutoff:.6g}"
        yield f"The run saves it as {ALTERNATIVE_FILE}. It favors the same share of people at {at}."


def _search_warnings(judge: Judge, search: Search | None) -> Iterator[str]:
    if search and (shortfall := -(search.trials[0].record.performance_change.value or 0)) > _POOR_REFIT:
        yield (
            f"Refitted as it is, the model has {shortfall:.3f} less {judge.metric} than the audited one, and "
            "the candidates may share that handicap. Check that the training rows and settings are its own."
        )


def _search_notes(scored: ScoredData, judge: Judge, search: Search | None) -> Iterator[str]:
    if search is None:
        return
    kept = kept_inputs(scored)
    if search.untried:
        yield f"The budget left {count(len(search.untried), 'more candidate')} untried."
    groupings = {one.grouping.label: one.grouping.parts for one in judge.gaps.to_close}
    if barred := [label for label, parts in groupings.items() if kept & inputs_behind(scored, parts)]:
        yield f"Reweighing by {listing(barred)} was not tried, since the spec keeps that as an input."
