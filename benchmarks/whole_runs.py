"""Whole commands, start-up included, against the work that a user would do without reportgen."""

import json
import sys
from functools import partial

import adult
import joblib
import numpy as np
import two_valued
import yaml
from rival_script import CURVE_ROWS, ice_curves
from timing import (
    HERE,
    REPORTGEN,
    audit_command,
    interleaved,
    options,
    print_row,
    print_speed_up,
    run,
    run_watched,
    verdict,
)

EXAMPLE = HERE.parent / "example_configs" / "adult_income.yaml"
EXTRAS = ("alternatives", "refit", "explanations")


def time_help(_folder, _rounds):
    (seconds,) = interleaved([partial(run, [REPORTGEN, "--help"])], rounds=11)
    print_row("`reportgen --help`", f"{seconds:.2f} s", "", "", "", f"0.5 s: {verdict(seconds < 0.5)}")


def curves_of(folder, table):
    """Each feature's grid and PDP, without the entry that pools rare levels."""
    curves = {}
    for effect in json.loads((folder / "result.json").read_text())["effects"]:
        name, pdp = effect["feature"], dict(zip(effect["pdp"]["x"], effect["pdp"]["y"], strict=True))
        if table[name].dtype.kind == "f":
            curves[name] = {float(x): y for x, y in pdp.items()}
        else:
            curves[name] = {x: y for x, y in pdp.items() if x in set(table[name])}
    return curves


def compare_brute_loop(folder, rounds, name, spec, table, work, target):
    """The loop starts with its libraries, model and data loaded, and gets the grids that the audit chose."""
    command = audit_command(folder, name, spec | {"effects": {"sample_rows": "all"}}, "json")
    model = joblib.load(folder / spec["model"]["path"])
    inputs = table[model.feature_names_in_]
    run(command)
    curves = curves_of(folder / name, inputs)

    def loop():
        for feature, pdp in curves.items():
            theirs = ice_curves(model, inputs, feature, list(pdp)).mean(axis=0)
            np.testing.assert_allclose(list(pdp.values()), theirs, rtol=0, atol=1e-6)

    ours, theirs = interleaved([partial(run, command), loop], rounds)
    print_speed_up(
        f"`run --formats json`, {work}", ours, "scikit-learn's brute ICE loop alone", theirs, target
    )


def compare_on_adult(folder, rounds):
    spec = adult.save("lightgbm", folder)
    compare_brute_loop(folder, rounds, "all_rows", spec, adult.rows(), "Adult, 200 trees, all rows", 2.5)


def compare_on_two_valued(folder, rounds):
    spec, work = two_valued.save(folder), "mostly two-valued inputs, 400 trees, all rows"
    compare_brute_loop(folder, rounds, "two_valued", spec, two_valued.rows(), work, 2)


def compare_script(folder, rounds):
    spec = adult.save("forest", folder) | {"effects": {"sample_rows": CURVE_ROWS}}
    command = audit_command(folder, "forest", spec, "html,pdf")
    run(command)
    result = json.loads((folder / "forest" / "result.json").read_text())
    plan = {
        "grids": {name: list(pdp) for name, pdp in curves_of(folder / "forest", adult.rows()).items()},
        "pairs": [pair["features"] for pair in result["pairs"]],
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    script = [sys.executable, HERE / "rival_script.py", folder]
    ours, theirs = interleaved([partial(run, command), partial(run, script)], rounds)
    print_speed_up("a whole forest audit with PDF", ours, "`rival_script.py`", theirs, 4)


def compare_extras(folder, rounds):
    """The README's audit, against itself without alternatives, refits and explanations."""
    folder.mkdir(parents=True, exist_ok=True)
    whole = yaml.safe_load(EXAMPLE.read_text())
    whole["data"]["path"] = str(EXAMPLE.parent.resolve() / whole["data"]["path"])
    plain = {key: value for key, value in whole.items() if key not in EXTRAS}
    peaks = []

    def audit(name, spec):
        peaks.append(run_watched(audit_command(folder, name, spec, "html,pdf"))[1])

    on, off = interleaved([partial(audit, "extras", whole), partial(audit, "no_extras", plain)], rounds)
    goal = f"at most 3× and 1.5 GB: {verdict(on / off <= 3 and max(peaks) < 1.5)}"
    ours, ratio = f"{on:.1f} s, {max(peaks):.2f} GB", f"{on / off:.1f}× its time"
    print_row("the README's audit", ours, "the same without its extras", f"{off:.1f} s", ratio, goal)


CASES = {
    "help": time_help,
    "adult": compare_on_adult,
    "two-valued": compare_on_two_valued,
    "forest": compare_script,
    "readme": compare_extras,
}

if __name__ == "__main__":
    parser = options(__doc__, rounds=3)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), help="default: all")
    arguments = parser.parse_args()
    for case in arguments.cases:
        CASES[case](arguments.folder, arguments.rounds)
