"""Bias and coverage of the estimates like for like, by segment and over time, and their checks' error rates.

    python benchmarks/simulation_comparisons.py [--first-seed N] [--audits N] [--only NAME ...]

`--audits` is per scenario. The truth comes from a large population whose groups are known.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import ks_2samp

import reportgen

ROWS, POPULATION = 5_000, 1_000_000
CUTOFF, EXTRA_NEED = 1.0, 0.5
PENALTY = 0.6  # in log-odds: a like-for-like gap of 4 points, which is twice the threshold


@dataclass(frozen=True)
class Scenario:
    """The score is the log-odds of the unfavorable decision, with logistic noise that no control explains."""

    penalty: float = PENALTY
    credit_gap: float = 0.5
    as_probability: bool = False
    estimator: str | None = None  # the one that is right, if the groups are known only as probabilities

    def people(self, size, rng):
        chance = rng.beta(0.3, 0.5, size)
        member = rng.random(size) < chance
        exposure = chance if self.estimator == "weighted" else member
        credit = rng.normal(-self.credit_gap * exposure)
        is_card = rng.random(size) < 0.4 + 0.4 * self.credit_gap * exposure
        usual = -3 - 4 * credit + is_card
        score, risk = usual + self.penalty * exposure + rng.logistic(size=size), expit(-1 - credit)
        return pd.DataFrame(
            {
                "group": np.where(member, "B", "A"),
                "p_a": 1 - chance,
                "p_b": chance,
                "credit": credit,
                "product": np.where(is_card, "card", "auto"),
                "usual": usual,
                "score": expit(score) if self.as_probability else score,
                "need": rng.normal(-np.tanh(score / 4) + EXTRA_NEED * exposure * bool(self.penalty)),
                "bad": (rng.random(size) < risk).astype(int),
                "action": np.where((score < CUTOFF) ^ (rng.random(size) < 0.1), "yes", "no"),
                "half": rng.integers(1, 3, size),
                "weight": rng.uniform(0.5, 1.5, size),
            }
        )

    def spec(self):
        probabilities = {"probabilities": {"A": "p_a", "B": "p_b"}} if self.estimator else {}
        return {
            "model": {"score_column": "score", "positive_class": 1},
            "data": {
                "target": "bad",
                "weight": "weight",
                "segment": "product",
                "period": "half",
                "decision": {"column": "action", "favorable": "yes"},
                "other_outcomes": "need",
            },
            "outcome": {"favorable": "low", "threshold": expit(CUTOFF) if self.as_probability else CUTOFF},
            "sensitive_attributes": {"group": {"reference": "A", **probabilities}},
            "controls": ["credit", "product"],
        }

    def truth(self):
        rows = self.people(POPULATION, np.random.default_rng(0))
        member, favored = rows.group == "B", rows.score < CUTOFF
        # Where the area carries the penalty, the groups differ only as far as their areas do.
        exposures = [
            rows.p_b[side] if self.estimator == "weighted" else k for k, side in enumerate((~member, member))
        ]
        apart = np.mean(exposures[1]) - np.mean(exposures[0])
        in_a, in_b = (expit(CUTOFF - rows.usual - self.penalty * np.mean(one)).mean() for one in exposures)
        counts = favored.groupby([member, rows["product"]]).agg(["sum", "size"])
        a, b = counts.loc[False], counts.loc[True]
        sizes = a["size"] + b["size"]
        truth = {
            "adjusted gap in decisions": in_b - in_a,
            "odds ratio": np.exp(self.penalty * apart),
            "adjusted gap in the output": self.penalty * apart,
            "gap at equal output": EXTRA_NEED * apart,
            "ratio within segments": (b["sum"] * a["size"] / sizes).sum()
            / (a["sum"] * b["size"] / sizes).sum(),
            "rate of overrides": 0.1,
        }
        if not self.estimator:
            truth["KS"] = ks_2samp(*(one for _, one in rows.score.groupby(rows.bad))).statistic
        return truth


SCENARIOS = {
    "known": Scenario(),
    "by_group": Scenario(credit_gap=0, estimator="regression"),
    "by_area": Scenario(credit_gap=0, estimator="weighted"),
    "telling_control": Scenario(estimator="regression"),
    "clean": Scenario(penalty=0),
    "clean_probability": Scenario(penalty=0, as_probability=True),
    "clean_probable": Scenario(penalty=0, estimator="regression"),
}


def estimates(result, estimator):
    decision, output, _ = result.controlled
    places = {
        "adjusted gap in decisions": (decision, "adjusted"),
        "odds ratio": (decision, "odds_ratio"),
        "adjusted gap in the output": (output, "adjusted"),
        "gap at equal output": (result.other_outcomes[0], "at_equal_output"),
        "ratio within segments": (result.within_segments[0], "impact_ratio"),
        "rate of overrides": (result.recorded_decisions.overrides[-1], "against_rate"),
    }
    suffix = "_weighted" if estimator == "weighted" else ""
    found = {name: getattr(record, field + suffix) for name, (record, field) in places.items()}
    return found | {metric.label: metric.estimate for metric in result.provenance.performance}


def events(result):
    flagged = {finding.check for finding in result.findings if finding.status == "flagged"}
    if errors := [finding.summary for finding in result.findings if finding.status == "error"]:
        raise RuntimeError(errors)
    return {
        "`controlled_disparity` flags": "controlled_disparity" in flagged,
        "`other_outcome_disparity` flags": "other_outcome_disparity" in flagged,
        "PSI passes `psi_by_chance`, with no shift": result.periods[1].psi > result.periods[1].psi_by_chance,
    }


def report(name, scenario, seeds):
    truth = scenario.truth() if scenario.penalty else {}
    found, happened = defaultdict(list), defaultdict(int)
    for seed in seeds:
        rows = scenario.people(ROWS, np.random.default_rng([seed, *name.encode()]))
        result = reportgen.run_audit(
            scenario.spec(), data=rows.drop(columns="group") if scenario.estimator else rows, jobs=1
        )
        for what, estimate in estimates(result, scenario.estimator).items():
            found[what].append(estimate)
        for what, occurred in events(result).items():
            happened[what] += occurred
    for what, true in truth.items():
        values = np.array([one.value for one in found[what]])
        covered = np.mean([one.low <= true <= one.high for one in found[what]])
        mean = f"{values.mean():.4f} ± {values.std() / len(values) ** 0.5:.4f}"
        print(f"| {name} | {what} | {true:.4f} | {mean} | {covered:.0%} |")
    for what, times in happened.items():
        print(f"| {name} | {what} | | | {times} of {len(seeds)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--audits", type=int, default=100)
    parser.add_argument("--only", nargs="+", choices=list(SCENARIOS), default=list(SCENARIOS))
    options = parser.parse_args()
    print("| scenario | measure | true | mean estimate | covered, or audits |\n|---|---|---|---|---|")
    for name in options.only:
        report(name, SCENARIOS[name], range(options.first_seed, options.first_seed + options.audits))
