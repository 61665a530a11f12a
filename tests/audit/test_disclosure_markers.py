"""Every stored field says how `report.min_cell` treats it."""

from reportgen import AuditResult
from reportgen.result.disclosure import marker_of, records_in


def unmarked(kind):
    for name, field in kind.model_fields.items():
        inner = records_in(field.annotation)
        if not inner and marker_of(field) is None:
            yield f"{kind.__name__}.{name}"
        for record in inner:
            yield from unmarked(record)


def test_every_field_of_a_result_has_a_marker():
    assert sorted(set(unmarked(AuditResult))) == []
