"""Features as real tables have them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen import ReportgenError
from tests.audits import audit, by_level, effect_of

ROWS = 600


def beside_noise(values):
    return pd.DataFrame({"x": values, "z": np.random.default_rng(9).normal(size=len(values))})


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("dtype", ["int64", "int8", "uint8", "float32"])
def test_the_model_is_asked_only_about_observed_values_in_their_dtype(rng, dtype):
    rows, asked = beside_noise(pd.Series(rng.integers(0, 60, ROWS) * 2).astype(dtype)), set()

    def model(frame):
        assert frame.x.dtype == dtype
        asked.update(frame.x.unique())
        return frame.x.astype(float) * frame.z

    effect = effect_of(audit(model, rows, pairs=[["x", "z"]]), "x")
    assert asked <= set(rows.x)
    assert (effect.pdp.x[0], effect.pdp.x[-1], len(effect.pdp.x)) == (rows.x.min(), rows.x.max(), 30)


def test_a_mostly_zero_feature_is_centered_on_its_rows_and_keeps_its_bins(rng):
    rows = beside_noise(np.where(rng.random(3000) < 0.92, 0, rng.lognormal(8, 1, 3000)))
    effect = effect_of(audit(lambda r: np.log1p(r.x), rows), "x")
    assert len(effect.ale.x) == 21
    assert np.interp(rows.x, effect.ale.x, effect.ale.y).mean() == pytest.approx(0, abs=1e-12)
    assert effect.ale.y[0] == pytest.approx(-np.log1p(rows.x).mean(), rel=0.05)
    assert effect.distribution.view[1] < rows.x.max()


def test_missing_values_and_special_codes_get_points_of_their_own(rng):
    rows = beside_noise(np.r_[rng.uniform(size=500), [np.nan] * 60, [-999] * 40])

    def model(frame):
        return frame.x.replace(-999, -4).fillna(7)

    effect = effect_of(audit(model, rows, features={"x": {"special": [-999]}}), "x")
    assert min(effect.pdp.x + effect.ale.x) >= 0
    assert [(p.label, p.rows) for p in effect.special] == [("-999", 40), ("(missing)", 60)]
    assert [p.pdp.value for p in effect.special] == pytest.approx([-4, 7])
    assert [p.ale.value for p in effect.special] == pytest.approx(np.array([-4, 7]) - model(rows).mean())
    assert sum(effect.distribution.rows) == 500


@pytest.mark.parametrize("values", [[False, True], [0, 1], [2.5, 10.0]])
def test_two_valued_features(rng, values):
    rows = beside_noise(rng.choice(values, ROWS))
    effect = effect_of(audit(lambda r: 3.0 * r.x + r.z, rows, pairs=[["x", "z"]]), "x")
    assert np.ptp(effect.pdp.y) == pytest.approx(np.ptp(effect.ale.y)) == 3.0 * values[1] - 3.0 * values[0]
    assert effect.caveats == []


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_tiny_and_huge_scales(rng, scale):
    effect = effect_of(audit(lambda r: r.x / scale, beside_noise(rng.uniform(size=ROWS) * scale)), "x")
    assert len(effect.pdp.x) == 30
    assert np.array(effect.derivative.mean.y) * scale == pytest.approx(1)
    assert "rises with x." in effect.reading


def test_dates(rng):
    start = pd.Timestamp("2024-01-01")
    rows = beside_noise(start + pd.to_timedelta(rng.integers(0, 700, ROWS), unit="D"))
    result = audit(lambda r: (r.x - start).dt.days * (2 + r.z), rows, pairs=[["x", "z"]])
    effect = effect_of(result, "x")
    assert (effect.kind, effect.pdp.x[0]) == ("date", rows.x.min().date().isoformat())
    assert effect.derivative.mean.y == pytest.approx([2 + rows.z.mean()] * 29)
    assert result.pairs[0].ale.x[-1] == rows.x.max().date().isoformat()
    assert effect_of(result, "z").split.feature == "x"


def test_a_constant_feature_and_its_pairs_are_skipped_with_the_reason():
    result = audit(lambda r: r.x + r.z, beside_noise(np.full(ROWS, 4)), pairs=[["x", "z"]])
    assert [effect.feature for effect in result.effects] == ["z"]
    assert [(one.feature, one.reason) for one in result.overview.skipped] == [
        ("x", "Every row has the same value, 4.")
    ]
    assert result.pairs == [] and any("x × z" in text for text in result.not_tested)


def test_a_constant_model_has_flat_curves_and_no_caveats(rng):
    result = audit(lambda r: np.full(len(r), 0.3), beside_noise(rng.uniform(size=ROWS)), pairs=[["x", "z"]])
    effect = effect_of(result, "x")
    assert (effect.size, effect.caveats, result.overview.explained_share) == (0, [], None)
    assert "changes nothing" in effect.reading


def test_a_thousand_levels_show_those_that_matter_and_pool_the_rest(rng):
    rows, asked = beside_noise([f"{code:05}" for code in rng.permutation(6000) % 1000]), []
    bonus = {f"{code:05}": 0.0 for code in range(1000)} | {"00123": 9.0, "00456": -7.0}

    def model(frame):
        asked.append(len(frame))
        return frame.x.map(bonus) + frame.z

    result = audit(model, rows, effects={"sample_rows": 500}, pairs=[["x", "z"]])
    effect = effect_of(result, "x")
    assert (len(effect.pdp.x), effect.pdp.x[0], effect.pdp.x[-2:]) == (
        25,
        "00123",
        ["00456", effect.pooled_level],
    )
    assert by_level(effect.ale)["00123"] - by_level(effect.ale)[effect.pooled_level] == pytest.approx(9)
    assert sum(effect.distribution.rows) == 6000
    assert "Of 1,000 levels" in effect.notes[0] and "of the 1,000 levels" in result.pairs[0].notes[0]
    assert sum(asked) < 500 * 1000 / 2


def test_a_stated_order_rules_pdp_and_ale(rng):
    order = ["mid", "low", "high"]
    rows = beside_noise(rng.choice(order, ROWS))
    effect = effect_of(audit(lambda r: r.x.str.len() * 1.0, rows, features={"x": {"order": order}}), "x")
    assert effect.pdp.x == effect.ale.x == effect.distribution.levels == order


def test_stated_edges_say_what_they_leave_out(rng):
    rows = beside_noise(rng.uniform(size=ROWS))
    effect = effect_of(audit(lambda r: 2 * r.x, rows, features={"x": {"ale_edges": [0.5, 1, 2, 3]}}), "x")
    assert np.diff(effect.ale.y) == pytest.approx([1, 2, 2])
    assert "outside" in effect.notes[0] and "2 bins empty" in effect.notes[1]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"features": {"x": {"grid": ["a", "b"]}}}, "Give numbers"),
        ({"features": {"x": {"ale_edges": [5, 6]}}}, "No row lies between"),
        ({"features": {"x": {"order": ["a"]}}}, "does not apply"),
        ({"effects": {"scale": "logit"}}, "Only a probability has a logit"),
        ({"effects": {"interaction_rows": "all"}}, "the limit is 5,000"),
    ],
)
def test_requests_that_cannot_be_met_are_refused(rng, sections, message):
    with pytest.raises(ReportgenError, match=message):
        audit(lambda r: r.x, beside_noise(rng.uniform(size=5001)), **sections)


NUMBERS = st.one_of(st.integers(-3, 3).map(float), st.floats(-1e6, 1e6, width=32), st.just(np.nan))


@settings(max_examples=25)
@given(st.lists(st.tuples(NUMBERS, NUMBERS, st.sampled_from(["p", "q", "r", None])), min_size=2, max_size=60))
def test_any_small_table_gives_centered_curves_that_account_for_every_row(cells):
    rows = pd.DataFrame(cells, columns=["a", "b", "c"]).assign(always=1.0)

    def model(frame):
        return np.tanh(frame.a.astype(float).fillna(1)) * (1 + frame.c.eq("p")) + frame.b.astype(float).gt(0)

    result = audit(model, rows, pairs=[["a", "b"], ["b", "c"]])
    assert len(result.effects) + len(result.overview.skipped) == 4
    for effect in result.effects:
        assert sum(effect.distribution.rows) + sum(point.rows for point in effect.special) == len(rows)
        if effect.kind == "categorical":
            shares = dict(zip(effect.distribution.levels, effect.distribution.share, strict=True))
            assert sum(shares[level] * y for level, y in by_level(effect.ale).items()) == pytest.approx(0)
