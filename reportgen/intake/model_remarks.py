"""Runs every test of a model's outputs, and sorts what they find into notes and caveats for page one."""

from dataclasses import dataclass, field

import sklearn

from reportgen.arrays import Floats
from reportgen.intake import model_caveats, model_validation
from reportgen.intake.given_frame import check_given_rows
from reportgen.intake.output_kind import gives_labels
from reportgen.intake.preparing import MatchedData
from reportgen.models.model import Model
from reportgen.models.predictor import Predictor


@dataclass
class ModelRemarks:
    notes: list[str] = field(default_factory=list)  # with the caveats about its outputs
    caveats: list[str] = field(default_factory=list)
    scale_mismatch: str | None = None

    def add(self, sentences: list[str], settled: bool = False) -> None:
        """What the data has settled stays off page one."""
        self.notes += sentences
        self.caveats += [] if settled else sentences


def review_outputs(matched: MatchedData, predictor: Predictor | None, scores: Floats) -> ModelRemarks:
    """The gravest caveats come first. Raises if the outputs cannot be trusted at all."""
    spec, dataset, model, kind = matched.spec, matched.dataset, matched.source.model, matched.output_kind
    remarks, target = ModelRemarks(list(kind.notes)), dataset.target
    if kind.task == "classification":
        remarks.add(
            [kind.turned] if kind.turned else model_validation.check_direction(scores, target, kind.label)
        )
    elif mismatch := model_caveats.scale_mismatch(scores, target, spec.data.target):
        remarks.scale_mismatch = mismatch
        remarks.add([mismatch])
    if kind.class_guess:
        is_binary = len(kind.classes or ()) == 2
        is_borne_out = is_binary and target is not None and model_validation.tends_lower(-scores, target)
        remarks.add([kind.class_guess], settled=is_borne_out)
    if model and predictor:
        _review_model(remarks, model, matched, predictor, scores)
    if reproduced := model_validation.check_recorded(spec, dataset.table, scores):
        remarks.notes.append(model_validation.reproduced_note(spec, reproduced))
    return remarks


def _review_model(
    remarks: ModelRemarks, model: Model, matched: MatchedData, predictor: Predictor, scores: Floats
) -> None:
    if model.saved_with:
        versions = f"saved with scikit-learn {model.saved_with} and loaded with {sklearn.__version__}"
        remarks.notes.append(f"The model was {versions}.")
    noise = model_validation.check_repeatable(predictor, matched.dataset.table, scores)
    remarks.notes += [*model.notes, *noise]
    if matched.given_rows and not noise:
        remarks.add(check_given_rows(matched.given_rows, matched.feeder, predictor))
    remarks.add(model_caveats.class_order_caveats(model, matched, predictor, scores))
    # The audit goes no further unless the recorded scores are reproduced.
    is_proved = bool(matched.spec.data.recorded_scores)
    remarks.add(model_caveats.feeding_caveats(model, matched, predictor), settled=is_proved)
    if gives_labels(model, matched.output_kind, scores):
        remarks.add([model_caveats.GIVES_LABELS])
    if matched.inputs_assumed and model.width is None:  # with a width, their order has a caveat already
        remarks.caveats.append(model_caveats.INPUTS_ASSUMED)
