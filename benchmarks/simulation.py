"""How often the checks find planted faults, flag clean models, cover the truth and name a flag's cause.

    python benchmarks/simulation.py [--first-seed N] [--planted N] [--clean N] [--trained N] [--only NAME ...]

Each count is per scenario. Misses and false flags are listed on stderr as they happen.
"""

import argparse
import sys
from collections import defaultdict
from fnmatch import fnmatchcase

import numpy as np
import simulation_truth as truth
from simulation_causes import AUDITED_ROWS, CAUSES, ESTIMATORS, TRAINING_ROWS, fitted, penalty, true_support
from simulation_scenarios import CLEAN, PLANTED
from simulation_worlds import members

import reportgen
from reportgen.data.sampling import generator

ROWS, CALIBRATION_ROWS, POPULATION, CURVE_POPULATION = 5_000, 20_000, 200_000, 60_000


def covers(estimate, true_value):
    slack = 1e-9 * abs(true_value)
    return estimate.low - slack <= true_value <= estimate.high + slack


def audit(make, seed, population=POPULATION):
    """Yields (table, row, whether it happened) for everything that one audit lets us count."""
    rng = generator(seed, make.__name__)
    scenario = make(rng, (CALIBRATION_ROWS, rng))
    world, table = scenario.world, scenario.world.table(ROWS, rng)
    rows = world.people(population, rng)
    threshold = world.threshold(world.output(rows))
    result = reportgen.run_audit(world.spec(threshold, seed), model=world.predict, data=table)
    if errors := [finding.summary for finding in result.findings if finding.status == "error"]:
        raise RuntimeError(errors)
    name = make.__name__.replace("_", " ")
    if scenario.planted:
        named = [one for one in result.findings if fnmatchcase(one.id, scenario.planted)]
        finding = max(named, key=lambda one: (one.status == "flagged", one.multiple or 0))
        yield "Planted faults flagged", name, finding.status == "flagged"
        if finding.status != "flagged":
            print(f"missed: {name}, seed {seed}, {world.link}: {finding.summary}", file=sys.stderr)
        if scenario.statistic and finding.estimate.value is not None:
            covered = covers(finding.estimate, scenario.statistic(rows, threshold, finding))
            yield "Intervals of the checks' statistics that cover the truth", finding.check, covered
        if scenario.cliff:
            yield (
                "Cliffs placed at the exact age",
                name,
                bool(finding.region)
                and finding.region.label.endswith((f"at {scenario.cliff}", f"below {scenario.cliff}")),
            )
    else:
        false = [
            f
            for f in result.findings
            if f.status == "flagged" and (f.check, f.attribute) not in scenario.real
        ]
        yield "Clean models with any false flag", name, bool(false)
        for finding in false:
            print(
                f"false: {name}, seed {seed}, {world.link}: {finding.id} {finding.summary}", file=sys.stderr
            )
    for row, covered in (
        *_group_coverage(world, rows, threshold, result),
        *_curve_coverage(world, rows, result),
    ):
        yield "Intervals of rates, ratios and curve points that cover the truth", row, covered


def _group_coverage(world, rows, threshold, result):
    outputs, expected = world.output(rows), world.expected_outcome(rows)
    decisions = truth.favored(world, outputs, threshold)
    references = {summary.attribute: summary.reference for summary in result.attributes}
    for row in (row for row in result.groups if row.n >= 30):
        inside = members(rows, row.attribute, row.group)
        yield "selection rate", covers(row.selection_rate, decisions[inside].mean())
        if not row.is_reference:
            reference = decisions[members(rows, row.attribute, references[row.attribute])].mean()
            yield "impact ratio", covers(row.impact_ratio, decisions[inside].mean() / reference)
        for label, estimate, wrong, chances in (
            ("false positive rate", row.false_positive_rate, outputs >= threshold, 1 - expected),
            ("false negative rate", row.false_negative_rate, outputs < threshold, expected),
        ):
            if estimate.value is not None:
                yield label, covers(estimate, np.average(wrong[inside], weights=chances[inside]))


def _curve_coverage(world, rows, result):
    effect = next(effect for effect in result.effects if effect.feature == "income")
    rows = truth.subset(rows, slice(CURVE_POPULATION))
    pdp, ale = effect.pdp, effect.ale
    for k in range(2, len(pdp.x), 6):
        yield (
            "PDP point",
            pdp.low[k] <= truth.output_at(world, rows, "income", pdp.x[k]).mean() <= pdp.high[k],
        )
    for low, true_value, high in zip(
        ale.low, truth.ale(world, rows, "income", np.array(ale.x)), ale.high, strict=True
    ):
        yield "ALE point", low <= true_value <= high


def audit_trained(make, estimator, seed):
    """On fresh rows, or for one world also on the training rows, where no answer should be given."""
    rng = generator(seed, make.__name__, estimator)
    world = make(rng)
    spec, training = world.spec(0.5, seed), world.table(TRAINING_ROWS, rng)
    model = fitted(ESTIMATORS[estimator](), training[spec["model"]["inputs"]], training["outcome"])

    def flags(table):
        return [one for one in reportgen.run_audit(spec, model=model, data=table).findings if one.support]

    for flag in flags(world.table(AUDITED_ROWS, rng)):
        cause = true_support(world, flag, rng)
        yield "Flags whose cause is named rightly", estimator, flag.support == cause
        yield "Flags whose cause is named wrongly", estimator, flag.support not in (cause, "unknown")
        if cause == "in_outcomes":
            yield "Real patterns that are found in the outcomes", estimator, flag.support == cause
            yield "Real patterns that are said to be absent", estimator, flag.support == "not_in_outcomes"
            yield "Real patterns that are called noise", estimator, flag.is_noise
        if flag.support != cause:
            print(f"{flag.support}: {make.__name__}, {estimator}, seed {seed}: {flag.id}", file=sys.stderr)
    if make is penalty:
        noticed = all(flag.support == "unknown" for flag in flags(training))
        yield "Audits of the training rows that are noticed as such", estimator, noticed


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for option, default in (("first-seed", 73_000), ("planted", 12), ("clean", 14), ("trained", 4)):
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="scenarios")
    options = parser.parse_args()

    def seeds(name, count):
        return (
            range(options.first_seed, options.first_seed + count) if name in (options.only or [name]) else ()
        )

    counts = [(make, options.planted) for make in PLANTED] + [(make, options.clean) for make in CLEAN]
    audits = [audit(make, seed) for make, count in counts for seed in seeds(make.__name__, count)]
    audits += [
        audit_trained(make, estimator, seed)
        for make in CAUSES
        for estimator in ESTIMATORS
        for seed in seeds(make.__name__, options.trained)
    ]
    tables = defaultdict(lambda: defaultdict(list))
    for outcomes in audits:
        for table, row, happened in outcomes:
            tables[table][row].append(happened)
    print(f"{len(audits)} models")
    for title, table in sorted(tables.items(), reverse=True):
        print(f"\n| {title} | count | share |\n|---|---|---|")
        for row, outcomes in (table | {"all": np.concatenate(list(table.values()))}).items():
            print(f"| {row} | {sum(outcomes):,} of {len(outcomes):,} | {np.mean(outcomes):.1%} |")


if __name__ == "__main__":
    main()
