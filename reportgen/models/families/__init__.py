"""The registry of model families. A new family is a module here and a line below."""

from reportgen.models.families.catboost_models import CATBOOST
from reportgen.models.families.lightgbm_models import LIGHTGBM
from reportgen.models.families.onnx_models import ONNX
from reportgen.models.families.scikit_models import scikit_family
from reportgen.models.families.statsmodels_models import STATSMODELS
from reportgen.models.families.xgboost_models import XGBOOST

# The first match wins. scikit-learn comes last: it takes anything with `predict`, and can wrap the others.
_OTHERS = (ONNX, CATBOOST, LIGHTGBM, XGBOOST, STATSMODELS)
FAMILIES = (*_OTHERS, scikit_family(_OTHERS))
