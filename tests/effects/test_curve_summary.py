"""The words under the curves: readings, caveats and splits."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.audits import audit, effect_of


def table(rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"x": rng.integers(0, 101, rows), "z": rng.uniform(-1, 1, rows), "c": rng.choice(list("pqrs"), rows)}
    )


def kinds(effect):
    return [caveat.kind for caveat in effect.caveats]


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (lambda x: x, "rises with x. It is highest where x is 100 and lowest where it is 0, a difference"),
        (lambda x: x, ", a difference of 100."),
        (lambda x: -x, "falls with x. It is highest where x is 0"),
        (lambda x: -abs(x - 40), "rises with x up to 40, and then falls"),
        (lambda x: abs(x - 60), "falls with x up to 60, and then rises"),
        (
            lambda x: np.minimum(x, 30),
            "rises with x, and levels off from 30. It is highest where x is 30 to 100",
        ),
        (lambda x: -5.0 * (x > 62), "falls with x, mostly between 60 and 65"),
        (lambda x: np.sin(x / 6), "goes up and down with x"),
        (lambda x: x / 1e5, "hardly matters"),
        (lambda x: 0 * x, "changes nothing"),
    ],
)
def test_the_reading_names_the_shape(shape, words):
    features = {"x": {"ale_edges": list(range(0, 101, 5))}}
    assert words in audit(lambda r: shape(r.x) + r.z, table(), features=features).effects[0].reading


def test_a_level_with_a_handful_of_rows_is_not_named_as_the_peak():
    rows = table()
    rows.loc[:2, "c"] = "rare"
    values = {"p": 1, "q": 2, "r": 3, "s": 4, "rare": 9}
    effect = effect_of(audit(lambda r: r.c.map(values), rows), "c")
    assert "rare levels aside" in effect.reading and "where c is s and lowest where it is p" in effect.reading
    assert [caveat.text for caveat in effect.caveats] == ["Data is thin for rare: fewer than 30 rows."]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "model",
    [
        lambda r: expit(r.x / 30 - 2 + r.z + (r.c == "p")),
        lambda r: (r.x > 62) * 1.0 + r.z**2,
        lambda r: r.x * (2 + r.z),
    ],
)
def test_plain_models_on_independent_features_raise_no_caveat(model, seed):
    assert [kinds(effect) for effect in audit(model, table(seed=seed)).effects] == [[], [], []]


def test_correlation_alone_is_no_disagreement():
    rows = table().assign(z=lambda r: r.x + r.z)
    assert [kinds(e) for e in audit(lambda r: (r.x > 62) + np.sin(r.z / 20), rows).effects] == [[], [], []]


def test_a_flat_pdp_that_hides_opposite_curves_is_caught_and_explained():
    effect = effect_of(audit(lambda r: (r.x - 50) * np.where(r.z > 0.02, 1, -1), table()), "x")
    assert kinds(effect) == ["opposite_ice"]
    assert (effect.split.feature, effect.split.explained) == ("z", pytest.approx(1))
    last = table().z[lambda z: z <= 0.02].max()
    assert effect.split.labels == (f"z: up to {last:.3g}", f"z: over {last:.3g}")
    assert [curve.y[-1] for curve in effect.split.curves] == pytest.approx([-100, 100])


def test_a_split_on_levels_names_them():
    split = effect_of(audit(lambda r: r.x * (1 + 3 * r.c.isin(["p", "r"]) + r.z / 5), table()), "x").split
    assert split.feature == "c" and split.explained > 0.95
    assert split.labels[0] in ("c: p or r", "c: r or p")


def test_a_split_on_missing_values_names_them():
    rows = table().assign(z=lambda r: r.z.mask(r.c == "p")).drop(columns="c")
    split = effect_of(audit(lambda r: r.x * r.z.isna(), rows), "x").split
    assert "(missing)" in " ".join(split.labels) and split.explained == pytest.approx(1)


def test_a_shape_that_changes_with_the_bins_is_caught():
    rows = table().assign(z=lambda r: r.z * 60)
    assert kinds(effect_of(audit(lambda r: np.sin(r.z), rows), "z")) == ["bin_sensitive"]


def test_a_gap_in_the_data_is_located():
    rows = table().query("not 30 < x < 70")
    (caveat,) = effect_of(audit(lambda r: r.x * 1.0, rows), "x").caveats
    assert caveat.kind == "thin_data" and 27 <= caveat.start <= 30 and 70 <= caveat.end <= 73
    assert rows.x.between(caveat.start, caveat.end, "neither").sum() < 30


def test_the_overview_gives_the_share_that_one_feature_curves_explain():
    rows = table(6000).assign(x=lambda r: r.x / 50 - 1)
    result = audit(lambda r: r.x + 3**0.5 * r.x * r.z, rows, features=["x"], effects={"sample_rows": 4000})
    assert result.overview.explained_share == pytest.approx(0.5, abs=0.03)
    assert result.overview.not_shown == ["c", "z"]
    assert "4,000 of the 6,000 rows" in result.overview.sampling


def test_no_probability_is_said_to_differ_by_over_100_points():
    rows = table().assign(z=lambda r: r.x)
    result = audit(lambda r: expit(r.x - r.z), rows, task="classification", derived={"x": False, "z": False})
    reading = effect_of(result, "x").reading
    assert reading.endswith("more than the whole scale.")
