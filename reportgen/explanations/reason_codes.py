"""The principal reasons for a decision: inputs grouped into the user's codes, and ranked by their harm."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.labels import quoted
from reportgen.errors import InputError
from reportgen.explanations.explained_data import ExplainedData
from reportgen.explanations.shapley.explainer import ShapleyValues
from reportgen.wording import listing

PRINCIPAL_REASONS = 4
NO_REASON = -1
_NEGLIGIBLE = 1e-6  # of the sizes of a person's values together: what single precision leaves of a zero


@dataclass(frozen=True)
class Reason:
    name: str  # its code, else the input's name
    label: str
    inputs: list[str]
    sensitive: list[str]  # the labels of the sensitive attributes among them

    @property
    def sensitive_text(self) -> str:
        """For a sentence: "age", or "R07 (age)"."""
        attributes = listing(self.sensitive)
        return attributes if self.inputs == [self.name] else f"{self.name} ({attributes})"


def reasons_of(data: ExplainedData) -> list[Reason]:
    """Every player is in exactly one. A derived input brings those of its sources that no code names."""
    codes, derivations = data.settings.reason_codes, data.scored.derivations
    named = [
        (code, data.column_named(_keys(code), written))
        for code, one in codes.items()
        for written in one.inputs
    ]
    code_of: dict[str, str] = {}
    for code, name in named:
        if code_of.setdefault(name, code) != code:
            cause = f"{name!r} is under both {code_of[name]!r} and {code!r}, so it would count twice."
            raise InputError(data.spec.problem(_keys(code), cause, "Keep it under one."))
    for code, name in named:
        for root in derivations.roots(name):
            code_of.setdefault(root, code)
    reasons = []
    for code, options in codes.items():
        inputs = [name for name in data.features if code_of.get(name) == code]
        if not inputs:
            cause = f"{quoted(options.inputs)} follows from inputs that are all under other codes."
            raise InputError(data.spec.problem(_keys(code), cause, "List one of its sources here instead."))
        if code in data.features and code not in code_of:
            cause = f"The code {code!r} is also the name of an input that has no code."
            raise InputError(data.spec.problem(_keys(code), cause, "Rename it, or give that input a code."))
        reasons.append(Reason(code, options.text or code, inputs, data.attributes_behind(inputs)))
    uncoded = [feature for name, feature in data.features.items() if name not in code_of]
    return reasons + [Reason(f.name, f.label, [f.name], data.attributes_behind([f.name])) for f in uncoded]


def _keys(code: str) -> tuple[str, ...]:
    return "explanations", "reason_codes", code


def by_reason(data: ExplainedData, reasons: list[Reason], values: Floats) -> Floats:
    """From people by players to people by reasons."""
    place = {name: position for position, name in enumerate(data.features)}
    return np.column_stack([values[:, [place[name] for name in one.inputs]].sum(axis=1) for one in reasons])


def principal_reasons(data: ExplainedData, reasons: list[Reason], solved: ShapleyValues) -> Ints:
    """People by ranks: an index in `reasons`, or NO_REASON. A sampled value must be harmful beyond chance."""
    harms = -data.sign * by_reason(data, reasons, solved.values)
    size = np.abs(solved.values).sum(axis=1, keepdims=True)
    harms[harms <= by_reason(data, reasons, solved.margins) + _NEGLIGIBLE * size] = 0
    # Rounded, so that the order of the reasons breaks a tie, and not the last digits.
    order = np.argsort(-(harms / np.where(size, size, 1)).round(9), axis=1, kind="stable")[
        :, :PRINCIPAL_REASONS
    ]
    ranked = np.full((len(harms), PRINCIPAL_REASONS), NO_REASON)
    ranked[:, : order.shape[1]] = np.where(np.take_along_axis(harms, order, axis=1) > 0, order, NO_REASON)
    return ranked
