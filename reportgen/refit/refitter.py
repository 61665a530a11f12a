"""Fits the audited model again, on any of its training rows and with any change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.dataset import Dataset
from reportgen.data.groups import Grouping
from reportgen.data.labels import find_label
from reportgen.errors import InputError
from reportgen.intake.scored_data import ScoredData
from reportgen.intake.scoring import predictor_of
from reportgen.intake.workers import Workers
from reportgen.models.cloning import FITTING_FUNCTION, Cloner, Trend
from reportgen.models.describing import describe
from reportgen.models.feeding import Feeder
from reportgen.models.importing import import_object
from reportgen.models.model import Model, Unusable
from reportgen.models.predictor import Predictor
from reportgen.progress import waiting_for_model
from reportgen.refit.blanking import Blanking
from reportgen.refit.changes import Change
from reportgen.refit.reweighing import reweighing
from reportgen.stats import MIN_ROWS


@dataclass(frozen=True)
class Refit:
    fitted: Any
    blanking: Blanking
    predictor: Predictor  # before blanking

    def scores(self, table: pd.DataFrame, feeder: Feeder) -> Floats:
        predictor = self.predictor
        whole_row = None if predictor.whole_row is None else self.blanking(predictor.whole_row)
        return replace(predictor, prepare=lambda rows: self.blanking(feeder(rows)), whole_row=whole_row)(
            table
        )


@dataclass(frozen=True)
class Refitter:
    """It is sent to workers whole, so it names no file."""

    scored: ScoredData  # set to work on one core of whichever process holds it
    training: Dataset  # every row has a target, which is the same way up as that of the audited rows
    feeder: Feeder  # for the training rows
    labels: np.ndarray  # the target, in the model's own classes
    method: Cloner | Callable[..., Any]  # or the user's fitting function
    # For the search:
    groupings: Mapping[str, Grouping] = field(default_factory=dict)  # of the training rows
    trends: Mapping[str, int] = field(default_factory=dict)  # 1 or -1, for the inputs to make monotone

    @classmethod
    def of(cls, scored: ScoredData) -> "Refitter":
        """Raises Unusable, with the fix, for a model that cannot be refitted."""
        scoring, spec = scored.scoring, scored.spec
        method = _method(scored)
        if scoring.training is not None:
            training, feeder = scoring.training, scoring.feeder
        elif scoring.refit_data is not None:
            training, feeder = scoring.refit_data.dataset, scoring.refit_data.feeder
        else:
            raise Unusable("Its training rows are not named.", "Give their file in `refit.data`.")
        training = training.where(~np.isnan(_target(training)))
        if len(training.table) < MIN_ROWS or np.ptp(_target(training)) == 0:
            cause = f"It needs {MIN_ROWS} training rows with a target, and more than one outcome among them."
            raise Unusable(cause, "Check the training rows.")
        labels = _labels(scored, training)
        if scoring.plan.positive_is_rest:  # a scorecard, whose audited target was turned to rise with it
            training = replace(training, target=1 - _target(training))
        one_core = spec.execution.model_copy(update={"jobs": 1, "dask": None})
        alone = replace(scored, spec=spec.model_copy(update={"execution": one_core}), workers=Workers())
        return cls(alone, training, feeder, labels, method)

    @property
    def cloner(self) -> Cloner | None:
        return self.method if isinstance(self.method, Cloner) else None

    @property
    def target(self) -> Floats:
        return _target(self.training)

    def settings(self, change: Change) -> dict[str, Any]:
        return self.cloner.simpler[change.simpler - 1] if self.cloner and change.simpler else {}

    def fit(self, change: Change, rows: Ints, seed: int) -> Refit:
        """`rows` are places among the training rows, and may repeat."""
        weights = self._weights(change, rows)
        if self.cloner and not self.cloner.takes_weights and np.ptp(weights) > 0:
            rows, weights = _in_proportion(rows, weights, seed), np.ones(len(rows))
        table = self.training.take(rows).table
        derivations = self.scored.derivations
        gone = {*change.dropped, *(one for name in change.dropped for one in derivations.followers(name))}
        blanking = Blanking.of(table, self.feeder, sorted(gone.intersection(derivations.inputs)))
        frame, labels = blanking(self.feeder(table)), self.labels[rows]
        if isinstance(self.method, Cloner):
            trends = self._trends(table, gone) if change.monotone else []
            uneven = weights if np.ptp(weights) > 0 else None
            with waiting_for_model("be fitted again"):
                fitted = self.method.fit(frame, labels, uneven, seed, self.settings(change), trends)
        else:
            np.random.seed(seed)  # noqa: NPY002 - what an estimator without a seed of its own draws from
            with waiting_for_model("be fitted again"):
                fitted = self.method(frame, pd.Series(labels, name=self.scored.spec.data.target), weights)
        return Refit(fitted, blanking, self.predictor_for(describe(fitted)))

    def predictor_for(self, model: Model) -> Predictor:
        """The user's function may return a kind of model with other classes than the audited one's."""
        scoring = self.scored.scoring
        kind, index = scoring.output_kind, None
        if model.classes:
            index = find_label(self.labels[self.target == 1][0], model.classes)
            if index is None and (model.classes_named or len(model.classes) > 2):
                raise ValueError(f"the refitted model has other classes, {model.classes}")
            index = 1 if index is None else index
        kind = replace(kind, classes=model.classes, class_index=index)
        return predictor_of(model, replace(scoring, output_kind=kind, advice=""))

    def _weights(self, change: Change, rows: Ints) -> Floats:
        own, outcome = self.training.weights[rows], self._is_high()[rows]
        weights = own.copy()
        for name, power in change.reweighed:
            weights *= reweighing(self.groupings[name].take(rows), outcome, own, power)
        return weights / weights.mean()  # so that their size does not undo a penalty

    def _is_high(self) -> Mask:
        if self.scored.model.task == "regression":
            return self.target > np.median(self.target)
        return self.target == 1

    def _trends(self, table: pd.DataFrame, gone: set[str]) -> list[Trend]:
        # Estimators constrain their second class, and the output may be about the first.
        sign = -1 if self.scored.scoring.output_kind.class_index == 0 else 1
        return [
            (table[name].to_numpy(dtype=float, na_value=np.nan), sign * trend)
            for name, trend in self.trends.items()
            if name not in gone
        ]


def _method(scored: ScoredData) -> Cloner | Callable[..., Any]:
    spec, model = scored.spec, scored.scoring.source.model
    if model is None:
        raise Unusable("The audit has recorded scores only.", "Name the model itself under `model`.")
    if not (spec.refit and spec.refit.callable):
        return Cloner(model)
    keys = ("refit", "callable")
    if not callable(function := import_object(spec, keys, spec.refit.callable)):
        raise InputError(spec.problem(keys, "This is not a function.", FITTING_FUNCTION))
    return function


def _target(rows: Dataset) -> Floats:
    return np.full(len(rows.table), np.nan) if rows.target is None else rows.target


def _labels(scored: ScoredData, training: Dataset) -> np.ndarray:
    kind, target = scored.scoring.output_kind, _target(training)
    if kind.task == "regression":
        return target
    if not kind.classes or kind.class_index is None:
        return target.astype(int)
    classes = np.array(kind.classes)
    if len(classes) == 2:
        return classes[np.where(target == 1, kind.class_index, 1 - kind.class_index)]
    codes, levels = pd.factorize(training.table[scored.spec.data.target])
    places = [find_label(level, kind.classes) for level in levels]
    if None in places:
        raise Unusable("The training rows' outcomes are not the model's classes.", "Use the same labels.")
    return classes[np.array(places)[codes]]


def _in_proportion(rows: Ints, weights: Floats, seed: int) -> Ints:
    """Repeats rows in place of weighting them. Each is drawn within one of its expected number of times."""
    places = np.arange(len(rows)) + np.random.default_rng(seed).random()
    return rows[np.searchsorted(np.cumsum(weights), places).clip(max=len(rows) - 1)]
