"""Short ways to run an audit, and the command line, from a test."""

from dataclasses import dataclass

import pytest
import yaml

from reportgen import run_audit
from reportgen.cli import main

NO_PAIRS = {"interaction_features": 0}


def audit(model, table, *, effects=(), task="regression", data=(), **sections):
    """Of a function, on every row. Pairs are searched for only if `effects` asks."""
    data = dict(data)
    inputs = [name for name in table if name not in (data.get("target"), data.get("weight"), "group")]
    spec = {
        "model": {"task": task, "inputs": inputs, **sections.pop("model_options", {})},
        "data": data,
        "effects": {"sample_rows": "all", **NO_PAIRS, **dict(effects)},
        **sections,
    }
    return run_audit(spec, model=model, data=table, jobs=1)


def effect_of(result, feature):
    (effect,) = [effect for effect in result.effects if effect.feature == feature]
    return effect


def by_level(curve):
    return dict(zip(curve.x, curve.y, strict=True))


def numbers_in(value, place=""):
    """Every number and text in a dumped record, by where it stands."""
    if not isinstance(value, dict | list | tuple):
        return {place: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in numbers_in(item, f"{place}/{key}").items()}


def write_spec(path, spec):
    path.write_text(yaml.safe_dump(spec, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return path


@dataclass
class Ended:
    status: int
    out: str
    err: str


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return Ended(stop.value.code or 0, *capsys.readouterr())
