"""Bias and coverage of both estimators for groups known only as probabilities, on simulated people.

Prints the tables of docs/probabilities.md. The truth comes from the real groups of 2,000,000 other people.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.checks import outcome_disparity
from reportgen.checks.context import CheckContext
from reportgen.data.group_scheme import build_groupings, probabilities_of
from reportgen.data.loads import ESTIMATORS
from reportgen.data.tally import Tally
from reportgen.groups.probable.estimates import correlation
from reportgen.intake.opening import open_scored_data
from reportgen.spec.loading import as_spec
from reportgen.stats import difference

SPEC = {
    "model": {"score_column": "score", "output": "score", "positive_class": 1},
    "data": {"target": "repaid"},
    "outcome": {"favorable": "high", "threshold": 0},
    "sensitive_attributes": {"race": {"probabilities": {"A": "p_a", "B": "p_b"}, "reference": "A"}},
}
MEASURES = ("impact ratio", "unfavorable ratio", "gap in mean output", "SMD", "gap in false negative rate")


@dataclass(frozen=True)
class World:
    name: str
    by_group: float = 0  # how much lower group B scores
    by_area: float = 0  # how much lower a probability of 1 scores than one of 0
    unbiased: tuple[str, ...] = ()
    rows: int = 5_000
    level: float = 0.55
    sharpened: float = 1  # the power to which the stated probabilities are raised
    weighted: bool = False

    def people(self, rows: int, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        chances = rng.dirichlet([0.6, 0.18, 0.12], rows)
        group = (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
        merit = rng.normal(size=rows)
        stated = chances**self.sharpened / (chances**self.sharpened).sum(axis=1, keepdims=True)
        columns = {
            "p_a": stated[:, 0],
            "p_b": stated[:, 1],
            "group": group,
            "score": self.level + merit - self.by_group * (group == 1) - self.by_area * chances[:, 1],
            "repaid": (merit + rng.normal(size=rows) > -1).astype(float),
            "weight": rng.lognormal(0, 0.7 * self.weighted, rows),
        }
        return pd.DataFrame(columns)

    def truth(self) -> np.ndarray:
        people = self.people(2_000_000, 2**31)
        own, other = (people[people.group == code] for code in (1, 0))
        rates = [(side.score >= 0).mean() for side in (own, other)]
        missed = [(side.score[side.repaid == 1] < 0).mean() for side in (own, other)]
        gap = own.score.mean() - other.score.mean()
        sd = np.sqrt(np.average([own.score.var(), other.score.var()], weights=[len(own), len(other)]))
        return np.array(
            [rates[0] / rates[1], (1 - rates[0]) / (1 - rates[1]), gap, gap / sd, missed[0] - missed[1]]
        )


WORLDS = (
    World("nothing", unbiased=ESTIMATORS),
    World("the group", by_group=0.5, unbiased=("regression",)),
    World("the group, with weights", by_group=0.5, unbiased=("regression",), weighted=True),
    World(
        "the group; 1,000 rows, 4% declined", by_group=0.5, unbiased=("regression",), rows=1000, level=1.75
    ),
    World("the area", by_area=0.95, unbiased=("weighted",)),
    World("the area, with weights", by_area=0.95, unbiased=("weighted",), weighted=True),
    World("both", by_group=0.5, by_area=0.95),
    World("the group, with overconfident probabilities", by_group=0.5, sharpened=2),
)


def context_of(scored, people: pd.DataFrame) -> CheckContext:
    """These people in place of the rows of `scored`, which saves reading them."""
    groupings = build_groupings(scored.spec, people)
    columns = (people[name].to_numpy() for name in ("score", "weight", "repaid"))
    tally = Tally.of_rows(*columns, {one.name: one.codes for one in groupings})
    tally = replace(tally, probabilities=probabilities_of(groupings))
    return CheckContext(replace(scored, groupings=groupings, tally=tally), None, {})


def estimates(contrast) -> list[tuple[float, float, float]]:
    def gap(first, second):
        return difference(first.estimate(), second.estimate(), correlation=correlation(first, second))

    own, other = contrast.statistics
    found = (
        own.selection_rate.ratio_to(other.selection_rate),
        own.unfavorable_rate.ratio_to(other.unfavorable_rate),
        gap(own.output, other.output),
        own.output.standardized_against(other.output),
        gap(own.outcomes.false_negative_rate, other.outcomes.false_negative_rate),
    )
    return [(one.value, one.low, np.inf if one.high is None else one.high) for one in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600)
    runs, coverage = parser.parse_args().runs, []
    print(
        "| the score depends on | true ratio | regression | weighted | flagged | clear |\n" + "|---" * 6 + "|"
    )
    with open_scored_data(as_spec(SPEC, ["data"]), None, WORLDS[0].people(500, 0)) as scored:
        for number, world in enumerate(WORLDS):
            truth, statuses, found = world.truth(), Counter(), {name: [] for name in ESTIMATORS}
            for run in range(runs):
                context = context_of(scored, world.people(world.rows, number * runs + run))
                statuses.update(one.status for one in outcome_disparity.run(context) if one.group == "B")
                for name, results in found.items():
                    results.append(estimates(next(context.comparisons[0].contrasts()).by(name)))
            means = [np.mean(found[name], axis=0)[0, 0] for name in ESTIMATORS]
            ratios = " | ".join(f"{ratio:.3f}" for ratio in (truth[0], *means))
            shares = " | ".join(f"{statuses[status] / runs:.0%}" for status in ("flagged", "clear"))
            print(f"| {world.name} | {ratios} | {shares} |", flush=True)
            for name in world.unbiased:
                _, low, high = np.array(found[name], dtype=float).transpose(2, 0, 1)
                covered = " | ".join(
                    f"{share:.1%}" for share in ((low <= truth) & (truth <= high)).mean(axis=0)
                )
                coverage.append(f"| {world.name} | {name} | {covered} |")
    print(f"\n| the score depends on | estimator | {' | '.join(MEASURES)} |\n" + "|---" * 7 + "|")
    print(*coverage, sep="\n")


if __name__ == "__main__":
    main()
