import numpy as np

from reportgen.data.groups import Grouping
from reportgen.regulations import REGULATIONS
from reportgen.result.traits import CHECKS
from reportgen.spec.checks import ChecksSpec
from reportgen.spec.loading import as_spec


def test_every_check_has_both_traits_and_settings():
    assert {check.id for check in CHECKS} == set(ChecksSpec.model_fields)


def test_every_rule_is_a_profile_of_the_spec_and_names_itself():
    for profile, regulation in REGULATIONS.items():
        assert regulation.table(as_spec({"profile": profile}, ["model", "data"]), set()).profile == profile


def test_membership_leaves_out_rows_of_unknown_group():
    grouping = Grouping("g", "g", ("g",), ("a", "b", "c"), np.array([1, -1, 0, 1]))
    values = np.array([1.0, 10, 100, 1000])
    assert grouping.membership().toarray().tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert grouping.known().tolist() == [True, False, True, True]
    assert grouping.member_rows(1).tolist() == [0, 3]
    assert (grouping.sizes().tolist(), grouping.sums(values).tolist()) == ([1, 2, 0], [100, 1001, 0])
    assert grouping.sums_by(np.array([0, 0, 1, 1]), values, 2).tolist() == [[0, 100], [1, 1000], [0, 0]]
