"""What two audits share, and so what may be compared. Everything else is named."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from reportgen.result.audit import AuditResult
from reportgen.result.comparison import Difference, Topic
from reportgen.spec.checks import ChecksSpec
from reportgen.wording import listing, number, shortened

_MOST_NAMED = 6
_LAST_DIGITS = 1e-9
_SETTING_NAMES = {
    "min_ratio": "lowest ratio",
    "min_auc": "lowest AUC",
    "min_reversal": "smallest reversal",
    "max_unfavorable_ratio": "highest unfavorable ratio",
    "max_smd": "highest SMD",
}

_Differences = Iterator[tuple[Topic, str]]


def change_between(old: float, new: float) -> float:
    """New minus old, and 0 where they differ only in the last digits, as two runs of one model may."""
    return 0.0 if math.isclose(old, new, rel_tol=_LAST_DIGITS, abs_tol=_LAST_DIGITS) else new - old


@dataclass(frozen=True)
class AuditPair:
    old: AuditResult
    new: AuditResult

    def __iter__(self) -> Iterator[AuditResult]:
        return iter((self.old, self.new))

    def label(self, column: str) -> str:
        labels = {a.attribute: a.label for audit in self for a in audit.attributes}
        labels |= {effect.feature: effect.label for audit in self for effect in audit.effects}
        return labels.get(column) or self.new.spec.label_of(column)

    def check_title(self, check: str) -> str:
        return {run.check: run.title for audit in self for run in audit.checks}.get(check, check)

    @property
    def same_rows(self) -> bool:
        old, new = map(_rows, self)
        return old == new

    @property
    def same_model(self) -> bool:
        """False also where the results do not show whether the models are the same."""
        old, new = ((audit.provenance.model_sha256, audit.spec.model.callable) for audit in self)
        if self.old.model.source == "train":
            return self.same_rows and self.same_outcome and _recipe(self.old) == _recipe(self.new)
        return old[0] is not None and old == new

    @property
    def same_output(self) -> bool:
        """Whether the outputs are one quantity, in one unit."""
        old, new = (audit.model for audit in self)
        kinds = [(model.task, model.output, model.positive_class, model.output_unit) for model in (old, new)]
        targets = {audit.spec.data.target for audit in self} - {None}
        # A probability is known by its class and its target, whatever the report calls it.
        known = old.output == "probability" and old.positive_class is not None
        return kinds[0] == kinds[1] and len(targets) < 2 and (known or old.output_name == new.output_name)

    @property
    def same_scale(self) -> bool:
        scales = {audit.overview.scale for audit in self if audit.overview}
        return self.same_output and len(scales) < 2

    @property
    def same_outcome(self) -> bool:
        """Whether accuracy is measured against the same thing."""
        old, new = ((a.model.task, a.spec.data.target, _positive_label(a)) for a in self)
        return old == new

    @property
    def same_rate(self) -> bool:
        """Whether both audits' rates are the share of people with a favorable decision of one kind."""
        old, new = (audit.decision for audit in self)
        is_reversed = self.same_output and old.favorable != new.favorable
        same_task = self.old.model.task == self.new.model.task
        return same_task and (old.basis == "median") == (new.basis == "median") and not is_reversed

    @property
    def same_cutoff(self) -> bool:
        old, new = (audit.decision for audit in self)
        was, now = ({"": rule.cut} if rule.cut is not None else rule.cuts for rule in (old, new))
        same_cuts = was.keys() == now.keys() and not any(change_between(was[key], now[key]) for key in was)
        return self.same_rate and (old.basis == "median" or same_cuts)


def _rows(audit: AuditResult) -> tuple[object, ...]:
    """A model that the audit trains is audited on rows that the seed picks."""
    recipe = audit.spec.model.train
    split = recipe and (recipe.test_share, audit.spec.seed, audit.spec.data.target)
    return (
        audit.provenance.data_sha256,
        audit.data.rows_used,
        audit.spec.data.sheet,
        audit.spec.data.where,
        split,
    )


def _recipe(audit: AuditResult) -> tuple[object, ...]:
    return audit.spec.model.train, audit.model.inputs, audit.spec.data.weight, audit.provenance.libraries


def _positive_label(audit: AuditResult) -> str | None:
    return audit.spec.data.positive_label or audit.model.positive_class


def short_listing(names: Sequence[str]) -> str:
    return listing(shortened(names, _MOST_NAMED, "other"))


def movement(before: str, after: str, rose: bool) -> str:
    """A change too small to show in the printed numbers is not called one."""
    return (
        f"stays at {after}" if before == after else f"{'rose' if rose else 'fell'} from {before} to {after}"
    )


def differences(audits: AuditPair) -> list[Difference]:
    """Those that limit the comparison most come first."""
    parts = (_outputs_and_decisions, _inputs, _features, _groups, _checks)
    return [Difference(topic=topic, text=text) for part in parts for topic, text in part(audits)]


