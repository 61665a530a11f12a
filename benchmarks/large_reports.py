"""The reports of two large audits of simulated applicants: 961 intersections, and 500 features."""

import joblib
import numpy as np
import pandas as pd
from pypdf import PdfReader
from sklearn.linear_model import LogisticRegression
from timing import REPORTGEN, audit_command, options, print_row, run, run_watched, verdict

GROUPS, FEATURES = 31, 500
MOST_MEGABYTES = 10


def saved_spec(folder, name, inputs, weights, groups, model=None):
    """A model of the inputs, by default a logistic one, with its data."""
    approved = (np.random.default_rng(1).logistic(inputs @ weights) > 0).astype(int)
    joblib.dump((model or LogisticRegression(max_iter=500)).fit(inputs, approved), folder / f"{name}.joblib")
    inputs.assign(**groups, approved=approved).to_parquet(folder / f"{name}.parquet")
    return {
        "model": {"path": f"{name}.joblib", "positive_class": "1"},
        "data": {"path": f"{name}.parquet", "target": "approved"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": list(groups),
    }


def many_intersections(folder, rows=100_000):
    """The first input goes with both attributes, so that many intersections are flagged."""
    random = np.random.default_rng(0)
    origin, language = random.integers(GROUPS, size=(2, rows))
    inputs = pd.DataFrame(random.normal(size=(rows, 4)).round(2)).add_prefix("x")
    inputs["x0"] += ((origin + language) / GROUPS - 1).round(2)
    groups = {
        "origin": [f"Origin {code:02}" for code in origin],
        "language": [f"Language {code:02}" for code in language],
    }
    spec = saved_spec(folder, "many_intersections", inputs, [1.5, 1, -1, 0.5], groups)
    return spec | {"intersections": [list(groups)]}


def many_features(folder, rows=5_000):
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(rows, FEATURES)).round(2)).add_prefix("x")
    groups = {
        "sex": np.where(random.normal(inputs["x0"] / 2) > 0, "Male", "Female"),
        "race": random.choice(list("ABCD"), rows, p=[0.6, 0.2, 0.15, 0.05]),
    }
    return saved_spec(folder, "many_features", inputs, 0.85 ** np.arange(FEATURES), groups)


def main():
    folder = options(__doc__, rounds=1).parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    print_row("audit", "rendering", "memory", "pages", "PDF", f"under {MOST_MEGABYTES} MB with its result")
    for make in (many_intersections, many_features):
        out = folder / make.__name__
        if not (out / "result.json").exists():
            run(audit_command(folder, out.name, make(folder), "json"))
        seconds, gigabytes = run_watched(
            [REPORTGEN, "render", out / "result.json", "-o", out, "-q", "--jobs", "1"]
        )
        pdf, megabytes = PdfReader(out / "report.pdf"), (out / "report.pdf").stat().st_size / 1e6
        sizes = f"{gigabytes:.2f} GB", str(len(pdf.pages)), f"{megabytes:.1f} MB"
        is_met = megabytes < MOST_MEGABYTES and "result.json" in pdf.attachments
        print_row(out.name.replace("_", " "), f"{seconds:.0f} s", *sizes, verdict(is_met))


if __name__ == "__main__":
    main()
