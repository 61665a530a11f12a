"""The rows to explain, read the way that the audited rows were. They need only the model's inputs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.data.columns.cleaning import ColumnNeeds, Conventions, clean_column
from reportgen.data.columns.dates import DateRule
from reportgen.data.columns.distinct_values import unreadable_in
from reportgen.data.columns.levels import LevelRule
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.formats.reading import read_table
from reportgen.data.labels import label_text, name_finder, quoted, tidy
from reportgen.data.where import RowChoice, choose_rows
from reportgen.errors import InputError, Problem, suggest
from reportgen.intake.scored_data import ScoredData
from reportgen.result.scope import LeftOut
from reportgen.wording import count, listing

_MOST_ROWS_NAMED = 5


@dataclass(frozen=True)
class Applicants:
    """Rows count from 0 here, and from 1 in messages."""

    scored: ScoredData
    raw: RawTable
    is_audited_data: bool

    @classmethod
    def read(cls, scored: ScoredData, source: Path | pd.DataFrame, is_audited_data: bool) -> "Applicants":
        spec = scored.spec
        names = [*scored.scoring.plan.headers.values(), *spec.data.where]
        return cls(scored, read_table(source, spec, names), is_audited_data)

    def ids(self) -> np.ndarray | None:
        """As text, and empty where one is missing. None without `data.id`."""
        if not (name := self.scored.spec.data.id):
            return None
        column = self._column(name)
        return np.array(["" if pd.isna(value) else tidy(label_text(value)) for value in column], dtype=object)

    def row_numbered(self, number: int) -> int:
        if isinstance(number, bool) or not isinstance(number, int | np.integer):
            raise self._error(f"{number!r} is not a row's number.", "Give a whole number, or use `id`.")
        if not 1 <= number <= self.raw.rows:
            cause = f"There is no row {number}: the data has {count(self.raw.rows, 'row')}."
            raise self._error(cause, "Rows count from 1, below the column names.")
        return int(number) - 1

    def row_with_id(self, wanted: object) -> int:
        if (ids := self.ids()) is None:
            fix = "Name the column in `data.id`, or use --row."
            raise InputError(self.scored.spec.problem(("data",), "The spec names no column of ids.", fix))
        text = tidy(label_text(wanted))
        rows = np.flatnonzero((ids == text) & bool(text))
        if not len(rows):
            cause = f"No row has the id {text!r} in {self.scored.spec.data.id!r}."
            raise self._error(cause, "Write it as the data does, with any leading zeros.")
        if len(rows) > 1:
            named = [str(row + 1) for row in rows[:_MOST_ROWS_NAMED]] + ["others"] * (
                len(rows) > _MOST_ROWS_NAMED
            )
            cause = f"The id {text!r} repeats: it is in rows {listing(named)}."
            raise self._error(cause, "Choose one with --row.")
        return int(rows[0])

    def chosen(self) -> RowChoice:
        """By `data.where`. New applicants may lack its columns, such as what was decided."""
        spec, finder = self.scored.spec, name_finder(self.raw.headers)
        conditions = {name: one for name, one in spec.data.where.items() if finder.all(name)}
        choice = choose_rows(
            spec.model_copy(update={"data": spec.data.model_copy(update={"where": conditions})}), self.raw
        )
        absent = [name for name in spec.data.where if name not in conditions]
        notes = [f"`data.where` was not applied to {quoted(absent)}, which this data lacks."] * bool(absent)
        return replace(choice, notes=notes)

    def table(self, rows: Ints) -> tuple[pd.DataFrame, Ints, list[LeftOut]]:
        """The inputs of those of `rows` that the model can score; which those are; and why not the others."""
        scored, finder = self.scored, name_finder(self.raw.headers)
        derivations, plan = scored.derivations, scored.scoring.plan
        conventions = Conventions.of(self.raw, scored.spec.data)
        names = dict.fromkeys(filter(None, [*derivations.columns, scored.decision.segment]))
        absent = [name for name in derivations.rules if not finder.all(plan.headers.get(name, name))]
        read = [name for name in names if name in plan.rules and name not in absent]
        read += [name for name in names if name not in plan.rules and finder.all(name)]
        table = pd.DataFrame({name: self._cleaned(name, rows, conventions) for name in read})
        for name in derivations.own_inputs:
            if name not in table:
                table[name] = self._from_followers(name, table)
        for name in absent:
            table[name] = derivations.rules[name].compute(table)
        whole = table[list(plan.complete)].notna().all(axis=1).to_numpy()
        reason = "An input is missing, and the model gives no output without it"
        left_out = [] if whole.all() else [LeftOut(reason=reason, rows=int((~whole).sum()))]
        return table[whole].reset_index(drop=True), rows[whole], left_out

    def unfamiliar_values(self, table: pd.DataFrame) -> Iterator[str]:
        """Sentences on values of a kind that no audited row has. They are often slips in the file."""
        for name, column in table.items():
            audited = self.scored.dataset.table[name]
            if column.hasnans and not audited.hasnans:
                rows = count(column.isna().sum(), "row")
                yield f"{name!r} is missing in {rows}, and in no audited row. Check the file."
            if column.dtype == "category":
                known = set(audited.cat.categories)
                if unseen := [level for level in column.cat.categories if level not in known]:
                    yield f"No audited row has {quoted(unseen)} for {name!r}. Check the spelling."
            elif column.dtype.kind in "iuf" and audited.dtype.kind in "iuf":
                low, high = float(audited.min()), float(audited.max())
                if far := int(((column < low - (high - low)) | (column > high + (high - low))).sum()):
                    yield f"{name!r} is far outside its audited range in {count(far, 'row')}. Check its unit."

    def _column(self, name: str) -> pd.Series:
        finder, headers = name_finder(self.raw.headers), self.scored.scoring.plan.headers
        found = finder.all(headers.get(name, name)) or finder.all(name)
        if len(found) > 1:
            raise self._error(f"The data has {len(found)} columns that could be {name!r}.", "Keep just one.")
        if not found:
            raise self._error(f"The data has no column {name!r}.", suggest(name, map(tidy, self.raw.headers)))
        return self.raw.columns[found[0]]

    def _cleaned(self, name: str, rows: Ints, conventions: Conventions) -> pd.Series:
        column, audited = self._column(name), self.scored.dataset.table[name]
        rule, chosen = self.scored.scoring.plan.rules.get(name), column.take(rows).reset_index(drop=True)
        with unreadable_in(self.raw.name, name):
            if rule and (self.is_audited_data or isinstance(rule, LevelRule)):
                return rule.apply(chosen)
            if audited.dtype == "category":
                needs = ColumnNeeds("categorical", tuple(audited.cat.categories))
                return clean_column(chosen, needs, conventions).values
            # Another file may write numbers and dates in another way, which all of its rows help to tell.
            words = tuple(rule.missing) if rule else ()
            needs = ColumnNeeds("date" if isinstance(rule, DateRule) else "numeric", not_numbers=words)
            evidence = column if len(rows) == 1 else chosen
            return clean_column(evidence, needs, conventions).rule.apply(chosen)

    def _from_followers(self, name: str, table: pd.DataFrame) -> pd.Series:
        """The column behind a set of dummies is in no file. It is looked up in the audited rows."""
        followers = [one for one in self.scored.derivations.followers(name) if one in table]
        if not followers:
            raise self._error(f"The data has no column {name!r}.", suggest(name, map(tidy, self.raw.headers)))
        known = self.scored.dataset.table[[*followers, name]].drop_duplicates(followers)
        return table[followers].merge(known, how="left", on=followers)[name]

    def _error(self, cause: str, fix: str) -> InputError:
        return InputError(Problem(cause, fix, "data" if self.raw.in_memory else self.raw.name))
