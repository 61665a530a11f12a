"""A folder that is counted in pieces, against the same rows in one file."""

import re
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from reportgen import run_audit
from reportgen.errors import InputError
from reportgen.intake.decision import is_favored
from reportgen.intake.opening import open_scored_data
from reportgen.intake.partitioned import folder as partitioned
from tests.intake.partitioned.folders import (
    INPUTS,
    applicants,
    make_small_folders_large,
    risk,
    spec_for,
    write,
)

RECORDED = {"target": "bad", "weight": "weight", "recorded_scores": "score"}
BINNED = {"auc", "calibration", "ratio_by_threshold"}
CASES = {
    "threshold": ({"data": RECORDED}, risk),
    "ties at the threshold": ({}, lambda frame: risk(frame).round(1)),
    "median": ({"outcome": {"favorable": "high"}}, risk),
    "ties at the median": ({"outcome": {"favorable": "high"}}, lambda frame: risk(frame).round(1)),
    "scores alone": ({"model": {"score_column": "score"}, "data": {}, "outcome": {"favorable": "low"}}, None),
    "regression, no groups": (
        {
            "model": {"inputs": INPUTS, "task": "regression"},
            "data": {"target": "score"},
            "outcome": None,
            "sensitive_attributes": [],
            "intersections": [],
        },
        lambda frame: 1e6 + frame.income,
    ),
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    return write(applicants(), tmp_path_factory.mktemp("data"))


@pytest.fixture
def large(monkeypatch):
    make_small_folders_large(monkeypatch)


def scored_at(path, model=risk, /, **changes):
    with open_scored_data(spec_for(**changes), model, path) as scored:
        return scored


def totals(scored):
    """What group tables are computed from: sums by groups and decision."""
    tally = scored.tally
    means = {"score": tally.score, "spread": tally.score_variance + (tally.score - scored.decision.cut) ** 2}
    if tally.target is not None:
        means |= {"target": tally.target, "absolute": tally.absolute_error, "squared": tally.squared_error}
    sums = {name: values * tally.weight for name, values in means.items()}
    sums |= {"rows": tally.rows, "weight": tally.weight, "weight_squared": tally.weight_squared}
    keys = [*tally.codes.values(), is_favored(scored.decision, tally.score)]
    return pd.DataFrame(sums).groupby(keys).sum()


@pytest.mark.parametrize("case", CASES)
def test_pieces_give_the_sums_and_the_sample_of_one_file(written, large, case):
    changes, model = CASES[case]
    whole, parts = (scored_at(path, model, **changes) for path in written)
    assert parts.tally.rows.max() > 1 == whole.tally.rows.max()
    assert parts.decision == whole.decision
    pd.testing.assert_frame_equal(totals(parts), totals(whole), rtol=1e-10, check_index_type=False)
    for cut in parts.tally.exact_cuts:
        for side in (np.less, np.greater):
            assert parts.tally.rows[side(parts.tally.score, cut)].sum() == side(whole.tally.score, cut).sum()
    assert parts.tally.score_range == whole.tally.score_range
    assert parts.tally.residual_range == whole.tally.residual_range

    pd.testing.assert_frame_equal(parts.dataset.table, whole.dataset.table[list(parts.dataset.table)])
    np.testing.assert_array_equal(parts.scores, whole.scores)
    for field in ("target", "weights"):
        np.testing.assert_array_equal(getattr(parts.dataset, field), getattr(whole.dataset, field))
    np.testing.assert_array_equal(parts.draw.sample().weights, whole.draw.sample().weights)
    assert [grouping.groups for grouping in parts.groupings] == [
        grouping.groups for grouping in whole.groupings
    ]
    counts = {"rows_read", "rows_used", "left_out"}
    assert parts.scoring.data.model_dump(include=counts) == whole.scoring.data.model_dump(include=counts)
    assert parts.scoring.model == whole.scoring.model


def test_a_whole_audit_of_pieces_is_that_of_one_file(written, large):
    whole, parts = (run_audit(spec_for(), risk, path).model_dump() for path in written)
    exact = ["effects", "pairs", "groups"]
    assert leaves([parts[name] for name in exact]) == pytest.approx(leaves([whole[name] for name in exact]))
    assert [(one["id"], one["status"]) for one in parts["findings"]] == [
        (one["id"], one["status"]) for one in whole["findings"]
    ]
    assert len(parts["groups"][0]["ratio_by_threshold"]["x"]) > 10


def leaves(node):
    """Without what depends on the bins."""
    if isinstance(node, dict):
        node = [value for key, value in node.items() if key not in BINNED]
    return [leaf for child in node for leaf in leaves(child)] if isinstance(node, list | tuple) else [node]


def test_a_file_that_the_reader_cannot_see(tmp_path, large, monkeypatch):
    def listed_and_gone(folder, list_pieces=partitioned.partitions_of):
        pieces = list_pieces(folder)
        (folder / "1.parquet").unlink()
        return pieces

    monkeypatch.setattr(partitioned, "partitions_of", listed_and_gone)
    with pytest.raises(InputError, match=r"1\.parquet: .* Every Dask worker must see the folder"):
        scored_at(write(applicants(), tmp_path)[1])


def test_the_stated_bound_on_auc_holds(written, large):
    def auc(tally):
        known = ~np.isnan(tally.target)
        return roc_auc_score(tally.target[known], tally.score[known], sample_weight=tally.weight[known])

    whole, parts = map(scored_at, written)
    bound = float(re.search(r"AUC of all rows by at most ([\d.]+)\.", " ".join(parts.scoring.data.notes))[1])
    assert 0 < abs(auc(parts.tally) - auc(whole.tally)) <= bound < 0.002


def test_a_small_folder_is_read_like_one_file(written):
    whole, parts = map(scored_at, written)
    np.testing.assert_array_equal(parts.tally.score, whole.tally.score)
    assert parts.scoring.data.notes == whole.scoring.data.notes


def test_curves_from_every_row_gather_the_folder(written, large):
    scored = scored_at(written[1], effects={"sample_rows": "all"})
    assert len(scored.draw.sample().rows) == scored.scoring.data.rows_used


def test_folder_names_are_columns(tmp_path, large):
    table = applicants().dropna()
    table.to_parquet(tmp_path, partition_cols=["sex"])
    scored = scored_at(tmp_path)
    counted = np.bincount(scored.tally.codes["sex"], scored.tally.rows)
    assert dict(zip(scored.groupings[0].groups, counted, strict=True)) == dict(
        table.sex[table.weight > 0].value_counts()
    )


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("weight", -1, "negative weights"), ("score", 0.999, "does not reproduce")],
)
def test_a_fault_in_the_last_row_is_found(tmp_path, large, column, value, message):
    table = applicants()
    table.loc[len(table) - 1, "weight"] = 1
    table.loc[len(table) - 1, column] = value
    with pytest.raises(InputError, match=message):
        scored_at(write(table, tmp_path)[1], data=RECORDED)


def test_dask_without_its_package_names_the_extra(written, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="`dask` extra"):
        scored_at(written[0], execution={"dask": "local"})
