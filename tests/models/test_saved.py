import hashlib
import pickle
import re
import sys

import numpy as np
import pytest
import sklearn.base
from sklearn.ensemble import RandomForestClassifier

from reportgen.models.describing import object_sha256
from tests.intake.applicants import INPUTS, applicants, load, refusal, with_categories
from tests.models.fitted import assert_reproduces, pipeline

TABLE = applicants()
MODEL = pipeline().fit(TABLE[INPUTS], TABLE.status)
EXPECTED = MODEL.predict_proba(TABLE[INPUTS])[:, 0]


def options(path, **more):
    return {"path": path, "positive_class": "approved", **more}


class Touches:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return self.file.touch, ()


def test_the_hash_is_checked_before_any_code_runs(tmp_path):
    file, trace = tmp_path / "m.pkl", tmp_path / "ran"
    file.write_bytes(pickle.dumps(Touches(trace)))
    assert "was not loaded" in refusal(None, TABLE, model=options(file, sha256="0" * 64))
    assert not trace.exists()
    file.write_bytes(pickle.dumps(MODEL))
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    assert load(None, TABLE, model=options(file, sha256=digest.upper())).source.sha256 == digest


@pytest.mark.parametrize("name", ["m.skops", "m.onnx", "m.json", "m.txt", "m.cbm"])
def test_a_pickle_named_as_a_safe_format_is_not_run(name, tmp_path):
    (tmp_path / name).write_bytes(pickle.dumps(Touches(tmp_path / "ran")))
    refusal(None, TABLE, model=options(tmp_path / name))
    assert not (tmp_path / "ran").exists()


def test_skops_needs_the_trusted_list_that_the_error_gives(tmp_path):
    pytest.importorskip("skops.io").dump(MODEL, tmp_path / "m.skops")
    message = refusal(None, TABLE, model=options(tmp_path / "m.skops"))
    trusted = re.search(r"trusted_types: \[(.*)\]", message)[1].split(", ")
    assert_reproduces(EXPECTED, TABLE, tmp_path, **options(tmp_path / "m.skops", trusted_types=trusted))


def saved_by(version, model, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", version)
        (folder / "m.pkl").write_bytes(pickle.dumps(model))
    return options(folder / "m.pkl")


def test_another_scikit_learn_is_named_unless_recorded_scores_prove_the_model(tmp_path, monkeypatch):
    old = saved_by("1.1.3", MODEL, tmp_path, monkeypatch)
    assert "scikit-learn==1.1.3" in refusal(None, TABLE, model=old)
    inputs = load(None, TABLE.assign(live=EXPECTED), model=old, data={"recorded_scores": "live"})
    assert "saved with scikit-learn 1.1.3" in inputs.model.notes[0]


def test_a_pickle_that_fails_to_load_names_its_version(tmp_path, monkeypatch):
    old = saved_by("1.1.3", MODEL, tmp_path, monkeypatch)
    old["path"].write_bytes(old["path"].read_bytes().replace(b"LogisticRegression", b"LogisticRegressioX"))
    assert "scikit-learn==1.1.3" in refusal(None, TABLE, model=old)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"c__main__\nadd_ratios\n.", "defined in its training script"),
        (b"clightgbm.sklearn\nLGBMClassifier\n.", "reportgen-audit[lightgbm]"),
        (b"tree\nversion=v4", "reportgen-audit[lightgbm]"),
        (b"chouse_features\nEncoder\n.", "needs the module 'house_features'"),
        (pickle.dumps({"model": 1}), "This is a dict"),
        (pickle.dumps(MODEL)[:500], "cannot be loaded as a model"),
        (b"", "cannot be loaded as a model"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_loaded_says_why(content, message, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    monkeypatch.delitem(sys.modules, "lightgbm.sklearn", raising=False)
    (tmp_path / "model").write_bytes(content)
    assert message in refusal(None, TABLE, model=options(tmp_path / "model"))


def test_an_objects_hash_follows_its_content():
    def forest(seed):
        return pipeline(RandomForestClassifier(3, random_state=seed)).fit(TABLE[INPUTS], TABLE.status)

    copy = pickle.loads(pickle.dumps(forest(0)))
    assert object_sha256(forest(0)) == object_sha256(copy) != object_sha256(forest(1))
    assert object_sha256(lambda frame: frame.age) is None


@pytest.fixture
def mlflow(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    return pytest.importorskip("mlflow")


def test_an_mlflow_folder_is_read_without_mlflow(mlflow, tmp_path, monkeypatch):
    lightgbm = pytest.importorskip("lightgbm")
    booster = (
        lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(with_categories(TABLE), TABLE.status).booster_
    )
    mlflow.sklearn.save_model(MODEL, tmp_path / "a", pip_requirements=[], serialization_format="cloudpickle")
    mlflow.lightgbm.save_model(booster, tmp_path / "b", pip_requirements=[])
    monkeypatch.setitem(sys.modules, "mlflow", None)
    assert_reproduces(EXPECTED, TABLE, tmp_path, **options(tmp_path / "a"))
    scores = load(None, TABLE, model={"path": tmp_path / "b"}).scores
    np.testing.assert_allclose(scores, booster.predict(with_categories(TABLE)))


def test_an_mlflow_signature_names_the_columns_of_an_array_model(mlflow, tmp_path):
    frame = TABLE[["plan", "age"]].astype(float)
    model = RandomForestClassifier(3).fit(frame.to_numpy(), TABLE.status)
    settings = {"signature": mlflow.models.infer_signature(frame), "serialization_format": "pickle"}
    mlflow.sklearn.save_model(model, tmp_path / "m", pip_requirements=[], **settings)
    scores = load(None, TABLE, model=options(tmp_path / "m")).scores
    np.testing.assert_allclose(scores, model.predict_proba(frame.to_numpy())[:, 0])


@pytest.mark.filterwarnings("ignore")
def test_an_mlflow_python_model_gets_the_types_of_its_signature(mlflow, tmp_path):
    signature = mlflow.models.infer_signature(TABLE[["age", "sex"]].astype({"age": float}))

    def predict(model_input):
        return model_input.age / 100 * (model_input.sex == "Male")

    mlflow.pyfunc.save_model(tmp_path / "m", python_model=predict, signature=signature, pip_requirements=[])
    np.testing.assert_allclose(load(None, TABLE, model={"path": tmp_path / "m"}).scores, predict(TABLE))
