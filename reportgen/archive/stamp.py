"""What a signature looks like on the page.

Its words are drawn as outlines. pyHanko's own text uses a font that is not embedded, which PDF/A forbids.
"""

from typing import Any, cast

from matplotlib.path import Path
from pyhanko.pdf_utils.content import RawContent
from pyhanko.pdf_utils.layout import AxisAlignment, BoxConstraints, InnerScaling, Margins, SimpleBoxLayoutRule
from pyhanko.stamp import StaticStampStyle

from reportgen.render.drawing.sheet import fitted, outline, text_width

_LINE_HEIGHT, _DESCENT, _WIDEST = 10, 3, 200  # points


def stamp_style(lines: list[str]) -> StaticStampStyle:
    lines = [fitted(line, _WIDEST) for line in lines]
    baselines = [_DESCENT + _LINE_HEIGHT * below for below in reversed(range(len(lines)))]
    drawing = " ".join(_filled(outline(line, False), y) for line, y in zip(lines, baselines, strict=True))
    box = BoxConstraints(
        width=int(max(map(text_width, lines))) + 1, height=_DESCENT + _LINE_HEIGHT * len(lines)
    )
    layout = SimpleBoxLayoutRule(
        AxisAlignment.ALIGN_MIN, AxisAlignment.ALIGN_MID, Margins.uniform(2), InnerScaling.SHRINK_TO_FIT
    )
    content = RawContent(f"0.11 0.14 0.19 rg {drawing}".encode(), box=box)
    return StaticStampStyle(
        background=content, background_layout=layout, background_opacity=1, border_width=0
    )


def _filled(path: Path, baseline: float) -> str:
    """PDF's operators for the path, whose y runs downward."""
    steps = []
    # matplotlib's type hints leave out the code that comes with each curve.
    for curve, code in cast(Any, path.iter_bezier()):
        points = [f"{x:.2f} {baseline - y:.2f}" for x, y in _cubic(curve.control_points)]
        steps.append(
            f"{points[0]} m"
            if code == Path.MOVETO
            else f"{' '.join(points[1:])} {'c' if points[2:] else 'l'}"
        )
    return " ".join([*steps, "f"])


def _cubic(points: Any) -> Any:
    """PDF has no quadratic curves, and TrueType has no others."""
    if len(points) != 3:
        return points
    start, control, end = points
    return [start, (start + 2 * control) / 3, (end + 2 * control) / 3, end]
