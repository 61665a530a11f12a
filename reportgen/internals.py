"""Every private or undocumented name of another library that reportgen uses. Each has a test."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

SKLEARN_MODULES = ("sklearn", "_loss")  # the top-level modules that its pickles refer to

# scikit-learn's ColumnTransformer: the positions of each transformer's inputs, by its name.
input_positions = attrgetter("_transformer_to_input_indices")
# GradientBoosting: a function from rows to their margins before the first tree.
initial_margins = attrgetter("_raw_predict_init")
# HistGradientBoosting: the margins before the first tree, the trees by iteration, and the coding of rows.
histogram_baseline = attrgetter("_baseline_prediction")
histogram_trees = attrgetter("_predictors")
histogram_preprocess = attrgetter("_preprocess_X")
# One of those trees: its nodes as a structured array, and the categories that they send left.
histogram_nodes = attrgetter("nodes", "raw_left_cat_bitsets")
# TunedThresholdClassifierCV: a function that gives the class that the threshold is for.
tuned_label = attrgetter("_curve_scorer._get_pos_label")
# statsmodels' MNLogit: the classes by position.
multinomial_labels = attrgetter("_ynames_map")
# pandas' extension arrays: a function that joins arrays of one dtype, without the overhead of `pd.concat`.
concat_same_type = attrgetter("_concat_same_type")


def histogram_encoder(estimator: Any) -> Any:
    """HistGradientBoosting's encoder of categories. None without categories, and for other estimators."""
    preprocessor = getattr(estimator, "_preprocessor", None)
    return None if preprocessor is None else preprocessor.named_transformers_["encoder"]


def failed_images(cache: Mapping[str, Any]) -> list[str]:
    """The addresses in WeasyPrint's image cache that it could not load."""
    return [address for address, image in cache.items() if image is None]


def missing_characters(document: Any) -> list[str]:
    """Those that no font had when WeasyPrint wrote the document."""
    return [chr(code) for font in document.fonts.values() for code in font.missing]


def pango_version(weasyprint: Any) -> int:
    """Of the library that WeasyPrint breaks lines with."""
    return weasyprint.text.ffi.pango.pango_version()


def read_packed_objects_with(pdf: Any, read: Callable[[int, int, int], Any]) -> None:
    """Replaces how a pyHanko reader takes an object from an object stream."""
    pdf._get_object_from_stream = read


def image_streams(pdf: Any) -> list[Any]:
    """The images in the pydyf PDF that WeasyPrint hands to a finisher."""
    return [stream for stream in pdf.objects if getattr(stream, "extra", {}).get("Subtype") == "/Image"]
