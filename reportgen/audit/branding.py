"""The files of an organization's own look. They are checked before the long work starts."""

import base64
import io

from reportgen.errors import InputError
from reportgen.result.scope import Logo
from reportgen.spec import Spec

MAX_LOGO_BYTES = 2_000_000
_RELATIVE = "Paths are relative to the spec's folder."


def read_logo(spec: Spec) -> Logo | None:
    if not spec.report.logo:
        return None
    from PIL import Image

    keys, path = ("report", "logo"), spec.resolve(spec.report.logo)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_LOGO_BYTES + 1)
    except OSError as error:
        raise InputError(
            spec.problem(keys, f"Cannot read {str(path)!r} ({error.strerror}).", _RELATIVE)
        ) from error
    if len(content) > MAX_LOGO_BYTES:
        cause = f"The logo is larger than the limit of {MAX_LOGO_BYTES:,} bytes."
        raise InputError(spec.problem(keys, cause, "Save it at a smaller size."))
    try:
        with Image.open(io.BytesIO(content), formats=["PNG", "JPEG"]) as image:
            image.load()
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        cause = f"{path.name} is not a readable PNG or JPEG picture."
        raise InputError(spec.problem(keys, cause, "Save the logo in one of these formats.")) from error
    encoded = base64.b64encode(content).decode()
    return Logo(media_type="image/png" if image.format == "PNG" else "image/jpeg", base64=encoded)


def require_templates(spec: Spec) -> None:
    if spec.report.templates and not (folder := spec.resolve(spec.report.templates)).is_dir():
        raise InputError(
            spec.problem(("report", "templates"), f"There is no folder {str(folder)!r}.", _RELATIVE)
        )
