"""Made-up results that use every part of the stored format. The numbers mean nothing."""

import base64
import datetime
import io
import json

import numpy as np
from PIL import Image

from reportgen.result.audit import AuditResult
from reportgen.result.base import Curve, Estimate
from reportgen.result.effects import Effect, PairEffect
from reportgen.result.findings import Finding
from reportgen.result.groups import GroupRow
from reportgen.spec import Spec

CREATED = datetime.datetime(2026, 12, 1, tzinfo=datetime.UTC)
AGES = [20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0]
REGIONS = ["North", "East", "South"]


def estimate(value, margin=0.02):
    return Estimate(value=value, low=value - margin, high=value + margin)


def curve(x, y, margin=0.01):
    y = np.asarray(y, float)
    return Curve(x=x, y=y.tolist(), low=(y - margin).tolist(), high=(y + margin).tolist())


def effect(name="age", x=AGES, kind="numeric", size=0.05, groups=("Male", "Female"), **changes):
    pdp = 0.4 + size * np.cos(np.linspace(0, 3, len(x)))
    lines = pdp * np.linspace(0.3, 1.9, 12)[:, None]
    counts = {"rows": [100] * len(x), "share": [1 / len(x)] * len(x)}
    fields = {
        "feature": name,
        "label": name,
        "kind": kind,
        "pdp": curve(x, pdp),
        "ice": {"lines": lines.tolist(), "anchor": 0},
        "centered_pdp": curve(x, pdp - pdp[0]),
        "ale": curve(x, pdp - 0.4),
        "ale_shifted": curve(x, pdp),
        "by_group": [
            {
                "attribute": "sex",
                "group": group,
                "pdp": curve(x, pdp - 0.03 * i),
                "ale": curve(x, (pdp - 0.4) / (1 + i)),
            }
            for i, group in enumerate(groups)
        ],
        "distribution": {"levels": x} | counts,
        "size": size,
        "heterogeneity": size / 2,
        "permutation_importance": estimate(size, 0.005),
        "reading": f"The output falls along {name}.",
    }
    if kind != "categorical":
        slopes = np.diff(lines)
        fields["distribution"] = {"edges": x} | {key: values[1:] for key, values in counts.items()}
        fields["derivative"] = {
            "mean": curve(x[1:], slopes.mean(0), 0.001),
            "spread": slopes.std(0).tolist(),
            "lines": slopes.tolist(),
        }
    return Effect(**fields | changes)


def pair(x=AGES, y=REGIONS, kinds=("numeric", "categorical"), labels=("age", "region")):
    z = 0.2 + 0.4 * np.outer(np.linspace(1, 0, len(x)), np.linspace(0.3, 1, len(y)))
    cells = [len(side) - (kind != "categorical") for side, kind in zip((x, y), kinds, strict=True)]

    def surface(values, shape):
        has_data = np.ones(shape, bool)
        has_data[-1, -1] = False
        return {"x": x, "y": y, "z": values.tolist(), "has_data": has_data.tolist()}

    return PairEffect(
        features=labels,
        labels=labels,
        units=(None, None),
        kinds=kinds,
        chosen_by="spec",
        pdp=surface(z, z.shape),
        ale=None if set(kinds) == {"categorical"} else surface(z - z.mean(), cells),
        reading="The two interact.",
    )


def group(name, rate, reference=False, attribute="sex", **changes):
    cuts = [0.2, 0.4, 0.6, 0.8]
    fields = {
        "attribute": attribute,
        "group": name,
        "n": 480,
        "share": 0.48,
        "is_reference": reference,
        "favored": round(480 * rate),
        "selection_rate": estimate(rate),
        "impact_ratio": estimate(rate / 0.6, 0 if reference else 0.05),
        "p_value": None if reference else 0.0002,
        "mean_output": estimate(rate),
        "ratio_by_threshold": curve(cuts, rate / 0.6 * np.linspace(1.2, 0.8, 4)),
        "false_positive_rate": estimate(rate / 4),
        "false_negative_rate": estimate(0.2),
        "auc": estimate(0.8),
        "mean_residual": estimate(0.01),
        "calibration": curve(cuts, np.multiply(cuts, 0.5 + rate)),
    }
    return GroupRow(**fields | changes)


def flag(check="proxy", **changes):
    fields = {
        "check": check,
        "status": "flagged",
        "severity": "medium",
        "attribute": "sex",
        "group": "Female",
        "measure": "size of the gap",
        "unit": "output",
        "estimate": estimate(0.07),
        "threshold": 0.025,
        "threshold_source": "Policy FL-3",
        "multiple": 2.8,
        "people_affected": 480,
        "summary": f"The {check} check found a gap of 7 points.",
    }
    return Finding(**fields | changes)


def findings():
    cliff = {"start": 60.0, "end": 70.0, "label": "falls 7 points at 60"}
    chart = {
        "kind": "numeric",
        "x_label": "age",
        "y_label": "Effect",
        "series": [{"label": "ALE", "curve": effect().ale}],
    }
    return [
        flag(
            "adverse_trend",
            attribute="age",
            group=None,
            feature="age",
            severity="high",
            region=cliff,
            chart=chart,
        ),
        flag("proxy", feature="region", region={"levels": ["South"], "label": "mostly Female"}),
        flag("outcome_disparity", unit="ratio", estimate=estimate(0.65), threshold=0.8),
        flag("error_disparity", unit="share", question="false_negative_rate"),
        flag("direct_effect"),
        flag("my_check", attribute=None, group=None, unit="number", severity="marginal"),
        flag("proxy", feature="age", status="clear", severity=None, summary="Age is no proxy."),
        flag(
            "erratic_response",
            feature="age",
            status="inconclusive",
            severity=None,
            summary="Too few zigzags.",
        ),
    ]


