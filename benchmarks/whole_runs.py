"""Whole commands on Adult, start-up included, against the work that a user would do without reportgen."""

import json
import sys
from functools import partial

import adult
import joblib
import numpy as np
from rival_script import ice_curves
from timing import (
    HERE,
    REPORTGEN,
    audit_command,
    interleaved,
    options,
    print_row,
    print_speed_up,
    run,
    verdict,
)


def time_help():
    (seconds,) = interleaved([partial(run, [REPORTGEN, "--help"])], rounds=11)
    print_row("`reportgen --help`", f"{seconds:.2f} s", "", "", "", f"0.5 s: {verdict(seconds < 0.5)}")


def curves_of(folder):
    """Each feature's grid and PDP, without the entry that pools rare levels."""
    table, curves = adult.rows(), {}
    for effect in json.loads((folder / "result.json").read_text())["effects"]:
        name, pdp = effect["feature"], dict(zip(effect["pdp"]["x"], effect["pdp"]["y"], strict=True))
        levels = set(table[name])
        curves[name] = {x: y for x, y in pdp.items() if name in adult.NUMERIC or x in levels}
    return curves


def compare_brute_loop(folder, rounds):
    """The loop starts with its libraries, model and data loaded, and gets the grids that the audit chose."""
    spec = adult.save("lightgbm", folder) | {"effects": {"sample_rows": "all"}}
    command = audit_command(folder, "all_rows", spec, "json")
    model, table = joblib.load(folder / "lightgbm.joblib"), adult.rows()[adult.FEATURES]
    run(command)
    curves = curves_of(folder / "all_rows")

    def loop():
        for name, pdp in curves.items():
            theirs = ice_curves(model, table, name, list(pdp)).mean(axis=0)
            np.testing.assert_allclose(list(pdp.values()), theirs, rtol=0, atol=1e-6)

    ours, theirs = interleaved([partial(run, command), loop], rounds)
    work = "`run --formats json`, LightGBM, all of 10,000 rows"
    print_speed_up(work, ours, "scikit-learn's brute ICE loop alone", theirs, 1.5)


def compare_script(folder, rounds):
    command = audit_command(folder, "forest", adult.save("forest", folder), "html,pdf")
    run(command)
    result = json.loads((folder / "forest" / "result.json").read_text())
    plan = {
        "grids": {name: list(pdp) for name, pdp in curves_of(folder / "forest").items()},
        "pairs": [pair["features"] for pair in result["pairs"]],
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    script = [sys.executable, HERE / "rival_script.py", folder]
    ours, theirs = interleaved([partial(run, command), partial(run, script)], rounds)
    print_speed_up("a whole forest audit with PDF", ours, "`rival_script.py`", theirs, 3)


if __name__ == "__main__":
    arguments = options(__doc__, rounds=3).parse_args()
    time_help()
    compare_brute_loop(arguments.folder, arguments.rounds)
    compare_script(arguments.folder, arguments.rounds)
