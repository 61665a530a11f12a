"""The first page of a comparison, in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reportgen.result.base import Estimate
from reportgen.result.comparison import FeatureChange, FlagChange, MetricChange, Point, Shift
from reportgen.result.scope import Metric
from reportgen.review.compare.comparability import AuditPair, change_between, movement, short_listing
from reportgen.review.compare.features import curve_units
from reportgen.wording import count, listing

_MOST_NAMED = 2
_LEADING_METRICS = ("accuracy", "auc", "rmse", "r2")
_GLOSSES = {"auc": " (how well it ranks people)", "r2": " (the share of variation that it explains)"}


def headline(flags: Sequence[FlagChange]) -> str:
    tally = Counter(flag.change for flag in flags)
    gone, remain = tally["cleared"] + tally["lapsed"], tally["changed"] + tally["unchanged"]
    if not flags:
        return "Neither audit has a flag."
    if not gone + remain:
        return f"The old audit had no flags; the new one has {tally['new']:,}."
    fates = [count(gone, "is gone", "are gone")] if gone else []
    fates += [count(remain, "remains", "remain")] if remain else []
    arrived = count(tally["new"], "is new", "are new") if tally["new"] else "None is new"
    return f"Of {count(gone + remain, 'flag')}, {listing(fates)}. {arrived}."


def flag_points(flags: Sequence[FlagChange], audits: AuditPair) -> Iterator[Point]:
    """In the words of the audits' own first pages."""
    change = {finding.id: flag.change for flag in flags for finding in (flag.old, flag.new) if finding}
    if arrived := [flag.new for flag in flags if flag.new and flag.change == "new"]:
        most = f"The most serious of {len(arrived):,}: " if arrived[1:] else ""
        yield Point(topic="New", text=most + arrived[0].summary)
    remaining = [s for s in audits.new.stories if any(change.get(id, "new") != "new" for id in s.findings)]
    cleared = [s for s in audits.old.stories if all(change.get(id) == "cleared" for id in s.findings)]
    for topic, lead, stories in (("Remaining", "", remaining), ("Cleared", "No longer found: ", cleared)):
        if stories:
            told = " ".join(f"{story.headline}." for story in stories[:_MOST_NAMED])
            more = f" And {count(len(stories) - _MOST_NAMED, 'other matter')}."
            yield Point(topic=topic, text=lead + told + (more if len(stories) > _MOST_NAMED else ""))
    cautions = []
    if lapsed := sum(flag.change == "lapsed" for flag in flags):
        cautions.append(
            f"{count(lapsed, 'flag is', 'flags are')} gone without being cleared: "
            "the new test is inconclusive, was not made, or is not the same test."
        )
    if errors := sum(finding.status == "error" for finding in audits.new.findings):
        cautions.append(f"In the new audit, {count(errors, 'test')} failed to run.")
    if cautions:
        yield Point(topic="Still open", text=" ".join(cautions))


def accuracy_point(performance: Sequence[MetricChange], audits: AuditPair) -> Point:
    compared = {m.new.name: (m.old, m.new) for m in performance if m.old and m.new and m.change is not None}
    pairs = [compared[name] for name in _LEADING_METRICS if name in compared]
    if not pairs:
        reason = "the audits do not measure it alike" if performance else "neither audit has true outcomes"
        return Point(topic="Accuracy", text=f"Not compared: {reason}.")
    sentences = [_metric_sentence(old, new, audits) for old, new in pairs]
    if any(change_between(old.estimate.value or 0, new.estimate.value or 0) for old, new in pairs):
        if not audits.same_rows:
            chance = all(_overlap(old.estimate, new.estimate) for old, new in pairs)
            also = "chance, or the change of rows" if chance else "the change of rows"
            sentences.append(f"Part of this may be {also}.")
        elif audits.same_cutoff and audits.old.spec.data.weight == audits.new.spec.data.weight:
            sentences.append("The rows are the same, so this comes from the change of model.")
    return Point(topic="Accuracy", text=" ".join(sentences))


def _metric_sentence(old: Metric, new: Metric, audits: AuditPair) -> str:
    def write(value: float) -> str:
        if new.unit == "output":
            return audits.new.model.units.level(value)
        return f"{value:.1%}" if new.unit == "share" else f"{value:z.3f}".replace("-", "−")

    was, now = old.estimate.value or 0, new.estimate.value or 0
    now = now if change_between(was, now) else was
    label = "The share of correct decisions" if new.name == "accuracy" else new.label
    return f"{label}{_GLOSSES.get(new.name, '')} {movement(write(was), write(now), rose=now > was)}."


def _overlap(old: Estimate, new: Estimate) -> bool:
    if old.low is None or old.high is None or new.low is None or new.high is None:
        return True
    return old.low <= new.high and new.low <= old.high


def model_point(features: Sequence[FeatureChange], audits: AuditPair) -> Iterator[Point]:
    if not (audits.old.overview and audits.new.overview):
        return
    old, new = (audit.model.inputs for audit in audits)
    sentences = ["It is the same model."] if audits.same_model else []
    if dropped := [audits.label(name) for name in old if name not in new]:
        sentences.append(f"It no longer uses {short_listing(dropped)}.")
    if added := [audits.label(name) for name in new if name not in old]:
        sentences.append(f"It now uses {short_listing(added)}.")
    measured = [feature for feature in features if feature.distance is not None]
    if most := max(measured, key=lambda feature: feature.distance or 0, default=None):
        amount = curve_units(audits.new).amount(most.distance or 0)
        among = "Among the inputs that both use, the" if dropped or added else "The"
        moved = f"{among} effect of {most.label} changed most, by up to {amount}."
        sentences.append(
            moved if most.distance else "Each input that both use has the same effect as before."
        )
    yield Point(topic="Model", text=" ".join(sentences) or "The effects of its inputs cannot be compared.")


def data_point(shifts: Sequence[Shift], audits: AuditPair) -> Point:
    was, now = (audit.data.rows_used for audit in audits)
    if audits.same_rows:
        return Point(topic="Data", text=f"Both audits use the same {count(now, 'row')}.")
    text = f"The data differs: {count(was, 'row')} before, and {now:,} now."
    if notable := [shift for shift in shifts if shift.notable]:
        text += f" The largest shift is in {notable[0].label}. {notable[0].text}"
        if notable[1:]:
            text += f" Also shifted: {short_listing([shift.label for shift in notable[1:]])}."
    elif shifts:
        text += " No group or feature shows a notable shift."
    return Point(topic="Data", text=text)
