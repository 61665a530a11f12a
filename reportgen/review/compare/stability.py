"""The PSI of the new audit's output and inputs, with the old audit as the baseline."""

from collections.abc import Iterator

from reportgen.groups.stability import Shares
from reportgen.result.comparison import Point
from reportgen.result.slices import InputStability, is_notable
from reportgen.review.compare.comparability import AuditPair, short_listing


def output_stability(audits: AuditPair) -> InputStability | None:
    return _stability(audits, None, audits.new.model.output_name) if audits.same_output else None


def input_stability(audits: AuditPair) -> list[InputStability]:
    """Largest first. Empty if the rows are the same."""
    names = () if audits.same_rows else audits.new.model.inputs
    found = filter(None, (_stability(audits, name, audits.label(name)) for name in names))
    return sorted(found, key=lambda one: -(one.psi or 0))


def _stability(audits: AuditPair, feature: str | None, label: str) -> InputStability | None:
    old, new = (next((s for s in audit.value_shares if s.feature == feature), None) for audit in audits)
    if old is None or new is None:
        return None
    psi = Shares.of_stored(old).psi_of(Shares.of_stored(new))
    return InputStability(feature=feature or "", label=label, psi=psi.value, psi_by_chance=psi.by_chance)


def stability_point(output: InputStability | None, inputs: list[InputStability]) -> Iterator[Point]:
    """Only if something has shifted."""
    shifted = [one for one in (output, *inputs) if one and is_notable(one.psi, one.psi_by_chance)]
    if named := [f"{one.label} ({one.psi:.3f})" for one in shifted]:
        text = f"The population stability index (PSI) shows a shift in {short_listing(named)}."
        yield Point(topic="Stability", text=text)
