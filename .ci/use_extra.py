"""Uses one extra as a user would, in an environment that has no other: `python use_extra.py onnx`."""

import datetime
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import reportgen

random = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": random.normal(size=300).round(3), "sex": random.choice(["F", "M"], 300)})
TABLE["y"] = (random.random(300) < expit(TABLE.x)).astype(int)
X, Y = TABLE[["x"]], TABLE.y


def audit(file, own_outputs, formats="json", **execution):
    TABLE.to_csv("data.csv", index=False)
    spec = {
        "model": {"path": file, "inputs": ["x"], "positive_class": 1},
        "data": {"path": "data.csv", "target": "y"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"sex": {"reference": "M"}},
        "execution": {"jobs": 1, **execution},
    }
    Path("audit.yaml").write_text(yaml.safe_dump(spec))
    command("run", "audit.yaml", "-o", "report", "--formats", formats)
    audited = reportgen.load_result("report/result.json").provenance.prediction.mean
    np.testing.assert_allclose(audited, np.mean(own_outputs), atol=1e-5)


def command(*words):
    subprocess.run([sys.executable, "-m", "reportgen", *words], check=True, stdout=subprocess.DEVNULL)


def audit_pickle(**options):
    import joblib

    model = LogisticRegression().fit(X, Y)
    joblib.dump(model, "model.joblib")
    audit("model.joblib", model.predict_proba(X)[:, 1], **options)


def use_lightgbm():
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(n_estimators=5, verbose=-1).fit(X, Y)
    model.booster_.save_model("model.txt")
    audit("model.txt", model.predict_proba(X)[:, 1])


def use_xgboost():
    import xgboost

    rows = xgboost.DMatrix(X, Y)
    booster = xgboost.train({"objective": "binary:logistic"}, rows, 5)
    booster.save_model("model.json")
    audit("model.json", booster.predict(rows))


def use_catboost():
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(iterations=5, verbose=0).fit(X, Y)
    model.save_model("model.cbm")
    audit("model.cbm", model.predict_proba(X)[:, 1])


def use_onnx():
    import onnx.parser

    header = '<ir_version: 8, opset_import: ["" : 17]>'
    graph = "logistic (float[N, 1] x) => (float[N, 1] p) { p = Sigmoid(x) }"
    onnx.save(onnx.parser.parse_model(f"{header} {graph}"), "model.onnx")
    audit("model.onnx", expit(TABLE.x))


def use_statsmodels():
    from statsmodels.formula.api import logit

    results = logit("y ~ x", TABLE).fit(disp=0)
    results.save("model.pickle")
    audit("model.pickle", results.predict())


def use_skops():
    import skops.io

    model = LogisticRegression().fit(X, Y)
    skops.io.dump(model, "model.skops")
    audit("model.skops", model.predict_proba(X)[:, 1])


def use_dask():
    audit_pickle(dask="local")


def use_sign():
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import pkcs12

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Test signer")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    locked = serialization.BestAvailableEncryption(b"test")
    bundle = pkcs12.serialize_key_and_certificates(
        b"key", key, unsigned.sign(key, hashes.SHA256()), None, locked
    )
    Path("key.p12").write_bytes(bundle)
    audit_pickle(formats="pdf")
    os.environ["REPORTGEN_KEY_PASSPHRASE"] = "test"
    command("sign", "report/report.pdf", "--key", "key.p12", "-o", "signed.pdf")
    assert b"/ByteRange" in Path("signed.pdf").read_bytes()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        globals()[f"use_{sys.argv[1]}"]()
    print(f"The extra {sys.argv[1]} works.")
