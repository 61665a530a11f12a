"""However a model is built and saved, the audited outputs are its own predictions, or it is refused."""

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from reportgen.errors import InputError
from tests.intake.applicants import load

ROWS = 160
LEVELS = {
    "words": pd.Series(["low", "mid", "high"], dtype=object),
    "words for nothing": pd.Series(["None", "NA", "some"], dtype=object),
    "accents": pd.Series(["Zürich", "Bern", "Genève"], dtype=object),
    "digits": pd.Series(["10", "2", "33"], dtype=object),
    "int8": pd.Series([3, 1, 2], dtype="int8"),
    "int64": pd.Series([20, -5, 10]),
    "booleans": pd.Series([True, False]),
    "None": pd.Series(["a", None, "b"], dtype=object),
    "NaN": pd.Series(["a", np.nan, "b"], dtype=object),
}
LABELS = [(0, 1), (1, 2), (-1, 1), ("no", "yes"), (False, True)]


def choose(data, *options):
    return data.draw(st.sampled_from(options))


def simulated(data):
    """Two quantities and two columns of levels, in any order, and an outcome that depends on all."""
    random = np.random.default_rng(data.draw(st.integers(0, 9)))
    count = pd.Series(random.integers(1, 3, ROWS)).astype(choose(data, "int64", "int8", "float64"))
    columns = {
        "x": pd.Series(random.normal(size=ROWS)).astype(choose(data, "float64", "float32")),
        "n": count,
    }
    margin = columns["x"] + count - 1.5
    for name in ("a", "b"):
        levels = LEVELS[choose(data, *LEVELS)]
        codes = random.integers(len(levels), size=ROWS)
        columns[name], margin = levels.take(codes).reset_index(drop=True), margin + 2.5 * (codes == 1) - 1
    frame = pd.DataFrame({name: columns[name] for name in data.draw(st.permutations(list(columns)))})
    return frame, (random.random(ROWS) < expit(margin)).to_numpy().astype(int)


def as_categories(data, frame):
    for name in ("a", "b"):
        levels = pd.Index(frame[name].dropna().unique().tolist(), dtype=frame[name].dtype)
        levels = levels[data.draw(st.permutations(range(len(levels))))]
        frame = frame.astype({name: pd.CategoricalDtype(levels, ordered=data.draw(st.booleans()))})
    return frame


def pickled(model, folder):
    joblib.dump(model, folder / "model.joblib")
    return folder / "model.joblib"


def labeled(data, y):
    labels = choose(data, *LABELS)
    return labels, np.array(labels)[y]


# Each returns the forms of one model, its training frame, its labels and its own output for each.


def scikit(data, frame, y, folder):
    labels, target = labeled(data, y)
    encoder = choose(data, "one-hot", "imputed", "ordinal", "native")
    if encoder == "native":
        frame = as_categories(data, frame)
        model = HistGradientBoostingClassifier(max_iter=4, categorical_features="from_dtype")
    else:
        one_hot = OneHotEncoder(handle_unknown="ignore")
        encoders = {
            "one-hot": one_hot,
            "imputed": make_pipeline(SimpleImputer(strategy="constant"), one_hot),
            "ordinal": OrdinalEncoder(encoded_missing_value=-1),
        }
        text = [name for name in ("a", "b") if frame[name].dtype == object]
        rest = [name for name in ("a", "b") if name not in text]
        steps = (encoders[encoder], text), (one_hot, rest)
        model = make_pipeline(
            make_column_transformer(*steps, remainder=StandardScaler()), LogisticRegression()
        )
    model.fit(frame, target)
    return [model, pickled(model, folder)], frame, labels, model.predict_proba(frame)


