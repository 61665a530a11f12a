"""The spec's `report` section."""

import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from reportgen.errors import suggest
from reportgen.spec.fields import Choice, PathText, Section, Several, Text

Format = Literal["html", "pdf", "eml", "csv", "json"]

# The registry of the report's sections, in order: the names that notes use, and their headings.
# render/sections/ finds each one's module and template by its name.
SECTIONS = {
    "summary": "Summary",
    "findings": "Findings",
    "limitations": "Limitations",
    "sign_off": "Conclusion and sign-off",  # ends the review; the rest are its exhibits
    "flags": "Every flag",
    "scope": "Scope and data",
    "outcomes": "Outcomes by group",
    "segments": "Outcomes by segment",
    "like_for_like": "Like for like",
    "recorded_decisions": "What was really decided",
    "periods": "Over time",
    "accuracy": "Accuracy by group",
    "direct_use": "Direct use of attributes",
    "proxies": "Proxies, and where gaps come from",
    "features": "How each feature acts",
    "pairs": "Features in pairs",
    "explanations": "Reasons and recourse",
    "alternatives": "Would anything do better?",
    "refits": "If the model were trained again",
    "appendix": "Appendix",
}


def _on_known_sections(notes: dict[str, str]) -> dict[str, str]:
    for name in notes:
        if name not in SECTIONS:
            fix = f"{suggest(name, SECTIONS)} A note on a feature goes under `feature_notes`."
            raise ValueError(f"The report has no section named {name!r}. {fix}")
    return notes


class Signatory(Section):
    name: Text | None = None
    """Left blank for handwriting if absent."""
    role: Text | None = None
    """The signer's role."""
    date: datetime.date | None = None
    """Left blank for handwriting if absent."""


class MailSpec(Section):
    sender: Text | None = None
    """The draft's From address."""
    to: Several[Text] = ()
    """Its recipients."""
    cc: Several[Text] = ()
    """Recipients of a copy."""
    subject: Text | None = None
    """Default: the title and the number of flags."""


class ReportSpec(Section):
    formats: Several[Choice[Format]] = ("html", "pdf")
    """What to write. `result.json` is always written."""
    detail: Choice[Literal["standard", "full"]] = "standard"
    """`full` also gives the figures that say nothing new, and every row of long tables."""
    paper: Choice[Literal["a4", "letter"]] = "a4"
    """The PDF's page size."""
    pdf_standard: Choice[Literal["pdf/a-3", "pdf/a-2"]] = "pdf/a-3"
    """PDF/A-2 cannot carry `result.json`."""
    max_pdf_mb: Annotated[float, Field(gt=0)] = 10
    """`result.json` is left out of a PDF that it would take past this many megabytes."""
    date: datetime.date | None = None
    """The audit's date. Default: `SOURCE_DATE_EPOCH`, else now."""
    model_name: Text | None = None
    """What the report calls the model."""
    purpose: Text | None = None
    """What the model is used for."""
    owner: Text | None = None
    """Who answers for the model."""
    organization: Text | None = None
    """Shown on the first page."""
    classification: Text | None = None
    """A marking for every page, such as `Confidential`."""
    logo: PathText | None = None
    """A PNG or JPEG file. It is stored in the result."""
    color: Annotated[Text, Field(pattern=r"^#([0-9a-fA-F]{3}){1,2}$")] | None = None
    """The accent color, such as `"#1f4e79"`."""
    notes: Annotated[dict[Text, Text], AfterValidator(_on_known_sections)] = Field(default_factory=dict)
    """Notes by section name, such as `summary`, `scope` or `limitations`."""
    feature_notes: dict[Text, Text] = Field(default_factory=dict)
    """Notes by feature."""
    conclusion: Text | None = None
    """The reviewer's conclusion."""
    sign_off: tuple[Signatory, ...] = ()
    """Who signs."""
    templates: PathText | None = None
    """A folder of templates that override or extend the built-in ones."""
    min_cell: Annotated[int, Field(ge=2)] | None = None
    """Suppress counts below this, and whatever would let them be worked out."""
    mail: MailSpec = MailSpec()
    """Headers of the mail draft."""
