"""Adult with sex and race shuffled and given to the model: are the flags called noise, and a penalty never?

python benchmarks/random_attributes.py [--first-seed N] [--audits N] [--only CASE ...] [--whole-table PATH]

Small forests and boosters are trained on half of the example's 12,000 rows and audited on the other half.
With the whole of Adult, a fully grown forest and LightGBM are trained on 12,000 rows and audited on 10,000.
"""

import argparse
from pathlib import Path

import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import expit, logit
from simulation_causes import ESTIMATORS, fitted
from sklearn.ensemble import RandomForestClassifier

import reportgen
from reportgen.data.sampling import generator

ADULT = Path(__file__).parents[1] / "example_configs" / "data" / "adult.csv"
INPUTS = ["age", "education_num", "marital_status", "occupation", "hours_per_week", "capital_gain"]
REFERENCES = {"sex": "Male", "race": "White"}
PENALIZED = (("sex", "Female"), ("race", "Black"), ("race", "Asian-Pac-Islander"))
CASES = ("noise", "learned", "added")
HIGH_INCOMES_LOST, LOG_ODDS_ADDED = 0.3, -0.5
SMALL = (ESTIMATORS["forest"], ESTIMATORS["booster"])
LARGE = (lambda: RandomForestClassifier(30, random_state=0), lambda: LGBMClassifier(verbose=-1, n_jobs=1))


def flags_of(case, seed, whole_table=None):
    """The flags about the model, and the id that a penalty would have.

    A `learned` penalty is in the outcomes. An `added` one is in the model alone, on top of its noise.
    """
    rng, table = generator(seed, case), pd.read_csv(whole_table or ADULT)
    models, trained, audited = (LARGE, 12_000, 10_000) if whole_table else (SMALL, 6_000, 6_000)
    table = table.iloc[rng.permutation(len(table))[: trained + audited]].reset_index(drop=True)
    table = table.assign(**{name: rng.permutation(table[name]) for name in REFERENCES})
    name, group = PENALIZED[seed % len(PENALIZED)]
    lost = (table[name] == group) & (rng.random(len(table)) < HIGH_INCOMES_LOST) & (case == "learned")
    table["high_income"] = ((table["income"] == ">50K") & ~lost).astype(int)
    inputs = [*INPUTS, *REFERENCES]
    model = fitted(models[seed % 2](), table[inputs][:trained], table["high_income"][:trained])

    def with_penalty(rows):
        return expit(
            logit(model.predict_proba(rows)[:, 1]) + LOG_ODDS_ADDED * (rows[name] == group).to_numpy()
        )

    spec = {
        "model": {"inputs": inputs, "output": "probability", "positive_class": 1},
        "data": {"target": "high_income"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {name: {"reference": level} for name, level in REFERENCES.items()},
        "effects": {"auto_pairs": 0, "interaction_features": 0},
        "execution": {"jobs": 1},
        "seed": seed,
    }
    result = reportgen.run_audit(spec, model=with_penalty if case == "added" else model, data=table[trained:])
    return [one for one in result.findings if one.support], f"direct_effect/{name}/{name}/{group}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first-seed", type=int, default=600)
    parser.add_argument("--audits", type=int, default=12, help="for each case")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--whole-table", type=Path)
    options = parser.parse_args()
    for case in options.only:
        audits = [flags_of(case, options.first_seed + k, options.whole_table) for k in range(options.audits)]
        if case == "noise":
            noise = [[flag.is_noise for flag in flags] for flags, _ in audits if flags]
            print(
                f"noise: {len(noise)} of {len(audits)} audits flagged, {sum(map(all, noise))} as noise alone"
            )
            print(f"noise: {sum(map(sum, noise))} of {sum(map(len, noise))} flags called noise")
        else:
            noise = [flag.is_noise for flags, penalty in audits for flag in flags if flag.id == penalty]
            print(f"{case}: {len(noise)} of {len(audits)} penalties flagged, {sum(noise)} called noise")


if __name__ == "__main__":
    main()
