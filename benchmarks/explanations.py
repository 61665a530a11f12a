"""Shapley values against shap, and the reasons for 100,000 declined people. All on one thread, in CPU time.

Our times include reading the model's structure and checking the values against its predictions.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import resource
import statistics
import subprocess
import time

import joblib
import lightgbm
import numpy as np
import pandas as pd
import shap
import yaml
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from timing import REPORTGEN, options, print_row, print_speed_up, verdict

from reportgen.data.sampling import Sample
from reportgen.explanations.explained_data import ExplainedData
from reportgen.explanations.shapley.explainer import Effort
from reportgen.intake.opening import open_scored_data
from reportgen.spec.loading import as_spec

PEOPLE, BACKGROUND, TRAINING_ROWS = 1_000, 100, 20_000
INPUTS = [f"x{number}" for number in range(14)]
SLOPES = np.linspace(1, 0.1, len(INPUTS))
DECLINED = (25_000, 50_000, 100_000)
EXACT = Effort(enumerated=2**30, draws=2)
EXACT_PEOPLE = 10  # on whom the sampling error is measured


def chance(rows):
    x = np.asarray(rows)
    return expit(x @ SLOPES + x[:, 0] * x[:, 1] - np.tanh(x[:, 2] * x[:, 3]) + (x[:, 4] > 0) * x[:, 5])


def simulated(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, len(INPUTS))).round(3), columns=INPUTS)
    return table, (rng.random(rows) < chance(table)).astype(int)


def spec_of(**model):
    return {
        "model": {"inputs": INPUTS, "positive_class": 1, **model},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "execution": {"jobs": 1},
    }


def fitted(folder, name, estimator):
    if not (path := folder / f"explained_{name}.joblib").exists():
        joblib.dump(estimator.fit(*simulated(TRAINING_ROWS, 0)), path)
    return path


def ours(model, table):
    """A function from an effort to the values of the first people, against the table's last rows."""
    with open_scored_data(as_spec(spec_of(), ["model", "data"]), model, table) as scored:
        background = Sample(np.arange(PEOPLE, len(table)), np.ones(BACKGROUND))

    def values(effort, people=PEOPLE):
        return ExplainedData.of(scored).explainer.explain(np.arange(people), background, effort).values

    return values


def cpu_seconds(contenders, rounds):
    """Each function's median, taking turns, and its last answer."""
    seconds, answers = [[] for _ in contenders], []
    for _ in range(rounds):
        answers = []
        for contender, times in zip(contenders, seconds, strict=True):
            start = time.process_time()
            answers.append(contender())
            times.append(time.process_time() - start)
    return [statistics.median(times) for times in seconds], answers


def against_tree_explainer(work, model, table, rounds):
    people, background, values = table[:PEOPLE], table[PEOPLE:], ours(model, table)

    def theirs():
        found = shap.TreeExplainer(model, background).shap_values(people, check_additivity=False)
        return found[..., 1] if found.ndim == 3 else found

    (own, rival), (found, expected) = cpu_seconds([lambda: values(Effort(0, 256)), theirs], rounds)
    # shap rounds thresholds to single precision, which sends a few rows down another branch.
    assert np.median(np.abs(found - expected).max(axis=1)) < 1e-3
    print_speed_up(work, own, "TreeExplainer", rival, 1.5)


def against_permutation_explainer(table, rounds):
    """shap runs with its default budget. We add draws until we err no more."""
    values, background = ours(chance, table), table[PEOPLE:].to_numpy()
    exact = values(EXACT, EXACT_PEOPLE)

    def error(found):
        return np.sqrt(np.mean((found[:EXACT_PEOPLE] - exact) ** 2))

    def theirs(people=PEOPLE):
        explainer = shap.PermutationExplainer(chance, background, seed=0)
        return explainer(table[:people].to_numpy(), silent=True).values

    allowed, draws = error(theirs(EXACT_PEOPLE)), 25  # the first call also compiles shap's code
    while error(values(Effort(0, draws), EXACT_PEOPLE)) > allowed:
        draws += min(draws, BACKGROUND)
    (own, rival), answers = cpu_seconds([lambda: values(Effort(0, draws)), theirs], rounds)
    errors = " against ".join(f"{error(found):.4f}" for found in answers)
    print_speed_up(f"a function, {2 * draws} orders; error {errors}", own, "PermutationExplainer", rival, 1)


def reasons_at_scale(folder, model_path):
    """Whole commands, smallest first, since the system reports only the largest child's memory."""
    simulated(5_000, 2)[0].to_csv(folder / "explained_audit.csv", index=False)
    spec = spec_of(path=model_path.name) | {"data": {"path": "explained_audit.csv"}}
    (folder / "reasons.yaml").write_text(yaml.safe_dump(spec))
    table = simulated(2 * max(DECLINED) + 20_000, 3)[0]
    declined = table[joblib.load(model_path).predict_proba(table)[:, 1] < 0.5]
    data, written = folder / "declined.csv", folder / "reasons.csv"
    print("\n| declined people | CPU time | peak memory | under 2 GB |\n|---|---|---|---|")
    for people in DECLINED:
        declined[:people].to_csv(data, index=False)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(
            [REPORTGEN, "reasons", folder / "reasons.yaml", "--data", data, "-o", written, "--quiet"],
            check=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert len(pd.read_csv(written)) == people
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        gigabytes = after.ru_maxrss / 1e6
        print_row(f"{people:,}", f"{seconds:.0f} s", f"{gigabytes:.2f} GB", verdict(gigabytes < 2))


def main():
    parser = options(__doc__, rounds=3)
    parts = ["trees", "function", "reasons"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    table = simulated(PEOPLE + BACKGROUND, 1)[0]
    booster = fitted(given.folder, "lightgbm", lightgbm.LGBMClassifier(n_estimators=200, verbose=-1))
    print("| work | reportgen | rival | its time | ratio | target |\n|---|---|---|---|---|---|")
    if "trees" in given.only:
        forest = fitted(given.folder, "forest", RandomForestClassifier(max_depth=10, random_state=0))
        for work, path in (("LightGBM, 200 trees", booster), ("forest of depth 10, 100 trees", forest)):
            against_tree_explainer(work, joblib.load(path), table, given.rounds)
    if "function" in given.only:
        against_permutation_explainer(table, given.rounds)
    if "reasons" in given.only:
        reasons_at_scale(given.folder, booster)


if __name__ == "__main__":
    main()
