"""What a custom check is given, and how one is loaded and run."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.checks.context import CheckContext
from reportgen.checks.written_names import with_labeled_groups
from reportgen.effects.measure import FeatureResponse, measure_ice
from reportgen.errors import InputError, suggest
from reportgen.groups.comparisons import GroupComparison
from reportgen.intake.decision import cutoffs_of, is_favored
from reportgen.models.importing import import_object
from reportgen.result.findings import Finding
from reportgen.result.traits import Traits
from reportgen.spec import Spec

CheckFunction = Callable[[CheckContext], list[Finding]]


class Evidence:
    """The audited rows and the model, for a custom check: `check(evidence, options)` returns findings.

    Every Series shares the index of `data`, and is the caller's own copy. An audit of more than 100,000 rows
    gives a sample of them, which `weights` scales up to the whole.
    """

    def __init__(self, context: CheckContext) -> None:
        self._context, self._scoring = context, context.scored.scoring

    @property
    def data(self) -> pd.DataFrame:
        """The rows."""
        return self._scoring.dataset.table.copy()

    @property
    def scores(self) -> pd.Series:
        """The model's output for each row."""
        return pd.Series(self._scoring.scores, copy=True)

    @property
    def weights(self) -> pd.Series:
        """How much each row counts."""
        return pd.Series(self._scoring.dataset.weights, copy=True)

    @property
    def target(self) -> pd.Series | None:
        """1 for the positive class and 0 for any other, or a regression's outcome. NaN where not known."""
        target = self._scoring.dataset.target
        return None if target is None else pd.Series(target, copy=True)

    @property
    def favored(self) -> pd.Series | None:
        """Whether each row gets the favorable decision. None if the spec has no `outcome`."""
        rule = self._context.scored.decision
        cutoffs = cutoffs_of(rule, self._scoring.dataset.table)
        return pd.Series(is_favored(rule, self._scoring.scores, cutoffs)) if rule.favorable else None

    @property
    def favorable(self) -> str | None:
        """Which output is good for the person: "high" or "low"."""
        return self._context.scored.decision.favorable

    @property
    def output_sd(self) -> float:
        """The standard deviation of the output over all rows."""
        return self._context.sd

    @property
    def features(self) -> tuple[str, ...]:
        """The model's inputs that vary. Empty when the audit has recorded scores only."""
        return tuple(sorted(self._context.measured))

    @property
    def attributes(self) -> tuple[str, ...]:
        """The sensitive attributes, then the intersections, named like "sex × race"."""
        return tuple(comparison.grouping.name for comparison in self._context.comparisons)

    def groups(self, attribute: str) -> pd.Series:
        """Each row's group, as a categorical Series that is missing where the group is not known."""
        grouping = self._comparison(attribute).grouping
        return pd.Series(grouping.categorical().rename_categories(grouping.written), name=attribute)

    def membership(self, attribute: str) -> pd.DataFrame:
        """Rows by groups: 1 or 0, or the probability if only that is known, when `groups` is an error."""
        grouping = self._comparison(attribute).grouping
        return pd.DataFrame(
            grouping.membership().toarray(), columns=[*map(grouping.written, grouping.groups)]
        )

    def reference(self, attribute: str) -> str | None:
        """The group that the built-in checks compare the others with. None if no row has a known group."""
        comparison = self._comparison(attribute)
        grouping = comparison.grouping
        return grouping.written(grouping.groups[comparison.reference]) if comparison.statistics else None

    def predict(self, rows: pd.DataFrame) -> Floats:
        """The model's output for rows that have the columns of `data`. Derived columns follow edits."""
        scored = self._context.scored
        return self._context.sweep.predictor(scored.derivations.follow_edits(rows, scored.dataset.table))

    def ice(self, feature: str) -> pd.DataFrame:
        """Outputs for a sample of rows (the index), with the feature set to each value (the columns).

        Small groups are oversampled, so compare groups rather than averaging over all rows.
        """
        measured = self._measured(feature)
        ice = measured.ice or measure_ice(self._context.scored, self._context.sweep, measured.local)
        about = measured.feature
        columns = (
            [about.written_levels[k] for k in ice.levels] if about.is_categorical else about.shown(ice.points)
        )
        return pd.DataFrame(ice.matrix, index=np.array(ice.sample.rows), columns=columns, copy=True)

    def ale(self, feature: str) -> pd.Series:
        """The feature's centered accumulated local effect, at each row's own value."""
        return pd.Series(self._measured(feature).local.fit().at_rows(), name=feature)

    def _comparison(self, attribute: str) -> GroupComparison:
        if attribute not in self.attributes:
            hint = suggest(attribute, self.attributes)
            raise ValueError(f"{attribute!r} is not a sensitive attribute. {hint}")
        return self._context.comparisons[self.attributes.index(attribute)]

    def _measured(self, feature: str) -> FeatureResponse:
        self._context.require_model()
        if feature not in self.features:
            raise ValueError(f"{feature!r} is not an input that varies. {suggest(feature, self.features)}")
        return self._context.measured[feature]


def load_custom_checks(spec: Spec) -> dict[Traits, CheckFunction]:
    checks: dict[Traits, CheckFunction] = {}
    taken = set(type(spec.checks).model_fields)
    for index, custom in enumerate(spec.custom_checks):
        keys, name = ("custom_checks", index), custom.callable.rpartition(":")[2].strip()
        function = import_object(spec, keys, custom.callable)
        if name in taken:
            cause = f"There is already a check named {name!r}."
            raise InputError(spec.problem(keys, cause, "Give the function a name of its own."))
        try:
            inspect.signature(function).bind(None, None)
        except (TypeError, ValueError) as error:
            cause = f"{name!r} is not a function of two arguments."
            fix = f"Define it as `{name}(evidence, options)`."
            raise InputError(spec.problem(keys, cause, fix)) from error
        taken.add(name)
        title = custom.title or name.replace("_", " ").strip().capitalize()
        asks = (inspect.getdoc(function) or title).partition("\n")[0]
        checks[Traits(name, title, asks)] = partial(_run, name, function, custom.options)
    return checks


def _run(
    name: str, function: Callable[..., Any], options: dict[str, Any], context: CheckContext
) -> list[Finding]:
    returned = function(Evidence(context), copy.deepcopy(options))
    findings: dict[str, Finding] = {}
    is_several = isinstance(returned, Iterable) and not isinstance(returned, Finding | Mapping)
    for item in returned if is_several else [returned]:
        if not isinstance(item, Finding):
            raise TypeError(f"it returned {type(item).__name__}, where a list of reportgen.Finding is needed")
        finding = Finding.model_validate(dict(item) | {"id": "", "check": name, "disposition": None})
        if findings.setdefault(finding.id, finding) is not finding:
            raise ValueError(f"two findings have the id {finding.id}; give each its own `question`")
    return with_labeled_groups([*findings.values()], context.scored.groupings)
