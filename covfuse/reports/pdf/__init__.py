"""The PDF report of a series or a lone slice. It names no patient unless asked to."""

from collections import Counter

from reportlab.lib.colors import HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, KeepTogether, Spacer, Table

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.prediction import BACKBONE_TITLES, Prediction
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports import wording
from covfuse.reports.naming import ANONYMOUS, Naming
from covfuse.reports.overlay import jpeg_bytes, legend
from covfuse.reports.panels import USUAL_VIEW, View, panels
from covfuse.reports.pdf import layout
from covfuse.reports.pdf.layout import HEADING, NOTE, TITLE, WIDTH, text
from covfuse.reports.pdf.profile import profile_drawing
from covfuse.reports.summary import Summary, summarise
from covfuse.reports.wording import percent

_TITLE = "covfuse chest CT report"
_COLOURS = {
    "COVID": "#b3341f",
    "non-COVID": "#1c6b8f",
    "uncertain": "#a8730a",
    "refused": "#55626e",
}
_VERDICT = ParagraphStyle("verdict", TITLE, fontSize=13, leading=17)


def report_pdf(
    result: SeriesPrediction,
    model_version: str,
    thresholds: Thresholds,
    naming: Naming = ANONYMOUS,
    view: View = USUAL_VIEW,
) -> bytes:
    summary = summarise(result)
    story = [
        text(_TITLE, TITLE),
        text(f"{naming.label}: {result.name}" if naming.with_paths else naming.label),
        text(f"Model: {model_version}"),
        _verdict_box(summary),
        *(text(f"• {remark}") for remark in summary.remarks),
        Spacer(0, 4),
        layout.table(("Measure", "Result"), _measures(result, summary)),
    ]
    if len(result.slices) > 1 and summary.p_covid is not None:
        story += [
            text("Probability of COVID in each slice", HEADING),
            profile_drawing(result, thresholds),
            text("Rings mark the key slices. Ticks mark slices that were not scored.", NOTE),
        ]
    first, *others = (_key_slice(result, index, view) for index in summary.key_slices)
    if summary.p_covid is not None and view.opacity:
        first += [Spacer(0, 4), layout.picture(jpeg_bytes(legend(512)), WIDTH / 2)]
    story += map(KeepTogether, (first, _how_to_read(summary, thresholds), *others))
    return layout.build_pdf(_TITLE, story)


def _verdict_box(summary: Summary) -> Flowable:
    words = [
        text(wording.HEADLINES[summary.verdict], _VERDICT),
        text(wording.MEANINGS[summary.verdict]),
    ]
    style = [
        ("BACKGROUND", (0, 0), (0, 0), layout.SHADE),
        ("LINEBEFORE", (0, 0), (0, 0), 3, HexColor(_COLOURS[summary.verdict]), "butt"),
        ("LEFTPADDING", (0, 0), (0, 0), 10),
        ("TOPPADDING", (0, 0), (0, 0), 7),
        ("BOTTOMPADDING", (0, 0), (0, 0), 7),
    ]
    return Table([[words]], [WIDTH], style=style, spaceBefore=6, spaceAfter=8)


def _measures(result: SeriesPrediction, summary: Summary) -> list[tuple[str, str]]:
    rows: list[tuple[str, str]] = [("Verdict", summary.verdict)]
    if summary.p_covid is not None:
        rows.append(("Probability of COVID", percent(summary.p_covid)))
        rows.append(("Probability of non-COVID", percent(1 - summary.p_covid)))
    if summary.affected_shares:
        shares = (f"{lung}: {percent(share)}" for lung, share in summary.affected_shares.items())
        rows.append((wording.AFFECTED_SHARE, " · ".join(shares)))
    if len(result.slices) > 1:
        counts = Counter(prediction.verdict for prediction in result.slices)
        tally = (f"{counts[verdict]} {verdict}" for verdict in wording.HEADLINES if counts[verdict])
        rows.append((f"{len(result.slices)} slices", " · ".join(tally)))
    return rows


def _key_slice(result: SeriesPrediction, index: int, view: View) -> list[Flowable]:
    pictures = panels(result, index, view)
    position_mm = result.series.frames[index].position_mm
    title = "The slice"
    if len(result.slices) > 1:
        title = f"Slice {index + 1} of {len(result.slices)}"
        title += "" if position_mm is None else f", at {position_mm:.0f} mm"
    row = [layout.picture(jpeg_bytes(pixels), WIDTH / 3 - 2) for pixels in pictures.values()]
    grid = Table(
        [row, [text(name, NOTE) for name in pictures]],
        [WIDTH / 3] * len(row),
        style=[(f"{side}PADDING", (0, 0), (-1, -1), 1) for side in ("LEFT", "RIGHT", "BOTTOM")],
        hAlign="LEFT",
    )
    return [text(title, HEADING), text(_scores(result.slices[index])), grid]


def _scores(prediction: Prediction) -> str:
    if prediction.p_covid is None:
        return wording.HEADLINES["refused"]
    alone = (
        f"{BACKBONE_TITLES[name]} alone {percent(p_covid)}"
        for name, p_covid in prediction.backbone_p_covid.items()
    )
    return " · ".join([f"Probability of COVID {percent(prediction.p_covid)}", *alone])


def _how_to_read(summary: Summary, thresholds: Thresholds) -> list[Flowable]:
    story = [text("How to read this report", HEADING), text(" ".join(wording.CAVEATS))]
    if summary.p_covid is not None:
        story += [
            text(
                f"A slice is non-COVID below {thresholds.low:.0%}, COVID from "
                f"{thresholds.high:.0%}, and uncertain between them. The overlays are Grad-CAM "
                "maps, drawn inside the lungs on one scale for every slice."
            ),
        ]
    return story
