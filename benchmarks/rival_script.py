"""An audit as a careful user would script it with scikit-learn, PyALE, Fairlearn, seaborn and WeasyPrint.

It draws reportgen's curves on the same grids and as many rows, and predicts on every core. It has no
intervals for the group table, no search for interactions and no checks. reportgen's time includes those.
"""

import base64
import io
import json
import logging
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from fairlearn import metrics
from matplotlib.collections import LineCollection
from PyALE import ale
from sklearn.inspection import partial_dependence, permutation_importance
from weasyprint import HTML

CURVE_ROWS, PAIR_ROWS, PAIR_POINTS, LINES = 2_000, 300, 12, 100


def ice_curves(model, rows, name, grid):
    is_text = isinstance(grid[0], str)
    values = {name: np.array(grid, dtype=object if is_text else float)}
    options = {"custom_values": values, "categorical_features": [name] if is_text else None}
    return partial_dependence(model, rows, [name], method="brute", kind="individual", **options).individual[0]


def ale_curve(model, rows, name, grid):
    if rows[name].dtype.kind == "f":
        scorer = SimpleNamespace(predict=lambda frame: model.predict_proba(frame)[:, 1])
        return ale(rows, scorer, [name], "continuous", plot=False)
    # PyALE wants to encode the feature itself. The pipeline does that, so the levels pass under another name.
    scorer = SimpleNamespace(
        predict=lambda frame: model.predict_proba(frame.rename(columns={"level": name}))[:, 1]
    )
    options = {
        "encode_fun": lambda frame: frame.set_axis(["level"], axis=1),
        "predictors": ["level" if column == name else column for column in rows],
    }
    # It is spared its search for an order of the levels.
    levels = pd.Categorical(rows[name], list(dict.fromkeys([*grid, *rows[name]])), ordered=True)
    return ale(
        rows.assign(**{name: levels.remove_unused_categories()}),
        scorer,
        [name],
        "categorical",
        plot=False,
        **options,
    )


def image(figure):
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=150)
    plt.close(figure)
    return f'<img style="width:100%" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'


def feature_figure(model, rows, groups, name, grid):
    ice, effect = ice_curves(model, rows, name, grid), ale_curve(model, rows, name, grid)
    figure, axes = plt.subplots(2, 3, figsize=(10, 6), layout="tight")
    (raw, centered, local), by_group = axes
    places = np.arange(len(grid)) if isinstance(grid[0], str) else grid
    for axis, curves in ((raw, ice), (centered, ice - ice[:, :1])):
        axis.add_collection(LineCollection([np.c_[places, line] for line in curves[:LINES]], alpha=0.1))
        sns.lineplot(x=grid, y=curves.mean(axis=0), ax=axis)
    sns.lineplot(x=effect.index, y=effect["eff"], ax=local)
    local.fill_between(effect.index, effect["lowerCI_95%"], effect["upperCI_95%"], alpha=0.2)
    for axis, attribute in zip(by_group, groups, strict=True):
        means = pd.DataFrame(ice, rows.index, grid).groupby(groups[attribute], observed=True).mean()
        sns.lineplot(means.T, ax=axis, dashes=False)
    return image(figure)


def pair_figure(model, rows, pair, grids):
    spread = {name: np.linspace(0, len(grids[name]) - 1, PAIR_POINTS).round().astype(int) for name in pair}
    values = {name: pd.Series(grids[name])[np.unique(spread[name])].to_numpy() for name in pair}
    text = [name for name in pair if rows[name].dtype.kind != "f"] or None
    options = {"custom_values": values, "categorical_features": text}
    surface = partial_dependence(model, rows[:PAIR_ROWS], pair, method="brute", **options).average[0]
    figure, axis = plt.subplots(layout="tight")
    sns.heatmap(pd.DataFrame(surface, *values.values()), ax=axis)
    return image(figure)


def importance_figure(model, rows, outcome):
    found = permutation_importance(model, rows, outcome, scoring="neg_log_loss", n_repeats=3, random_state=0)
    figure, axis = plt.subplots(layout="tight")
    sns.barplot(x=found.importances_mean, y=rows.columns, ax=axis)
    return image(figure)


def group_table(outcome, decisions, groups):
    names = ["count", "selection_rate", "false_positive_rate", "false_negative_rate"]
    measures = {name: getattr(metrics, name) for name in names}
    frame = metrics.MetricFrame(metrics=measures, y_true=outcome, y_pred=decisions, sensitive_features=groups)
    return frame.by_group.assign(
        impact_ratio=lambda by: by.selection_rate / by.selection_rate.max()
    ).to_html()


def main(folder):
    plan, model = json.loads((folder / "plan.json").read_text()), joblib.load(folder / "forest.joblib")
    model[-1].n_jobs = -1
    pd.set_option("future.infer_string", False)  # scikit-learn's encoders are faster on objects
    table = pd.read_csv(folder / "adult.csv")
    outcome = table.pop("income") == ">50K"
    groups = table[["sex", "race"]].assign(age=pd.cut(table.age, [0, 40, 62, 200], right=False).astype(str))
    rows, decisions = table.sample(CURVE_ROWS, random_state=0), model.predict(table)
    sns.set_theme()
    parts = [group_table(outcome, decisions, groups[attribute]) for attribute in groups]
    parts.append(importance_figure(model, rows, outcome[rows.index]))
    for name, grid in plan["grids"].items():
        parts += [f"<h2>{name}</h2>", feature_figure(model, rows, groups.loc[rows.index], name, grid)]
    parts += [pair_figure(model, rows, pair, plan["grids"]) for pair in plan["pairs"]]
    (folder / "rival.html").write_text(page := "".join(parts))
    HTML(string=page).write_pdf(folder / "rival.pdf")


if __name__ == "__main__":
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
