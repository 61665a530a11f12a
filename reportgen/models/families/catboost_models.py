"""CatBoost models. They store hashes of their levels, so spellings are tried against those."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from reportgen.data.labels import USUAL_MISSING, folded, label_text, tidy
from reportgen.models.families.family import Family, derives_from
from reportgen.models.families.refitting import Refitting, Settings, smaller
from reportgen.models.model import NUMERIC, DataPreview, Expected, Model, Unusable

_CLASSIFYING = ("Logloss", "CrossEntropy", "MultiClass", "Focal")
_RANKING = ("Yeti", "Pair", "Query", "Stochastic", "Lambda")
# CatBoost refuses a missing level, so the training data had a word for it.
_BLANKS = (
    "nan",
    "",
    "missing",
    "Missing",
    "MISSING",
    "__missing__",
    "NA",
    "None",
    "<NA>",
    "Unknown",
    "unknown",
)
_MULTIPLIER = 0x4906BA494954CB65  # by which it turns a level's hash into a key of its tables
_USUAL_DEPTH = 6
_TREE_COUNTS = ("iterations", "n_estimators", "num_trees", "num_boost_round")
_MOST_SPELLINGS = 50_000
_BITS = {"False": "0", "True": "1"}  # the texts that it hashes for a column of booleans


def matches_file(suffix: str, head: bytes) -> bool:
    is_json = head.lstrip().startswith(b"{") and (b'"features_info"' in head or b'"ctr_data"' in head)
    return suffix == ".cbm" or head.startswith(b"CBM1") or is_json


def load(path: Path) -> Any:
    import catboost

    with path.open("rb") as file:
        form = "json" if file.read(64).lstrip().startswith(b"{") else "cbm"
    return catboost.CatBoost().load_model(str(path), format=form)


def describe(estimator: Any) -> Model:
    if not estimator.is_fitted():
        raise Unusable("This CatBoost model has not been fitted.", "Save the model after `fit`.")
    loss = _loss(estimator)
    model = Model(
        "CatBoost model",
        estimator.predict,
        names=names(estimator),
        width=len(estimator.feature_names_),
        expectations=partial(expectations, estimator),
        output="score" if loss.startswith(_RANKING) else "value",
        estimator=estimator,
        caveats=() if loss else ("This sum of CatBoost models stores no loss, so its scale was assumed.",),
    )
    if not loss.startswith(_CLASSIFYING) and not len(estimator.classes_):
        # The generic class gives raw sums, where the regressor undoes these losses' logarithm.
        if loss.startswith(("Poisson", "Tweedie")):
            return replace(model, predict=partial(estimator.predict, prediction_type="Exponent"))
        return model
    return replace(
        model,
        predict=partial(estimator.predict, prediction_type="Probability"),
        output="probability",
        classes=tuple(estimator.classes_.tolist()) or (0, 1),
        classes_named=bool(len(estimator.classes_)),
        threshold=threshold(estimator),
    )


def _loss(estimator: Any) -> str:
    metadata = estimator.get_metadata()
    if "params" in metadata:
        return str(estimator.get_all_params().get("loss_function", ""))
    # `sum_models` keeps no parameters, and a loss only if its parts share one.
    return str(json.loads(metadata.get("loss_function", "{}")).get("type", ""))


def threshold(estimator: Any) -> tuple[float, int] | None:
    cut = float(estimator.get_metadata().get("binclass_probability_threshold", 0.5))
    return None if cut == 0.5 else (cut, 1)


def names(estimator: Any) -> tuple[str, ...] | None:
    stored = tuple(estimator.feature_names_)
    return None if stored == tuple(map(str, range(len(stored)))) else stored


def expectations(estimator: Any, preview: DataPreview) -> list[Expected]:
    expected = [NUMERIC] * len(estimator.feature_names_)
    positions = estimator.get_cat_feature_indices()
    for position in (*positions, *estimator.get_text_feature_indices()):
        expected[position] = Expected("categorical", dtype="text", blank=_BLANKS[0])
    values = {position: [label_text(value) for value in preview.values(position)] for position in positions}
    booleans = [position for position in positions if _are_booleans(values[position])]
    if not positions or estimator.get_text_feature_indices() or estimator.get_embedding_feature_indices():
        # Models with text or embeddings cannot be exported, so no spelling can be tried.
        for position in booleans:
            caveat = (
                f"{estimator.feature_names_[position]!r} was assumed to be boolean in training, not text."
            )
            expected[position] = replace(_as_booleans(expected[position]), caveat=caveat)
        return expected
    each = max(1, _MOST_SPELLINGS // max(1, sum(map(len, values.values()))))
    spellings = {value: list(islice(_spellings(value), each)) for texts in values.values() for value in texts}
    tried = {*_BLANKS, *_BITS.values(), *(text for texts in spellings.values() for text in texts)}
    stored = _export(estimator, tried)
    hashes = {
        entry["value"]: _signed(entry["hash"]) for entry in stored["features_info"]["cat_features_hash"]
    }
    for feature in stored["features_info"]["categorical_features"]:
        position, counted = feature["flat_feature_index"], _counted_keys(stored, feature["feature_index"])
        split_on = set(feature.get("values", ()))  # if it has so few levels that it is one-hot encoded
        known = {
            text
            for text, hashed in hashes.items()
            if hashed in split_on or _MULTIPLIER**2 * hashed % 2**64 in counted
        }
        matches = ([text for text in spellings[value] if text in known] for value in values[position])
        levels = {texts[0] for texts in matches if texts}
        present = {folded(value) for value in values[position]}
        trained = [blank for blank in _BLANKS if blank in known]
        blanks = [blank for blank in trained if not blank or folded(blank) not in present] or trained
        closed = bool(counted) or (bool(split_on) and not levels and not blanks and len(present) > 1)
        expected[position] = Expected("categorical", _typed(levels), closed, "text", (blanks or _BLANKS)[0])
        if position in booleans and not known.isdisjoint(_BITS.values()):
            expected[position] = _as_booleans(expected[position])
    return expected


def _are_booleans(values: list[str]) -> bool:
    words = set(map(folded, values)) - USUAL_MISSING
    return bool(words) and words <= {"true", "false"}


def _as_booleans(expected: Expected) -> Expected:
    return replace(expected, levels=(False, True), closed=True, aliases=_BITS)


def _spellings(value: str) -> Iterable[str]:
    yield value
    text = tidy(value)
    if whole := re.fullmatch(r"(-?\d{1,18})(\.0+)?", text):
        number = int(whole[1])
        yield from (str(number), f"{number}.0", *(f"{number:0{digits}}" for digits in range(2, 10)))
        return
    yield from (text, f" {text}", text.lower(), text.upper(), text.capitalize(), text.title())
    words = re.split(r"(\W+|_)", text)
    forms = (dict.fromkeys([word.lower(), word.capitalize(), word.upper()]) for word in words)
    yield from map("".join, islice(product(*forms), 100))


def _export(estimator: Any, texts: set[str]) -> dict[str, Any]:
    """The model as JSON, which includes the hash of each text in the pool that it is saved with."""
    import catboost

    positions, listed = estimator.get_cat_feature_indices(), sorted(texts)
    columns = {place: listed if place in positions else 0.0 for place in range(len(estimator.feature_names_))}
    pool = catboost.Pool(
        pd.DataFrame(columns).set_axis(estimator.feature_names_, axis=1), cat_features=positions
    )
    with TemporaryDirectory() as folder:
        file = Path(folder) / "model.json"
        estimator.save_model(str(file), format="json", pool=pool)
        return json.loads(file.read_bytes())


def _signed(unsigned: int) -> int:
    return (unsigned + 2**31) % 2**32 - 2**31


def _counted_keys(stored: dict[str, Any], feature_index: int) -> set[int]:
    """The keys of the table in which training counted this feature's levels."""
    alone = [{"cat_feature_index": feature_index, "combination_element": "cat_feature_value"}]
    for name, table in (stored.get("ctr_data") or {}).items():
        if json.loads(name)["identifier"] == alone:
            return {int(key) for key in table["hash_map"][:: table["hash_stride"]]}
    return set()


