"""Each group's shares in a sample. The group tables do not hold these counts, so they are guarded here."""

from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.arrays import Ints, Mask
from reportgen.data.sampling import Sample
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Estimate
from reportgen.result.disclosure import WHY_SUPPRESSED
from reportgen.stats import Share, undefined

FEWEST_PEOPLE = 10  # a share or a spread among fewer would nearly be a record
TOO_FEW = "Too few people to say."

GroupKey = tuple[str | None, str | None]  # an attribute and one of its groups
EVERYONE: GroupKey = (None, None)


def groups_of(scored: ScoredData) -> Iterator[tuple[GroupKey, Mask]]:
    """Everyone, and then each group of each attribute."""
    yield EVERYONE, np.ones(len(scored.scores), dtype=bool)
    for grouping in scored.recorded_attributes:
        for code, group in enumerate(grouping.groups):
            yield (grouping.name, group), grouping.members(code)


def shares_of_parts(
    scored: ScoredData, sample: Sample, parts: Ints, part_count: int
) -> dict[GroupKey, list[Estimate]]:
    """`parts` puts each sampled person in one part. For each group, the share that is in each part."""
    members = {key: mask[sample.rows] for key, mask in groups_of(scored)}
    counts = {key: np.bincount(parts[inside], minlength=part_count) for key, inside in members.items()}
    hidden = _hidden_by_group(counts, scored.spec.report.min_cell or 0)

    def share(key: GroupKey, part: int) -> Estimate:
        if counts[key].sum() < FEWEST_PEOPLE:
            return undefined(TOO_FEW)
        if hidden[key][part]:
            return undefined(WHY_SUPPRESSED)
        return Share.of(parts[members[key]] == part, sample.weights[members[key]]).estimate()

    return {key: [share(key, part) for part in range(part_count)] for key in members}


def shares_of(scored: ScoredData, sample: Sample, chosen: Mask) -> dict[GroupKey, Estimate]:
    """For each group, the share of its sampled people who are `chosen`."""
    return {key: both[1] for key, both in shares_of_parts(scored, sample, chosen.astype(int), 2).items()}


def _hidden_by_group(counts: Mapping[GroupKey, Ints], min_cell: int) -> dict[GroupKey, Mask]:
    total = counts[EVERYONE]
    hidden = {EVERYONE: _is_small(total, min_cell)}
    while _hide_one_more(total, hidden[EVERYONE], min_cell):
        pass
    for attribute in {attribute for attribute, _ in counts} - {None}:
        keys = [key for key in counts if key[0] == attribute]
        known = np.array([counts[key] for key in keys])
        # The last row is of the people whose group is unknown. It is never shown, but can be worked out.
        table = np.vstack([known, total - known.sum(axis=0)])
        mask = _is_small(table, min_cell) | hidden[EVERYONE]
        lines = [*zip(table, mask, strict=True), *zip(table.T, mask.T, strict=True)]
        while any(_hide_one_more(*line, min_cell) for line in lines):
            pass
        hidden |= dict(zip(keys, mask[:-1], strict=True))
    return hidden


def _is_small(counts: Ints, min_cell: int) -> Mask:
    return (counts > 0) & (counts < min_cell)


def _hide_one_more(counts: Ints, hidden: Mask, min_cell: int) -> bool:
    """A line's total is known. If it gives away what is hidden, the line's next smallest count is hidden."""
    shown = np.flatnonzero(~hidden & (counts > 0))
    if not (len(shown) and (hidden.sum() == 1 or 0 < counts[hidden].sum() < min_cell)):
        return False
    hidden[shown[counts[shown].argmin()]] = True
    return True