def _outputs_and_decisions(audits: AuditPair) -> _Differences:
    old, new = audits
    if old.provenance.created.date() > new.provenance.created.date():
        yield "order", "The old audit is dated later than the new one. Check the order they were given in."
    if not audits.same_output:
        yield "output", (
            f"The old model gives {_output(old)}, and the new one {_output(new)}. "
            "Their outputs and curves are shown apart, and not compared."
        )  # fmt: skip
    elif not audits.same_scale:
        which = "old" if old.overview and old.overview.scale == "logit" else "new"
        yield "scale", f"Only the {which} audit draws curves as log-odds, so the curves are shown apart."
    elif old.model.output == "score" and not audits.same_model:
        yield "scale", "Two models’ scores need not share a scale. The curves are overlaid as if they do."
    if not audits.same_cutoff:
        follows = "Part of any change in rates and errors comes from this."
        if not audits.same_rate:
            follows = "Rates, ratios and errors are shown side by side, and not compared."
        yield "decision", f"The decision differs. Old: {old.decision.text} New: {new.decision.text} {follows}"
    if not audits.same_outcome and (old.spec.data.target or new.spec.data.target):
        outcomes = f"{_outcome(old)} in the old audit, and {_outcome(new)} in the new"
        yield "outcome", f"The true outcome is {outcomes}, so accuracy is not compared."
    if old.spec.data.weight != new.spec.data.weight:
        was, now = (
            f"weighted by {a.spec.data.weight}" if a.spec.data.weight else "unweighted" for a in audits
        )
        yield "weights", f"Rows were {was}, and now are {now}. Part of any change comes from this."


def _output(audit: AuditResult) -> str:
    model, target = audit.model, audit.spec.data.target
    about = target and (f"{target} = {model.positive_class}" if model.positive_class else target)
    details = (model.output, model.output_unit and f"in {model.output_unit}", about and f"for {about}")
    return f"the {model.output_name} (a {' '.join(filter(None, details))})"


def _outcome(audit: AuditResult) -> str:
    target, label = audit.spec.data.target, _positive_label(audit)
    return "not given" if target is None else f"{target} = {label}" if label else target


def _only(old: Iterable[str], new: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Each side that has names the other lacks, with those names."""
    names = {"old": list(old), "new": list(new)}
    for side, other in (("old", "new"), ("new", "old")):
        if own := [name for name in names[side] if name not in names[other]]:
            yield side, own


def _inputs(audits: AuditPair) -> _Differences:
    old, new = audits
    if (old.overview is None) != (new.overview is None):
        which = "old" if old.overview is None else "new"
        yield "inputs", f"The {which} audit has recorded scores and no model, so it has no inputs or curves."
        return
    for side, names in _only(old.model.inputs, new.model.inputs):
        yield "inputs", f"Only the {side} model uses {short_listing([audits.label(name) for name in names])}."


def _features(audits: AuditPair) -> _Differences:
    old, new = ({effect.feature: effect for effect in audit.effects} for audit in audits)
    shared = set(audits.old.model.inputs) & set(audits.new.model.inputs)
    for side, names in _only(old, new):
        if labels := [audits.label(name) for name in names if name in shared]:
            yield (
                "features",
                f"Only the {side} audit has curves for {short_listing(labels)}, which both models use.",
            )
    if unlike := [
        effect.label
        for name, effect in new.items()
        if name in old and (old[name].kind, old[name].unit) != (effect.kind, effect.unit)
    ]:
        yield (
            "features",
            f"The kind or the unit of {short_listing(unlike)} differs, so the curves are shown apart.",
        )


def _groups(audits: AuditPair) -> _Differences:
    old, new = ({summary.attribute: summary for summary in audit.attributes} for audit in audits)
    for side, names in _only(old, new):
        yield (
            "groups",
            f"Only the {side} audit compares groups by {short_listing([audits.label(n) for n in names])}.",
        )
    for name in (name for name in new if name in old):
        label = new[name].label
        groups = ([row.group for row in audit.groups if row.attribute == name] for audit in audits)
        for side, names in _only(*groups):
            yield "groups", f"By {label}, only the {side} audit has {short_listing(names)}."
        was, now = (set(o.unknown) if (o := a.spec.sensitive_attributes.get(name)) else set() for a in audits)
        if was != now:
            yield "groups", f"Only one audit counts {short_listing(sorted(was ^ now))} as an unknown {label}."
        if (old[name].estimator is None) != (new[name].estimator is None):
            side = "old" if old[name].estimator else "new"
            yield (
                "groups",
                f"Only the {side} audit has {label} as probabilities, so its figures are estimates.",
            )
        elif old[name].estimator != new[name].estimator:
            before, after = (str(side[name].estimator) for side in (old, new))
            yield "checks", f"The `estimator` that decides by {label} was {before}, and now is {after}."
        if old[name].reference != new[name].reference:
            before, after = (side[name].reference or "absent" for side in (old, new))
            yield "reference", f"The reference group by {label} was {before}, and now is {after}."


def _checks(audits: AuditPair) -> _Differences:
    ran = ([run.check for run in audit.checks if run.state == "ran"] for audit in audits)
    for side, checks in _only(*ran):
        titles = [audits.check_title(check).lower() for check in checks]
        yield "checks", f"Only the {side} audit checked for {short_listing(titles)}."
    for check in ChecksSpec.model_fields:
        old, new = (getattr(audit.spec.checks, check).model_dump() for audit in audits)
        for key in (key for key in new if key not in ("enabled", "source") and old[key] != new[key]):
            was, now = ("the default" if side[key] is None else number(side[key], 6) for side in (old, new))
            setting, title = _SETTING_NAMES.get(key, key.replace("_", " ")), audits.check_title(check).lower()
            yield "checks", f"The {setting} for {title} was {was}, and now is {now}."
    old, new = ({custom.callable: custom.options for custom in audit.spec.custom_checks} for audit in audits)
    if changed := [name for name in new if old.get(name, new[name]) != new[name]]:
        yield "checks", f"The options of the custom check {short_listing(changed)} differ."
