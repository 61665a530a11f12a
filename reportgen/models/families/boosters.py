"""The boosting libraries, whose models also turn up inside scikit-learn's."""

from typing import Any

from reportgen.models.families import catboost_models, lightgbm_models, xgboost_models

BOOSTERS: dict[str, Any] = {
    "lightgbm": lightgbm_models,
    "xgboost": xgboost_models,
    "catboost": catboost_models,
}


def library_of(estimator: Any) -> str:
    """The package that defines its class, or a boosting library that the class derives from."""
    packages = [kind.__module__.partition(".")[0] for kind in type(estimator).__mro__]
    return next((package for package in packages if package in BOOSTERS), packages[0])