def result(report=None, spec=None, **changes):
    """`report` holds keys of the spec's `report` section, and `spec` any others."""
    found = changes.get("findings", findings())
    flagged = [finding.id for finding in found if finding.status == "flagged"]
    spec = {
        "model": {"path": "model.joblib"},
        "data": {"path": "people.csv", "target": "repaid"},
        "report": report or {},
    } | (spec or {})
    parts = [
        {"feature": name, "label": name, "estimate": estimate(value, 0.01)}
        for name, value in (("region", -0.07), ("age", 0.02))
    ]
    fields = {
        "title": "Card approvals",
        "model": {
            "source": "path",
            "name": "model.joblib",
            "description": "random forest",
            "inputs": ["age", "region", "sex"],
            "task": "classification",
            "output": "probability",
            "output_name": "probability of repayment",
            "positive_class": "repaid",
        },
        "data": {
            "name": "people.csv",
            "rows_read": 1010,
            "rows_used": 1000,
            "left_out": [{"reason": "no outcome", "rows": 10}],
        },
        "decision": {
            "favorable": "high",
            "basis": "spec",
            "cut": 0.5,
            "text": "An output of 50% or more is favorable.",
        },
        "stories": [
            {
                "headline": "Older people score lower",
                "text": "Scores fall at 60.",
                "severity": "high",
                "findings": flagged[:2],
            }
        ]
        if flagged
        else [],
        "findings": found,
        "checks": [
            {
                "check": check,
                "title": check.replace("_", " ").capitalize(),
                "asks": "Is there a gap?",
                "state": "ran",
            }
            for check in dict.fromkeys(finding.check for finding in found)
        ],
        "not_tested": ["Race is not in the data."],
        "attributes": [
            {
                "attribute": "sex",
                "label": "sex",
                "parts": ["sex"],
                "is_model_input": True,
                "reference": "Male",
                "reference_reason": "It has the highest rate.",
                "unknown": 40,
            }
        ],
        "groups": [group("Male", 0.6, reference=True), group("Female", 0.39)],
        "gaps": [
            {
                "attribute": "sex",
                "group": "Female",
                "reference": "Male",
                "gap": estimate(-0.06),
                "contributions": parts,
                "remainder": -0.01,
            }
        ],
        "overview": {
            "scale": "output",
            "mean_prediction": 0.4,
            "sample_rows": 1000,
            "sampling": "All rows.",
            "explained_share": 0.8,
            "importance_loss": "log loss",
            "interactions": [{"features": ("age", "region"), "h_squared": 0.1, "strength": 0.02}],
        },
        "effects": [effect(), effect("region", REGIONS, "categorical", 0.03)],
        "pairs": [pair()],
        "provenance": {
            "created": CREATED,
            "reportgen_version": "0.1.0",
            "python_version": "3.11.7",
            "libraries": {"numpy": "2.4.6"},
            "seed": 0,
            "spec_sha256": "a" * 64,
            "data_sha256": "b" * 64,
            "model_sha256": "c" * 64,
            "rows_read": 1010,
            "rows_used": 1000,
            "command": "reportgen run audit.yaml",
            "prediction": {"min": 0.02, "mean": 0.4, "max": 0.97, "sd": 0.25},
            "performance": [
                {"name": "auc", "label": "AUC", "unit": "number", "better": "high", "estimate": estimate(0.8)}
            ],
        },
        "spec": Spec(**spec),
    }
    return AuditResult(**fields | changes)


def edited(sample, part, **changes):
    """The sample, with changes inside one of its parts."""
    return sample.model_copy(update={part: getattr(sample, part).model_copy(update=changes)})


def bare(**changes):
    """Scores alone, with no groups and no findings: no figures, so it renders quickly."""
    nothing = {key: [] for key in ("findings", "attributes", "groups", "gaps", "effects", "pairs")}
    return result(**nothing | {"overview": None} | changes)


MARKUP = '<script>alert(1)</script><img src="picture:0"> $10_$20 {{ 7*7 }} & \x07'


def with_markup(**report):
    """The full sample, with markup in every text that a user or the data supplies."""
    texts = dict.fromkeys(
        ("model_name", "purpose", "owner", "organization", "classification", "conclusion"), MARKUP
    )
    texts |= {"notes": {"scope": MARKUP}, "feature_notes": {"age": MARKUP}, "sign_off": [{"name": MARKUP}]}
    judgement = {"pattern": MARKUP, "decision": "accepted", "by": MARKUP, "reason": MARKUP}
    sample = result(
        texts | report, title=MARKUP, unmatched_dispositions=[judgement], not_tested=[MARKUP], logo=logo()
    )
    text = sample.to_json()
    for name in ("Female", "South", "repayment"):
        text = text.replace(name, json.dumps(f"{name} {MARKUP}")[1:-1])
    text = text.replace("people.csv", json.dumps(f"people.csv {MARKUP[:-1]}")[1:-1])  # without the bell
    return AuditResult.model_validate_json(text)


def logo():
    file = io.BytesIO()
    Image.new("RGBA", (120, 40), (200, 30, 30, 128)).save(file, "PNG")
    return {"media_type": "image/png", "base64": base64.b64encode(file.getvalue()).decode()}