def _typed(levels: set[str]) -> tuple[Any, ...]:
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", level) for level in levels):
        return tuple(sorted(map(int, levels)))
    return tuple(sorted(levels))


def _as_fitted(estimator: Any) -> Settings:
    """CatBoost refuses a setting that is also given under another of its names."""
    settings: Settings = {"thread_count": 1, "allow_writing_files": False}
    stated = estimator.get_params()
    if not {"silent", "logging_level", "verbose_eval"} & stated.keys():
        settings["verbose"] = False
    if estimator.is_fitted():
        trees = next((name for name in _TREE_COUNTS if name in stated), _TREE_COUNTS[0])
        settings |= {trees: estimator.tree_count_, "use_best_model": False}
        settings["cat_features"] = estimator.get_cat_feature_indices()
    return settings


def _simpler(estimator: Any) -> list[Settings]:
    stated = estimator.get_params()
    name = "max_depth" if "max_depth" in stated else "depth"
    return smaller(name, stated.get(name, _USUAL_DEPTH))


CATBOOST = Family(
    "CatBoost",
    "catboost",
    matches=partial(derives_from, "catboost"),
    describe=describe,
    refitting=Refitting(
        _as_fitted, _simpler, lambda estimator, directions: {"monotone_constraints": list(directions)}
    ),
    matches_file=matches_file,
    load=load,
    names=names,
    expectations=expectations,
    threshold=threshold,
)
