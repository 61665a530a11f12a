"""Empty signature fields over the sign-off block, which `reportgen sign` or a PDF reader can fill."""

from collections.abc import Sequence
from typing import Any

import pydyf

from reportgen.spec.report import Signatory

_POINTS_PER_PIXEL = 0.75
_PRINTED = 4  # the one annotation flag that PDF/A demands


def field_names(signatories: Sequence[Signatory]) -> list[str]:
    """One for each row of the block. A period would make a name into a path."""
    names: list[str] = []
    for number, person in enumerate(signatories or [Signatory()], 1):
        name = (person.role or person.name or f"Signature {number}").replace(".", "")
        names.append(f"{name} ({number})" if name in names or not name else name)
    return names


def add_signature_fields(laid_out: Any, pdf: Any, signatories: Sequence[Signatory]) -> None:
    """Each covers the element whose id is `signature-1`, `signature-2` and so on, if there is one."""
    fields = pydyf.Array()
    for page, reference in zip(laid_out.pages, pdf.page_references, strict=True):
        for number, name in enumerate(field_names(signatories), 1):
            if box := page.anchors.get(f"signature-{number}"):
                left, top, right, bottom = box
                corners = (left, page.height - bottom, right, page.height - top)
                field = _add_field(pdf, name, reference, [round(_POINTS_PER_PIXEL * x, 2) for x in corners])
                pdf.objects[int(reference.split()[0])].setdefault("Annots", pydyf.Array()).append(field)
                fields.append(field)
    if fields:
        pdf.catalog.setdefault("AcroForm", pydyf.Dictionary({"Fields": pydyf.Array()}))["Fields"].extend(
            fields
        )


def _add_field(pdf: Any, name: str, page: bytes, corners: list[float]) -> bytes:
    left, bottom, right, top = corners
    frame = pydyf.Array([0, 0, right - left, top - bottom])
    blank = pydyf.Stream(extra={"Type": "/XObject", "Subtype": "/Form", "BBox": frame})
    pdf.add_object(blank)
    field = pydyf.Dictionary(
        {
            "Type": "/Annot",
            "Subtype": "/Widget",
            "FT": "/Sig",
            "T": pydyf.String(name),
            "F": _PRINTED,
            "P": page,
            "Rect": pydyf.Array(corners),
            "AP": pydyf.Dictionary({"N": blank.reference}),
        }
    )
    pdf.add_object(field)
    return field.reference
