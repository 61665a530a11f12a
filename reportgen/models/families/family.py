"""What a model family provides, and how an object's library is told."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reportgen.models.families.refitting import Refitting
from reportgen.models.model import DataPreview, Expected, Model
from reportgen.models.trees import TreeModel

_PREDICTING_METHODS = {"predict", "predict_proba", "decision_function", "transform"}


@dataclass(frozen=True)
class Family:
    """All that reportgen knows about one library's models. `families.FAMILIES` lists them."""

    name: str
    package: str  # also the name of its extra and of its MLflow flavor
    matches: Callable[[Any], bool]  # whether `describe` takes this object
    describe: Callable[[Any], Model]
    matches_file: Callable[[str, bytes], bool] = lambda suffix, head: False  # whether `load` takes this file
    load: Callable[[Path], Any] | None = None
    trees: Callable[[Any, int | None], TreeModel | None] | None = None  # from an estimator and a class index
    requires: tuple[str, ...] = ()  # other packages that its extra installs
    distribution: str = ""  # whose version the audit records, if not `package`
    underscores_names: bool = False  # as in Model
    fails_on_empty_category: bool = False  # as in Model
    # For estimators that can be part of a scikit-learn model:
    names: Callable[[Any], tuple[str, ...] | None] | None = None
    expectations: Callable[[Any, DataPreview], Sequence[Expected]] | None = None
    threshold: Callable[[Any], tuple[float, int] | None] = lambda estimator: None  # as in Model
    notes: Callable[[Any], tuple[str, ...]] = lambda estimator: ()
    descriptions: Mapping[str, str] = field(default_factory=dict)  # by class name
    harmless_warnings: tuple[str, ...] = ()
    refitting: Refitting | None = None

    def mark(self, model: Model) -> Model:
        """Records that the model is of this family, or wraps one that is."""
        return replace(
            model,
            libraries=(*model.libraries, self.distribution or self.package),
            underscores_names=model.underscores_names or self.underscores_names,
            fails_on_empty_category=model.fails_on_empty_category or self.fails_on_empty_category,
        )


def package_of(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def derives_from(package: str, estimator: Any) -> bool:
    return any(kind.__module__.partition(".")[0] == package for kind in type(estimator).__mro__)


def family_of(estimator: Any, families: Sequence[Family]) -> Family | None:
    return next((family for family in families if derives_from(family.package, estimator)), None)


def stock_name(step: Any, package: str = "sklearn") -> str:
    """The class name of an object that is just as `package` ships it, else "". A subclass may do anything."""
    is_stock = package_of(step) == package and _PREDICTING_METHODS.isdisjoint(vars(step))
    return type(step).__name__ if is_stock else ""
