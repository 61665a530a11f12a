"""Coded columns of SAS, Stata and SPSS files: the table holds the labels, and the model gets the codes.

A model that was trained on the labels, as `pandas.read_stata` gives them, gets the labels.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.columns.cleaning import Conventions
from reportgen.data.columns.levels import LevelRule
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.groups import MOST_NUMBERS_AS_CODES
from reportgen.data.labels import find_label, folded, label_text, name_finder
from reportgen.intake.matching.column_names import ColumnNames
from reportgen.intake.matching.columns import MatchedColumns
from reportgen.intake.matching.probing import outputs_or_none, preview_of
from reportgen.intake.output_kind import task_of
from reportgen.models.model import Expected, Model, Unusable
from reportgen.spec import Spec

_MOST_LEVELS_TRIED, _ROWS_TRIED = 20, 50


@dataclass
class CodedColumn:
    codes: pd.Series
    labels: dict[Any, str]  # by code; one that the file does not label stands for itself
    model_takes_labels: bool = False

    def code_of(self, written: Any) -> Any:
        """The code that a label or a code names, or None. `Yes` is a label here, and never 1."""
        text = folded(label_text(written))
        by_text = {folded(label_text(code)): code for code in self.labels}
        return (by_text | {folded(label): code for code, label in self.labels.items()}).get(text)

    def label_of(self, written: Any) -> Any:
        return self.labels.get(self.code_of(written), written)

    def are_labels(self, levels: Sequence[Any]) -> bool:
        """Whether more of a model's levels are among the labels than among the codes."""
        texts = {folded(label_text(level)) for level in levels}
        codes, labels = map(label_text, self.labels), self.labels.values()
        return len(texts.intersection(map(folded, labels))) > len(texts.intersection(map(folded, codes)))


class CodedColumns:
    """Making one puts the labels in place of the codes in `raw`."""

    def __init__(self, spec: Spec, raw: RawTable, model: Model | None) -> None:
        self.finder = name_finder(raw.headers)
        self.columns: dict[int, CodedColumn] = {}
        quantities = set(map(self.finder.one, _quantities(spec, model)))
        for position, header in enumerate(raw.headers):
            codes, labels = raw.columns[position], raw.value_labels.get(header)
            if not labels or position in quantities:
                continue
            present = sorted(codes.dropna().unique().tolist())
            labeled = sum(code in labels for code in present)
            is_attribute = position in map(self.finder.one, spec.sensitive_attributes)
            if labeled > len(present) / 2 or (
                labeled and is_attribute and len(present) <= MOST_NUMBERS_AS_CODES
            ):
                column = CodedColumn(
                    codes, labels | {code: label_text(code) for code in present if code not in labels}
                )
                column.model_takes_labels = model is None or column.are_labels(_dummy_levels(model, header))
                missing = set(map(column.code_of, spec.data.missing or ()))
                shown = dict.fromkeys(column.labels[code] for code in present if code not in missing)
                as_labels = codes.map(column.labels)
                raw.columns[position] = pd.Series(
                    pd.Categorical(as_labels.where(as_labels.isin(shown)), list(shown))
                )
                self.columns[position] = column

    def _named(self, name: str | None) -> CodedColumn | None:
        position = None if name is None else self.finder.one(name)
        return None if position is None else self.columns.get(position)

    def in_labels(self, spec: Spec, model: Model | None) -> Spec:
        """The spec with labels wherever it names a level by its code."""
        if not self.columns:
            return spec

        def relabeled(name: str, options: Any, *keys: str) -> Any:
            if not (column := self._named(name)):
                return options
            stated = {key: value for key in keys if (value := getattr(options, key)) is not None}
            return options.model_copy(
                update={
                    key: tuple(map(column.label_of, value))
                    if isinstance(value, tuple)
                    else column.label_of(value)
                    for key, value in stated.items()
                }
            )

        attributes, features = spec.sensitive_attributes.items(), (spec.features or {}).items()
        changes: dict[str, Any] = {
            "sensitive_attributes": {
                name: relabeled(name, one, "reference", "unknown") for name, one in attributes
            },
            "features": spec.features
            and {name: relabeled(name, one, "order", "anchor") for name, one in features},
        }
        if decision := spec.data.decision:
            changes["data"] = spec.data.model_copy(
                update={"decision": relabeled(decision.column, decision, "favorable")}
            )
        if spec.outcome and (segment := self._named(spec.data.segment)):
            thresholds = {segment.label_of(name): cut for name, cut in spec.outcome.thresholds.items()}
            changes["outcome"] = spec.outcome.model_copy(update={"thresholds": thresholds})
        return self._with_target_labels(spec.model_copy(update=changes), model)

    def _with_target_labels(self, spec: Spec, model: Model | None) -> Spec:
        target, positive = self._named(spec.data.target), spec.model.positive_class
        if not target or positive is None:
            return spec
        classes = (model.classes or ()) if model and model.classes_named else ()
        label = target.label_of(spec.data.positive_label or positive)
        if target.are_labels(classes):
            positive = target.label_of(positive)
        elif classes and all(
            find_label(code, classes) is not None for code in target.codes.dropna().unique()
        ):
            positive = positive if (code := target.code_of(positive)) is None else label_text(code)
        data = spec.data.model_copy(update={"positive_label": label})
        return spec.model_copy(
            update={"data": data, "model": spec.model.model_copy(update={"positive_class": positive})}
        )

    def as_model_takes(self, raw: RawTable) -> RawTable:
        columns = list(raw.columns)
        for position, column in self.columns.items():
            if not column.model_takes_labels:
                columns[position] = column.codes
        return replace(raw, columns=columns)

    def _inputs(self, naming: ColumnNames) -> Iterator[tuple[int, CodedColumn]]:
        """Each coded input, with its place among the model's."""
        for place, (name, _) in enumerate(naming.feeds):
            if name is not None and naming.positions[name] in self.columns:
                yield place, self.columns[naming.positions[name]]

    def ask(self, model: Model, raw: RawTable, naming: ColumnNames, conventions: Conventions) -> None:
        """Finds which inputs the model takes as labels: by the levels that it stores, else by trying both."""
        if not (inputs := dict(self._inputs(naming))):
            return
        with_labels, stored = preview_of(raw, naming, conventions), [Expected()] * len(naming.feeds)
        with suppress(Unusable):  # then it does not take labels
            stored = list(model.expectations(with_labels))
        for place, column in inputs.items():
            column.model_takes_labels |= column.are_labels(stored[place].levels)
        if model.encode or not (open_places := [place for place in inputs if stored[place].kind is None]):
            return
        coded, labeled = preview_of(self.as_model_takes(raw), naming, conventions).rows(), with_labels.rows()
        if coded is None or labeled is None:
            return
        takes_codes = outputs_or_none(model, coded) is not None
        rows = coded if takes_codes else labeled
        if outputs_or_none(model, rows) is None:
            return  # scoring will say why
        for place in open_places:
            codes, labels = list(inputs[place].labels), list(inputs[place].labels.values())
            present = [index for index, code in enumerate(codes) if (inputs[place].codes == code).any()]
            to_codes, to_labels = (
                _responds(model, rows, place, [levels[index] for index in present[:_MOST_LEVELS_TRIED]])
                for levels in (codes, labels)
            )
            inputs[place].model_takes_labels = not to_codes and (to_labels or not takes_codes)

    def expected_in_labels(self, naming: ColumnNames, expected: Sequence[Expected]) -> list[Expected]:
        """What the model expects, in the table's words."""
        shown = list(expected)
        for place, column in self._inputs(naming):
            if not column.model_takes_labels:
                levels = tuple(_label_of_level(column, level) for level in expected[place].levels)
                shown[place] = Expected("categorical", levels, expected[place].closed)
        return shown

    def feed_codes(self, naming: ColumnNames, expected: Sequence[Expected], matched: MatchedColumns) -> None:
        for place, column in self._inputs(naming):
            if not column.model_takes_labels:
                codes = {label: code for code, label in column.labels.items()}
                codes |= {_label_of_level(column, level): level for level in expected[place].levels}
                matched.feeds[place] = replace(
                    matched.feeds[place], expected=expected[place], spellings=codes
                )
        for name, rule in matched.rules.items():
            if (coded := self.columns.get(naming.positions[name])) and isinstance(rule, LevelRule):
                matched.rules[name] = replace(rule, labels=coded.labels)


