"""Two audits may label the same levels differently, and are compared under the newer one's labels."""

from typing import Any

from reportgen.data.labels import find_label
from reportgen.result.audit import AuditResult
from reportgen.result.findings import INTERSECTION_SIGN
from reportgen.spec import Spec


def with_labels_of(new: Spec, old: AuditResult) -> AuditResult:
    """Its names of groups and levels change. Its sentences stay as they were written."""
    columns = {
        name for spec in (old.spec, new) for name in (*(spec.features or ()), *spec.sensitive_attributes)
    }
    changed = {name for name in columns if old.spec.level_labels_of(name) != new.level_labels_of(name)}
    if not changed:
        return old

    def level(name: Any, column: str | None) -> Any:
        if column is None or column not in changed or not isinstance(name, str):
            return name
        was, now = old.spec.level_labels_of(column), new.level_labels_of(column)
        written = next((value for value, label in was.items() if label == name), name)
        place = find_label(written, now)
        return written if place is None else [*now.values()][place]

    def group(name: str, attribute: str) -> str:
        parts = attribute.split(INTERSECTION_SIGN)
        names = name.split(INTERSECTION_SIGN, len(parts) - 1)
        return INTERSECTION_SIGN.join(map(level, names, parts))

    def renamed(part: Any, attribute: str | None, feature: str | None) -> Any:
        if isinstance(part, list):
            return [renamed(item, attribute, feature) for item in part]
        if not isinstance(part, dict):
            return part
        attribute, feature = part.get("attribute", attribute), part.get("feature", feature)
        fields: dict[str, Any] = {}
        for key, value in part.items():
            if key in ("group", "reference") and attribute and isinstance(value, str):
                fields[key] = group(value, attribute)
            elif key == "levels" and isinstance(value, dict):
                fields[key] = {level(name, feature): share for name, share in value.items()}
            elif key in ("x", "levels") and isinstance(value, list):
                fields[key] = [level(name, feature) for name in value]
            else:
                fields[key] = renamed(value, attribute, feature)
        return fields

    return AuditResult.model_validate(
        renamed(old.model_dump(exclude={"spec"}), None, None) | {"spec": old.spec}
    )
