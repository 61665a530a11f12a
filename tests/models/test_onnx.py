import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression

from tests.intake.applicants import INPUTS, NUMBERS, applicants, load
from tests.models.fitted import assert_reproduces, pipeline

skl2onnx = pytest.importorskip("skl2onnx")
pytest.importorskip("onnxruntime")
TABLE = applicants().fillna({"city": "Bern"})


def saved(model, example, folder, **options):
    file = folder / "model.onnx"
    file.write_bytes(skl2onnx.to_onnx(model, example, **options).SerializeToString())
    return file


@pytest.mark.parametrize("as_dicts", [True, False])
def test_a_pipeline_with_an_input_for_each_column(as_dicts, tmp_path):
    frame = TABLE[INPUTS].astype(dict.fromkeys(NUMBERS, np.float32) | {"sex": object, "city": object})
    model = pipeline().fit(frame, TABLE.status)
    file = saved(model, frame[:1], tmp_path, options={"zipmap": as_dicts})
    expected = model.predict_proba(frame)[:, 1]
    inputs = assert_reproduces(expected, TABLE, tmp_path, atol=1e-5, path=file, positive_class="denied")
    assert inputs.predictor.inputs == tuple(INPUTS)


def test_a_forest_on_one_float_tensor_stays_within_0_and_1(tmp_path):
    array = TABLE[["age", "plan"]].to_numpy(np.float32)
    model = RandomForestClassifier(30, random_state=0).fit(array, TABLE.age > 50)
    options = {"path": saved(model, array[:1], tmp_path), "inputs": ["age", "plan"], "positive_class": True}
    scores = load(None, TABLE, model=options).scores
    np.testing.assert_allclose(scores, model.predict_proba(array)[:, 1], atol=1e-5)
    assert scores.min() >= 0 and scores.max() <= 1


def test_a_regressor(tmp_path):
    array = TABLE[["age", "plan"]].to_numpy(np.float32)
    model = LinearRegression().fit(array, TABLE.age * 3 - TABLE.plan)
    inputs = load(None, TABLE[["age", "plan"]], model={"path": saved(model, array[:1], tmp_path)})
    np.testing.assert_allclose(inputs.scores, model.predict(array), atol=1e-3)
    assert inputs.model.task == "regression"