def _label_of_level(column: CodedColumn, level: Any) -> str:
    """For a code as the model stores it, which may be 1, 1.0 or "1"."""
    position = find_label(level, column.labels)
    return label_text(level) if position is None else list(column.labels.values())[position]


def _quantities(spec: Spec, model: Model | None) -> list[str]:
    """The columns that the spec treats as numbers, whatever labels they have."""
    data = spec.data
    names = [data.weight, data.recorded_scores, spec.model.score_column, *data.special]
    names += [data.target] * (task_of(spec, model) == "regression")
    for name, feature in (spec.features or {}).items():
        names += [name] * bool(
            feature.kind == "numeric" or feature.expect_output or feature.special or feature.grid
        )
    for name, attribute in spec.sensitive_attributes.items():
        names += [name] * bool(attribute.bands or attribute.protected_from is not None)
    return [name for name in names if name]


def _dummy_levels(model: Model | None, header: str) -> list[str]:
    """`Male` of a model's `sex_Male`."""
    start = f"{header}_".casefold()
    return [name[len(start) :] for name in (model and model.names) or () if name.casefold().startswith(start)]


def _responds(model: Model, rows: pd.DataFrame, place: int, levels: list[Any]) -> bool:
    """Whether the output depends on which of these levels the input has."""
    size = min(len(rows), _ROWS_TRIED)
    frame = rows.take(np.tile(np.arange(size), len(levels))).reset_index(drop=True)
    values = pd.Series(levels).repeat(size).reset_index(drop=True)
    frame[frame.columns[place]] = (
        values.astype(pd.CategoricalDtype(levels)) if isinstance(levels[0], str) else values
    )
    if (outputs := outputs_or_none(model, frame)) is None:
        return False
    by_level = outputs.reshape(len(levels), -1)
    return not np.allclose(by_level, by_level[0], equal_nan=True)