def lightgbm(data, frame, y, folder):
    frame = as_categories(data, frame)
    options = {"n_estimators": 4, "min_child_samples": 5, "min_data_per_group": 5, "verbose": -1, "n_jobs": 1}
    model = pytest.importorskip("lightgbm").LGBMClassifier(**options).fit(frame, y)
    model.booster_.save_model(folder / "model.txt")
    return [model, model.booster_, folder / "model.txt"], frame, (0, 1), model.predict_proba(frame)


def xgboost(data, frame, y, folder):
    # It takes booleans as numbers, but not as levels.
    frame = as_categories(data, frame).assign(**dict(frame.select_dtypes(bool).items()))
    options = {"n_estimators": 3, "enable_categorical": True, "n_jobs": 1}
    model = pytest.importorskip("xgboost").XGBClassifier(**options).fit(frame, y)
    model.get_booster().save_model(folder / "model.ubj")
    return [model, pickled(model, folder), folder / "model.ubj"], frame, (0, 1), model.predict_proba(frame)


def catboost(data, frame, y, folder):
    library, (labels, target) = pytest.importorskip("catboost"), labeled(data, y)
    frame = frame.fillna(choose(data, "missing", "nan"))
    options = {"iterations": 6, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = library.CatBoostClassifier(
        cat_features=["a", "b"], one_hot_max_size=choose(data, 1, 5), **options
    )
    model.fit(frame, target).save_model(str(folder / "model.cbm"))
    summed = library.sum_models([model, model], weights=[0.5, 0.5])
    return [model, summed, folder / "model.cbm"], frame, labels, model.predict_proba(frame)


def statsmodels(data, frame, y, folder):
    formulas, sm = pytest.importorskip("statsmodels.formula.api"), pytest.importorskip("statsmodels.api")
    frame = frame.fillna("other")
    terms = choose(
        data, "x + C(a) + C(b)", "I(x**2) + x:C(a) + C(b, Sum)", "center(x) + np.log(n / 2) + a + b"
    )
    offset = choose(data, None, frame.n, np.log(frame.n.astype(float)))
    results = formulas.glm(
        f"y ~ {terms}", frame.assign(y=y), family=sm.families.Binomial(), offset=offset
    ).fit()
    results.save(folder / "model.pickle")
    own = results.fittedvalues.to_numpy()
    return [results, folder / "model.pickle"], frame, (0, 1), np.column_stack([1 - own, own])


def onnx(data, frame, y, folder):
    converter, (labels, target) = pytest.importorskip("skl2onnx"), labeled(data, y)
    frame = frame[["x", "n"]]
    array = frame.to_numpy(np.float32)
    model = choose(data, LogisticRegression, GaussianNB, SVC, LinearSVC)().fit(array, target)
    options = None if isinstance(model, LinearSVC) else {"zipmap": data.draw(st.booleans())}
    (folder / "model.onnx").write_bytes(
        converter.to_onnx(model, array[:1], options=options).SerializeToString()
    )
    if hasattr(model, "predict_proba"):
        return [folder / "model.onnx"], frame, labels, model.predict_proba(array)
    return [folder / "model.onnx"], frame, labels, np.outer(model.decision_function(array), [-1, 1])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", [scikit, lightgbm, xgboost, catboost, statsmodels, onnx])
def test_outputs_are_the_models_own(family, tmp_path):
    compared = []

    @settings(max_examples=8, phases=[Phase.generate])
    @given(st.data())
    def outputs_agree(data):
        forms, frame, labels, own = family(data, *simulated(data), tmp_path)
        source, side = choose(data, frame, tmp_path / "data.csv"), choose(data, 0, 1)
        frame.to_csv(tmp_path / "data.csv", index=False)
        try:
            scoring = load(choose(data, *forms), source, model={"positive_class": labels[side]})
        except InputError as error:
            # The one thing that these files can fail to store.
            assert "does not store all the levels" in str(error)
            return
        np.testing.assert_allclose(scoring.scores, own[:, side], atol=2e-5)
        compared.append(scoring)

    outputs_agree()
    assert len(compared) >= 2
