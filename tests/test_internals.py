"""Fails when a library drops or changes a private name that reportgen relies on."""

import ast
import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, model_selection
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression

from reportgen import internals
from reportgen.render.output.pdf import stand_in

X = pd.DataFrame({"x": np.arange(60.0), "level": pd.Categorical(["a", "b", "c"] * 20)})
Y = np.array([0.0, 3.0, 0.0] * 20)


def test_column_transformer():
    columns = ColumnTransformer([("kept", "passthrough", ["level"])]).fit(X)
    assert internals.input_positions(columns) == {"kept": [1], "remainder": [0]}


def test_gradient_boosting():
    model = ensemble.GradientBoostingRegressor(n_estimators=1).fit(X[["x"]], Y)
    assert internals.initial_margins(model)(np.zeros((1, 1), dtype=np.float32)).tolist() == [[Y.mean()]]


def test_histogram_boosting():
    model = ensemble.HistGradientBoostingRegressor(max_iter=2, categorical_features="from_dtype").fit(X, Y)
    assert np.ravel(internals.histogram_baseline(model)).tolist() == [Y.mean()]
    assert internals.histogram_encoder(model).categories_[0].tolist() == ["a", "b", "c"]
    assert internals.histogram_preprocess(model)(X, reset=False)[4].tolist() == [1, 4]
    [first], _ = internals.histogram_trees(model)
    nodes, left_categories = internals.histogram_nodes(first)
    splits = {"feature_idx", "num_threshold", "missing_go_to_left", "is_categorical", "bitset_idx"}
    assert {"is_leaf", "left", "right", "value", *splits} <= set(nodes.dtype.names)
    assert left_categories[0, 0] in (0b010, 0b101)


def test_the_modules_in_scikit_learns_pickles():
    loss = type(importlib.import_module("sklearn._loss.loss").HalfSquaredError().closs)
    assert loss.__module__.partition(".")[0] in internals.SKLEARN_MODULES


@pytest.mark.skipif(not hasattr(model_selection, "TunedThresholdClassifierCV"), reason="scikit-learn 1.4")
def test_tuned_threshold():
    from sklearn.metrics import f1_score, make_scorer

    scoring = make_scorer(f1_score, pos_label="high")
    model = model_selection.TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, cv=2)
    model.fit(X[["x"]], np.where(X.x > 30, "high", "low"))
    assert internals.tuned_label(model)() == "high"


def test_multinomial_labels():
    model = pytest.importorskip("statsmodels.api").MNLogit(X.level.astype(object), X[["x"]])
    assert list(internals.multinomial_labels(model).values()) == ["a", "b", "c"]


def test_joining_pandas_arrays():
    levels = X.level.array
    assert list(internals.concat_same_type(levels)([levels[:1], levels[2:3]])) == ["a", "c"]


def test_weasyprint():
    from weasyprint import HTML

    broken, cache, images = "data:image/png;base64,AAAA", {}, []
    document = HTML(string=f'a\u0378<img src="{broken}"><img src="{stand_in(0)}">').render(cache=cache)
    document.write_pdf(finisher=lambda _, pdf: images.extend(internals.image_streams(pdf)))
    assert stand_in(0) in cache
    assert internals.failed_images(cache) == [broken]
    assert internals.missing_characters(document) == ["\u0378"]
    assert [(image.extra["Height"], "DecodeParms" in image.extra) for image in images] == [(1, True)]


def test_no_other_module_reads_a_private_attribute_that_reportgen_does_not_define():
    files = Path(internals.__file__).parent.rglob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    private = {node.attr for node in attributes if node.attr.startswith("_") and not node.attr.endswith("__")}
    assert private - own == set()
