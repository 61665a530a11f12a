"""The search for a less discriminatory model on Adult with LightGBM, beside Fairlearn's GridSearch.

Sex is no input, and every model favors the top fifth of rows that none of them was fitted or chosen on.
"""

import argparse
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from adult import CATEGORICAL, FEATURES, POSITIVE, SAMPLE, TARGET
from fairlearn.reductions import DemographicParity, GridSearch
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from timing import print_row, verdict

from reportgen import run_audit, write_report

INPUTS = [name for name in FEATURES if name != "sex"]
FAVORED, MAX_LOSS, GRID_SIZE = 0.2, 0.03, 21
RATIOS = (0.5, 0.6, 0.7, 0.8)
LEAST_RATIO, MOST_BEHIND = 0.75, 0.3  # the targets; the second is in points of accuracy


def learner():
    return LGBMClassifier(random_state=0, n_jobs=1, verbose=-1)


def measure(model, rows):
    """The impact ratio, the accuracy and the AUC, without reportgen."""
    scores = model.predict_proba(rows[INPUTS])[:, 1]
    favored = pd.Series(scores >= np.quantile(scores, 1 - FAVORED), rows.index)
    rates = favored.groupby(rows.sex, observed=True).mean()
    return rates.Female / rates.Male, (favored == rows[TARGET]).mean(), roc_auc_score(rows[TARGET], scores)


def accuracy_at(points, ratio, women):
    """The best accuracy at this ratio, of the (ratio, accuracy) points and of random mixtures of two.

    A mixture is linear in women's rate and not in the ratio, which has no upper bound.
    `women` is their share of the rows.
    """

    def rate(at):
        return FAVORED * at / (women * at + 1 - women) if np.isfinite(at) else FAVORED / women

    rated, wanted = [(rate(at), accuracy) for at, accuracy in points], rate(ratio)
    below, above = ([one for one in rated if (one[0] >= wanted) == side] for side in (False, True))
    mixed = [np.interp(wanted, *zip(low, high, strict=True)) for low in below for high in above]
    return max([*mixed, *(accuracy for _, accuracy in above)], default=np.nan)


def search(model, training, unseen, folder):
    """The record of the search, and the model that it saved."""
    training.to_parquet(folder / "training.parquet")
    threshold = np.quantile(model.predict_proba(unseen[INPUTS])[:, 1], 1 - FAVORED)
    spec = {
        "model": {"positive_class": 1},
        "data": {"target": TARGET},
        "outcome": {"favorable": "high", "threshold": float(threshold)},
        "sensitive_attributes": {"sex": {"reference": "Male"}},
        "effects": {"interaction_features": 0, "sample_rows": 500},
        "refit": {"data": str(folder / "training.parquet"), "repeats": 0},
        "alternatives": {"max_loss": MAX_LOSS, "save": True},
    }
    result = run_audit(spec, model, unseen)
    write_report(result, folder, ["json"])
    return result.alternatives, joblib.load(folder / "alternative.joblib")


def one_split(table, seed):
    training, unseen = train_test_split(table, test_size=1 / 3, random_state=seed, stratify=table[TARGET])
    model = learner().fit(training[INPUTS], training[TARGET])
    with tempfile.TemporaryDirectory() as folder:
        found, chosen = search(model, training, unseen, Path(folder))
    grid = GridSearch(learner(), DemographicParity(), grid_size=GRID_SIZE)
    grid.fit(training[INPUTS], training[TARGET], sensitive_features=training.sex)
    before, after = measure(model, unseen), measure(chosen, unseen)
    print(f"Split {seed}, {found.fits} fits: {found.chosen}")
    print(f"  ratio {before[0]:.3f} to {after[0]:.3f}, for {before[2] - after[2]:.4f} of AUC: ", end="")
    print(verdict(after[0] >= LEAST_RATIO and before[2] - after[2] <= MAX_LOSS), flush=True)

    def points(candidates):
        return [(one.groups[0].impact_ratio.value, one.accuracy.value) for one in candidates if one.groups]

    reweighed = [one for one in found.candidates if one.kind in ("unchanged", "reweigh")]
    frontiers = {
        ("GridSearch", GRID_SIZE): [measure(one, unseen)[:2] for one in grid.predictors_],
        ("reportgen", found.fits): points(found.candidates),
        ("reweighing alone", len(reweighed)): points(reweighed),
    }
    women = (unseen.sex == "Female").mean()
    return pd.DataFrame(
        {"method": method, "fits": fits}
        | {r: 100 * (before[1] - accuracy_at(line, r, women)) for r in RATIOS}
        for (method, fits), line in frontiers.items()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SAMPLE, help="Adult, with the columns of the sample")
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()
    table = pd.read_csv(options.data)[[*FEATURES, TARGET]].astype(dict.fromkeys(CATEGORICAL, "category"))
    table[TARGET] = (table[TARGET] == POSITIVE).astype(int)
    splits = pd.concat(one_split(table, seed) for seed in range(options.splits))
    lost = splits.groupby("method", sort=False).agg(lambda column: column.mean(skipna=False))
    print("Points of accuracy lost, on average over the splits:")
    print_row("method", "fits", *(f"ratio {ratio}" for ratio in RATIOS), f"within {MOST_BEHIND} points")
    for method, row in lost.iterrows():
        behind = (row - lost.loc["GridSearch"])[list(RATIOS)]
        cells = (f"{row[ratio]:.2f}" for ratio in RATIOS)
        print_row(method, f"{row.fits:.0f}", *cells, verdict((behind <= MOST_BEHIND).all()))


if __name__ == "__main__":
    main()
