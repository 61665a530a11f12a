"""ICE curves of 13 features on 2,000 Adult rows, on one thread, against effector and dalex."""

import pickle
import subprocess
import tempfile
from pathlib import Path

import adult
import numpy as np
import pandas as pd
from effector.global_effect_pdp import ice_vectorized
from threadpoolctl import threadpool_limits
from timing import interleaved, options, print_row, print_speed_up, verdict

from reportgen.models.predictor import Predictor
from reportgen.sweep.fast.sweep import FastSweep

ROWS = 2_000
MODELS = {
    "lightgbm": ("200-tree LightGBM", 10),
    "xgboost": ("200-tree XGBoost", 10),
    "forest": ("100-tree forest", 4),
    "logistic": ("logistic regression", 30),
}


def with_reportgen(model, table, scores, grids, opaque=False):
    """Reading the trees and the run-time checks are timed. An audit has the rows' own scores by now."""
    estimator = None if opaque else model
    predictor = Predictor(
        tuple(table), lambda frame: model.predict_proba(frame)[:, 1], True, estimator=estimator, class_index=1
    )
    sweep = FastSweep(predictor, table, scores)
    return list(
        sweep.across_many(np.arange(len(table)), [pd.DataFrame({name: grids[name]}) for name in table])
    )


def with_effector(model, table, grids):
    """effector's own ICE routine, without its summaries. It works on numbers, so levels travel as codes."""
    levels = {name: pd.Index(grids[name], dtype=table[name].dtype) for name in adult.CATEGORICAL}
    coded = table.assign(**{name: index.get_indexer(table[name]) for name, index in levels.items()})

    def predict(matrix):
        columns = dict(zip(table, matrix.T, strict=True))
        columns |= {name: index.take(columns[name].astype(int)) for name, index in levels.items()}
        return model.predict_proba(pd.DataFrame(columns))[:, 1]

    points = [np.arange(len(levels[name])) if name in levels else grids[name] for name in table]
    return [ice_vectorized(predict, None, coded.to_numpy(float), x, at).T for at, x in enumerate(points)]


def dalex_seconds(python, model):
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "model.pkl")
        saved.write_bytes(pickle.dumps(model))
        command = [python, Path(__file__).with_name("rival_dalex.py"), saved, str(ROWS)]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)


def compare(kind, model, table, grids, arguments):
    curves, scores = {}, model.predict_proba(table)[:, 1]
    contenders = [
        lambda: curves.update(ours=with_reportgen(model, table, scores, grids)),
        lambda: curves.update(theirs=with_effector(model, table, grids)),
    ]
    ours, theirs = interleaved(contenders, arguments.rounds)
    tolerance = 1e-6 if kind == "xgboost" else 1e-12
    np.testing.assert_allclose(np.hstack(curves["ours"]), np.hstack(curves["theirs"]), rtol=0, atol=tolerance)
    name, target = MODELS[kind]
    print_speed_up(f"ICE, {name}", ours, "effector", theirs, target)
    if arguments.dalex:
        print_speed_up(f"ICE, {name}", ours, "dalex", dalex_seconds(arguments.dalex, model))


def compare_opaque(model, table, grids, rounds):
    """The batch is built before the clock starts; reportgen builds its rows on the clock."""
    frames = [table.assign(**{name: value}) for name in table for value in grids[name]]
    batch, scores = pd.concat(frames, ignore_index=True), model.predict_proba(table)[:, 1]
    contenders = [
        lambda: with_reportgen(model, table, scores, grids, opaque=True),
        lambda: model.predict_proba(batch),
    ]
    ours, theirs = interleaved(contenders, rounds)
    ratio, goal = f"{ours / theirs:.2f}× its time", f"at most 1.15×: {verdict(ours / theirs <= 1.15)}"
    print_row("ICE, opaque callable", f"{ours:.2f} s", "one batch", f"{theirs:.1f} s", ratio, goal)


def main():
    parser = options(__doc__, rounds=3)
    parser.add_argument("--dalex", metavar="PYTHON", help="the interpreter of an environment with dalex")
    arguments = parser.parse_args()
    training = adult.rows()
    table = training[adult.FEATURES].head(ROWS)
    grids, models = adult.grids(table), {kind: adult.pipeline(kind, training) for kind in MODELS}
    with threadpool_limits(1):
        for kind, model in models.items():
            if kind in ("lightgbm", "xgboost"):
                model[-1].set_params(n_jobs=1)
            compare(kind, model, table, grids, arguments)
        compare_opaque(models["logistic"], table, grids, arguments.rounds)


if __name__ == "__main__":
    main()
