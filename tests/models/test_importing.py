import pickle
import subprocess
import sys

import cloudpickle
import pytest

from reportgen.errors import InputError
from reportgen.models.importing import import_object
from reportgen.spec import load_spec


def imported(folder, reference, **files):
    folder.mkdir(exist_ok=True)
    for name, code in files.items():
        (folder / f"{name}.py").write_text(code)
    (folder / "audit.yaml").write_text("data: {}\nmodel:\n  callable: x\n")
    return import_object(load_spec(folder / "audit.yaml"), ("model", "callable"), reference)


def files(value):
    return {"scoring": "import rates\ndef predict(): return rates.RATE", "rates": f"RATE = {value}"}


@pytest.mark.parametrize("reference", ["scoring.py:predict", "scoring:predict"])
def test_same_names_and_edits_are_not_confused(reference, tmp_path):
    first = imported(tmp_path / "a", reference, **files(1))
    other_folder = imported(tmp_path / "b", reference, **files(2))
    edited = imported(tmp_path / "a", reference, **files(3))
    assert (first(), other_folder(), edited()) == (1, 2, 3)


def test_a_function_reaches_a_process_that_lacks_its_files(tmp_path):
    sent = cloudpickle.dumps(imported(tmp_path, "scoring.py:predict", **files(7)))
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    assert (
        subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True).stdout.strip() == b"7"
    )


def test_an_installed_module_and_an_attribute_of_an_object(tmp_path):
    assert imported(tmp_path, "pickle:Pickler.dump") is pickle.Pickler.dump


@pytest.mark.parametrize(
    ("reference", "code", "message"),
    [
        ("scoring.py", "", "Write `file.py:name`"),
        ("other.py:predict", "", "There is no file"),
        ("scoring.py:predct", "def predict(): ...", "Did you mean 'predict'?"),
        ("scoring.py:predict", "def predict(:", "SyntaxError"),
        ("scoring.py:predict", "raise SystemExit(0)", "SystemExit"),
        ("absent.module:predict", "", "No module named 'absent'"),
    ],
)
def test_a_bad_reference_is_placed_at_its_line(reference, code, message, tmp_path):
    with pytest.raises(InputError, match=r"line 3 \(model.callable\)") as caught:
        imported(tmp_path, reference, scoring=code)
    assert message in str(caught.value)
