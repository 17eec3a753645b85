"""The probability of COVID along the body axis, as a drawing for the PDF."""

import numpy as np
from reportlab.graphics.shapes import Circle, Drawing, Line, PolyLine, Rect, String

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.pdf.fonts import REGULAR
from covfuse.reports.pdf.layout import INK, LINE, MUTED, SHADE, WIDTH
from covfuse.reports.profile import Axis

_LEFT, _RIGHT, _BOTTOM, _TOP = 28, WIDTH - 56, 26, 106


def profile_drawing(result: SeriesPrediction, thresholds: Thresholds) -> Drawing:
    """Slices stand at their true positions, so that a gap shows as one."""
    drawing = Drawing(WIDTH, _TOP + 8)
    axis = Axis.of(result.series)
    xs = [_LEFT + place * (_RIGHT - _LEFT) for place in axis.places]

    def y(p_covid: float) -> float:
        return _BOTTOM + p_covid * (_TOP - _BOTTOM)

    def label(x: float, y: float, words: str, anchor: str) -> None:
        style = {"fontName": REGULAR, "fontSize": 6.5, "fillColor": MUTED}
        drawing.add(String(x, y - 2, words, textAnchor=anchor, **style))

    low, high = y(thresholds.low), y(thresholds.high)
    drawing.add(Rect(_LEFT, low, _RIGHT - _LEFT, high - low, fillColor=SHADE, strokeColor=LINE))
    for tick in (0, 1):
        drawing.add(Line(_LEFT, y(tick), _RIGHT, y(tick), strokeColor=LINE))
    for share in (0, 0.5, 1):
        label(_LEFT - 4, y(share), f"{share:.0%}", "end")
    label(_RIGHT + 6, _TOP - 3, "COVID", "start")
    label(_RIGHT + 6, np.clip((low + high) / 2, _BOTTOM + 12, _TOP - 12), "uncertain", "start")
    label(_RIGHT + 6, _BOTTOM + 3, "non-COVID", "start")
    for index in np.unique(np.linspace(0, len(xs) - 1, 8).round().astype(int)):
        label(xs[index], _BOTTOM - 11, str(index + 1), "middle")
    title = "Slice, from the head down" if axis.is_head_first else "Slice"
    label((_LEFT + _RIGHT) / 2, 4, title, "middle")

    for index, (x, prediction) in enumerate(zip(xs, result.slices, strict=True)):
        if prediction.p_covid is None:
            drawing.add(Line(x, _BOTTOM - 5, x, _BOTTOM - 1, strokeColor=MUTED, strokeWidth=0.6))
            continue
        here = y(prediction.p_covid)
        previous = result.slices[index - 1].p_covid if index else None
        if previous is not None and index - 1 not in axis.gaps_after:
            drawing.add(PolyLine([xs[index - 1], y(previous), x, here], strokeColor=INK))
        drawing.add(Circle(x, here, 0.9, fillColor=INK, strokeColor=None))
        if index in result.key_slices:
            drawing.add(Circle(x, here, 3, fillColor=None, strokeColor=INK))
    return drawing
