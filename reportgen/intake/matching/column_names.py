"""Gives each column one name, however the spec, the model and the data spell it."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from reportgen.data.formats.raw_table import UNNAMED, RawTable
from reportgen.data.labels import name_finder, quoted, tidy
from reportgen.data.slices import slice_columns
from reportgen.errors import InputError, Problem, suggest
from reportgen.intake.sources import ModelSource
from reportgen.models.model import Model
from reportgen.spec import Spec
from reportgen.spec.derived import derived_mentions, formulas_of
from reportgen.spec.formula import renamed
from reportgen.spec.messages import MOST_PROBLEMS
from reportgen.spec.origin import KeyPath
from reportgen.spec.refit_rules import challenger_columns
from reportgen.wording import count

_DATA_KEYS = ("target", "weight", "recorded_scores", "id")
_INPUTS = ("model", "inputs")
_MOST_MISSING_LISTED = 10


@dataclass
class ColumnNames:
    spec: Spec
    positions: dict[str, int] = field(default_factory=dict)  # in the raw table, of each column that is needed
    others: dict[str, int] = field(default_factory=dict)
    # In the model's order: each input's name (None if it is absent or unused) and the model's word for it.
    feeds: list[tuple[str | None, Hashable]] = field(default_factory=list)
    stated_inputs: tuple[str, ...] = ()  # by the model or the spec, and not just taken from the data
    repairs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.feeds if name is not None)


def mentions(spec: Spec) -> Iterator[tuple[KeyPath, str]]:
    """Every column that the spec names, with its place. The first spelling of each is the one kept."""
    yield from _of_inputs(spec)
    for name in spec.sensitive_attributes:
        yield from ((("sensitive_attributes", name), column) for column in spec.attribute_columns(name))
    yield from ((("data", key), name) for key in _DATA_KEYS if (name := getattr(spec.data, key)))
    yield from ((("data", "special", name), name) for name in spec.data.special)
    yield from ((("data", kind), name) for kind, name in slice_columns(spec).items())
    yield from ((("data", "other_outcomes", name), name) for name in spec.data.other_outcomes)
    yield from ((("controls", name), name) for name in spec.controls)
    yield from challenger_columns(spec)
    if spec.model.score_column is not None:
        yield ("model", "score_column"), spec.model.score_column


def _outcome_columns(spec: Spec) -> Iterator[str]:
    """Like the target, these are no inputs unless the model or the spec says so."""
    yield from spec.data.other_outcomes
    yield from spec.attribute_columns(*spec.probable_attributes)
    yield from (name for keys, name in challenger_columns(spec) if keys[-1] == "score_column")
    if spec.data.decision:
        yield spec.data.decision.column


def _of_inputs(spec: Spec) -> Iterator[tuple[KeyPath, str]]:
    yield from ((("model", "inputs", name), name) for name in spec.model.inputs or ())
    yield from curve_mentions(spec)


def curve_mentions(spec: Spec) -> Iterator[tuple[KeyPath, str]]:
    yield from ((("features", name), name) for name in spec.features or ())
    yield from ((("pairs", index), name) for index, pair in enumerate(spec.pairs or ()) for name in pair)
    yield from ((("report", "feature_notes", name), name) for name in spec.report.feature_notes)


def no_curve_problem(spec: Spec, keys: KeyPath, name: str, inputs: tuple[str, ...]) -> Problem:
    fix = f"{suggest(name, inputs)} If an input follows from it, say so under `derived`."
    return spec.problem(keys, f"{name!r} is not an input of the model, so it has no curve.", fix)


def resolve_names(
    spec: Spec, raw: RawTable, source: ModelSource | None, asked: Mapping[int, str] | None = None
) -> ColumnNames:
    """`source` is None if the model failed to load. `asked` are the spellings that a function looks for."""
    return _NameResolver(spec, raw, asked or {}).resolve(source)


class _NameResolver:
    def __init__(self, spec: Spec, raw: RawTable, asked: Mapping[Any, str]) -> None:
        self.spec, self.headers, self.asked = spec, raw.headers, asked
        self.finder = name_finder(raw.headers)
        self.names: dict[int, str] = {}
        self.naming = ColumnNames(spec)

    def resolve(self, source: ModelSource | None) -> ColumnNames:
        for keys, name in mentions(self.spec):
            self._claim(name, keys)
            if len(self.naming.problems) == MOST_PROBLEMS:
                raise InputError(*self.naming.problems)
        if source is not None and source.kind == "score_column":
            self._without_curves()
        elif source is not None:
            self._find_inputs(source)
            self._require_inputs()
            if self.spec.model.inputs or (source.model and source.model.names):
                self.naming.stated_inputs = self.naming.inputs
        for keys, name in derived_mentions(self.spec):
            # A formula's spelling never becomes the column's, which a function may look for.
            position = self.finder.one(name)
            self._claim(name if position is None else tidy(self.headers[position]), keys)
        naming = self.naming
        naming.positions = {name: position for position, name in sorted(self.names.items())}
        times = Counter(map(tidy, self.headers))
        for position, header in enumerate(map(tidy, self.headers)):
            if position not in self.names and times[header] == 1 and header not in naming.positions:
                naming.others[header] = position
        self._set_namesakes_aside()
        if respelled := [p for p, name in sorted(self.names.items()) if self.headers[p] != name]:
            which = f"{count(len(respelled), 'column name')} in the data"
            example = f"{self.headers[respelled[0]]!r} was read as {self.names[respelled[0]]!r}"
            naming.repairs.insert(0, f"{which} differed in case, spaces or punctuation: {example}.")
        naming.spec = self._respelled_spec()
        self._keep_the_id_apart()
        return naming

    def _keep_the_id_apart(self) -> None:
        """An audit does not read the ids, unless the model takes them."""
        spec = self.naming.spec
        for keys, name in (*mentions(spec), *derived_mentions(spec)):
            if name == spec.data.id and keys != ("data", "id") and name not in self.naming.inputs:
                cause = f"{name!r} is also `data.id`, which only names the rows and is no part of an audit."
                self._problem(keys, cause, "Use another column here, or remove `data.id`.")

    def _set_namesakes_aside(self) -> None:
        """A column must not be taken for the attribute of its name that is read from probabilities."""
        naming = self.naming
        for name in self.spec.probable_attributes:
            if set(self.finder.all(name)) & set(self.names):
                cause = f"{name!r} names these probabilities, and also a column that the audit uses."
                fix = f"Give the attribute another name, such as `probable_{name}`."
                self._problem(("sensitive_attributes", name), cause, fix)
            elif self.finder.all(name):
                naming.others.pop(name, None)
                naming.notes.append(f"The column {name!r} is not used: its groups come from probabilities.")

    def _problem(self, keys: KeyPath, cause: str, fix: str = "") -> None:
        self.naming.problems.append(self.spec.problem(keys, cause, fix))

    def _claim(self, name: str, keys: KeyPath) -> int | None:
        found = self.finder.all(name)
        if len(found) == 1:
            self.names.setdefault(found[0], name)
            return found[0]
        if found:
            cause = f"The data has {len(found)} columns that could be {name!r}."
            self._problem(keys, cause, "Rename or remove all but one.")
        else:
            self._problem(keys, f"The data has no column {name!r}.", self._nearest(name))
        return None

    def _nearest(self, name: str) -> str:
        if len(self.headers) == 1:
            return f"It was read as one column, {self.headers[0][:60]!r}: check `data.separator`."
        if "," in name and all(map(self.finder.all, name.split(","))):
            return f"A list needs brackets: [{name}]."
        return suggest(name, map(tidy, self.headers))

    def _name_of(self, written: str) -> str:
        position = self.finder.one(written)
        return written if position is None else self.names.get(position, written)

    def _without_curves(self) -> None:
        if self.spec.features or self.spec.pairs:
            self.naming.notes.append("The spec lists features, but recorded scores cannot give their curves.")
        self.spec = self.spec.model_copy(update={"features": None, "pairs": None})

    def _find_inputs(self, source: ModelSource) -> None:
        model, listed = source.model, self.spec.model.inputs
        if model is not None and model.names is not None:
            self._by_stored_names(model, source.keys)
        else:
            positions = list(map(self.finder.one, listed)) if listed else self._all_columns(source.keys)
            width = model.width if model else None
            for index, position in enumerate(positions):
                name = None if position is None else self.names[position]
                by_name = position is not None and not width
                self.naming.feeds.append((name, self.asked.get(position, name) if by_name else index))
            if width:
                self._by_position(width)
        if repeated := [name for name, times in Counter(self.naming.inputs).items() if times > 1]:
            cause = f"The column {repeated[0]!r} would stand for more than one input."
            self._problem(_INPUTS, cause, "Give each input a column of its own.")

    def _all_columns(self, keys: KeyPath) -> list[int | None]:
        reserved = {self.finder.one(name) for key in _DATA_KEYS if (name := getattr(self.spec.data, key))}
        reserved |= {self.finder.one(name) for name in _outcome_columns(self.spec)}
        positions: list[int | None] = []
        for position, header in enumerate(self.headers):
            if header.startswith(UNNAMED) and position not in self.names:
                self.naming.notes.append(f"Column {position + 1} has no name, and is not used as an input.")
            elif position not in reserved:
                positions.append(self._claim(self.asked.get(position, tidy(header)), keys))
        if not positions and not self.naming.problems:
            self._problem(keys, "The data has no column that could be an input.", self._nearest(""))
        return positions

    def _by_position(self, width: int) -> None:
        given = len(self.naming.feeds)
        if given != width:
            where = "`model.inputs` lists" if self.spec.model.inputs else "the data offers"
            cause = f"The model takes {count(width, 'column')} and stores no names, but {where} {given}."
            self._problem(_INPUTS, cause, "List them in `model.inputs`, in the order of training.")
            self.naming.feeds.clear()
        else:
            order = "`model.inputs`" if self.spec.model.inputs else "the data"
            self.naming.notes.append(
                f"The model stores no column names, so its inputs were given in the order of {order}. "
                "That order could not be checked against training."
            )

    def _by_stored_names(self, model: Model, keys: KeyPath) -> None:
        stored = model.names or ()
        wanted = name_finder(name for _, name in _of_inputs(self.spec))
        sought = {name: name for name in stored if name not in model.unused or wanted.all(name)}
        if self.spec.model.inputs:
            sought = self._as_listed(model, self.spec.model.inputs)
        else:
            self._report_absent([name for name in sought if not self.finder.all(name)], keys)
        for name in stored:
            column = sought.get(name)
            found = self.finder.all(column) if column is not None else []
            if column is not None and found and found[0] not in self.names:
                self._claim(_unmangled(column, self.headers[found[0]], model), keys)
            self.naming.feeds.append((self.names.get(found[0]) if len(found) == 1 else None, name))

    def _as_listed(self, model: Model, listed: tuple[str, ...]) -> dict[str, str]:
        """The spec's name for each of the model's. Wholly different names go by their place in the list."""
        stored, finder = model.names or (), name_finder(listed)
        places = {name: finder.one(name) for name in stored}
        matched = {name: listed[place] for name, place in places.items() if place is not None}
        absent = [name for name in stored if name not in matched and name not in model.unused]
        extra = [name for name in listed if name not in matched.values()]
        in_place = all(places[name] in (None, place) for place, name in enumerate(stored))
        if absent and len(listed) == len(stored) and in_place:
            for name, column in zip(stored, listed, strict=True):
                if name not in matched:
                    repair = f"The column {column!r} was given to the model as its input {name!r}."
                    self.naming.repairs.append(repair)
            return dict(zip(stored, listed, strict=True))
        if absent:
            self._problem(_INPUTS, f"The model also needs {quoted(absent)}.", "Add that, or remove `inputs`.")
        for name in extra:
            self._problem((*_INPUTS, name), f"The model has no input {name!r}.", suggest(name, stored))
        return matched

    def _report_absent(self, absent: list[str], keys: KeyPath) -> None:
        if len(absent) > _MOST_MISSING_LISTED:
            fix = "If it was trained on encoded columns, save the whole pipeline or wrap it in a `callable`."
            self._problem(keys, f"The model needs columns that the data lacks: {quoted(absent)}.", fix)
            return
        for name in absent:
            fix = f"{self._nearest(name)} `model.inputs` can give the data's names, in the model's order."
            self._problem(keys, f"The model needs a column {name!r}, which the data lacks.", fix)

    def _require_inputs(self) -> None:
        inputs = self.naming.inputs
        sources = [name for formula in formulas_of(self.spec).values() for name in formula.columns]
        # Whether an input follows from an attribute is known only once the values are read.
        possible = {*map(self.finder.one, (*inputs, *sources, *self.spec.sensitive_attributes)), None}
        for keys, name in curve_mentions(self.spec):
            if inputs and self.finder.one(name) not in possible:
                self.naming.problems.append(no_curve_problem(self.spec, keys, name, inputs))
        if self.spec.data.target and self._name_of(self.spec.data.target) in inputs:
            fix = "Name another target, or leave it out of `model.inputs`."
            self._problem(("data", "target"), "The target is also an input of the model.", fix)

    def _respelled_spec(self) -> Spec:
        spec, name = self.spec, self._name_of

        def keyed(keys: KeyPath, entries: Mapping[str, object]) -> dict[str, object]:
            renamed = {name(key): value for key, value in entries.items()}
            if len(renamed) < len(entries):
                self._problem(keys, "One column is listed twice, in two spellings.", "Remove the repeat.")
            return renamed

        def grouped(key: str, groups: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
            return tuple(
                tuple(keyed((key, index), dict.fromkeys(group))) for index, group in enumerate(groups)
            )

        scores = spec.model.score_column
        of_model = {"inputs": self.naming.inputs or None, "score_column": scores and name(scores)}
        columns: dict[str, object] = {
            key: name(column) for key in _DATA_KEYS if (column := getattr(spec.data, key))
        }
        special = {"special": keyed(("data", "special"), spec.data.special)}
        columns["segment"] = spec.data.segment and name(spec.data.segment)
        columns["other_outcomes"] = (
            *keyed(("data", "other_outcomes"), dict.fromkeys(spec.data.other_outcomes)),
        )
        for key in ("period", "decision"):
            if section := getattr(spec.data, key):
                columns[key] = section.model_copy(update={"column": name(section.column)})
        attributes = {
            key: one.model_copy(update={"probabilities": {g: name(c) for g, c in one.probabilities.items()}})
            for key, one in spec.sensitive_attributes.items()
        }
        notes = keyed(("report", "feature_notes"), spec.report.feature_notes)
        formulas = {column: text and renamed(text, name) for column, text in spec.derived.items()}
        return spec.model_copy(
            update={
                "derived": keyed(("derived",), formulas),
                "model": spec.model.model_copy(update=of_model),
                "data": spec.data.model_copy(update=columns | special),
                "features": spec.features and keyed(("features",), spec.features),
                "sensitive_attributes": keyed(("sensitive_attributes",), attributes),
                "controls": tuple(keyed(("controls",), dict.fromkeys(spec.controls))),
                "intersections": grouped("intersections", spec.intersections),
                "pairs": spec.pairs and grouped("pairs", spec.pairs),
                "report": spec.report.model_copy(update={"feature_notes": notes}),
            }
        )


def _unmangled(stored: str, header: str, model: Model) -> str:
    """Some libraries store `my inc` as `my_inc`; the data's spelling is the real one."""
    return tidy(header) if model.underscores_names and re.sub(r"\W", "_", tidy(header)) == stored else stored
