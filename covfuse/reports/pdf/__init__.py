"""The PDF report of a series or a lone slice. It names no patient unless asked to."""

from collections import Counter
from dataclasses import replace

from reportlab.lib.colors import HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, KeepTogether, Spacer, Table

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.prediction import Prediction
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
    result = replace(result, thresholds=thresholds)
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
    story += map(KeepTogether, (first, _how_to_read(result, thresholds), *others))
    return layout.build_pdf(_TITLE, story)


def _verdict_box(summary: Summary) -> Flowable:
    words = [
        text(summary.headline, _VERDICT),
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
    if percents := summary.percents:
        rows += zip(("Probability of COVID", "Probability of non-COVID"), percents, strict=True)
    if summary.affected_shares:
        shares = (f"{lung}: {percent(share)}" for lung, share in summary.affected_shares.items())
        rows.append((wording.AFFECTED_SHARE, " · ".join(shares)))
    if len(result.slices) > 1:
        outside = wording.OUTSIDE_LUNGS.lower()
        counts = Counter(outside if s.is_outside_lungs else s.verdict for s in result.slices)
        kinds = *wording.HEADLINES, outside
        tally = (f"{counts[kind]} {kind}" for kind in kinds if counts[kind])
        rows.append((f"{len(result.slices)} slices", " · ".join(tally)))
    return rows


def _key_slice(result: SeriesPrediction, index: int, view: View) -> list[Flowable]:
    pictures = panels(result, index, view)
    position_mm = result.series.frames[index].position_mm
    is_placed = position_mm is not None and not result.series.geometry_doubt
    title = "The slice"
    if len(result.slices) > 1:
        title = f"Slice {index + 1} of {len(result.slices)}"
        title += f", at {position_mm:.0f} mm" if is_placed else ""
    row = [layout.picture(jpeg_bytes(pixels), WIDTH / 3 - 2) for pixels in pictures.values()]
    grid = Table(
        [row, [text(name, NOTE) for name in pictures]],
        [WIDTH / 3] * len(row),
        style=[(f"{side}PADDING", (0, 0), (-1, -1), 1) for side in ("LEFT", "RIGHT", "BOTTOM")],
        hAlign="LEFT",
    )
    return [text(title, HEADING), text(_scores(result.slices[index], result.thresholds)), grid]


def _scores(prediction: Prediction, thresholds: Thresholds | None) -> str:
    if prediction.p_covid is None:
        return wording.slice_headline(prediction)
    fused = percent(prediction.p_covid, wording.edges(thresholds))
    alone = (f"{title} alone {p}" for title, p in wording.backbone_percents(prediction).items())
    return " · ".join([f"Probability of COVID {fused}", *alone])


def _how_to_read(result: SeriesPrediction, thresholds: Thresholds) -> list[Flowable]:
    story = [text("How to read this report", HEADING), text(" ".join(wording.CAVEATS))]
    if result.p_covid is None:
        return story
    sentences = [f"A slice is {wording.band_in_words(thresholds)}."]
    if len(result.slices) > 1:
        sentences.append(
            f"A series is {wording.band_in_words(thresholds.for_series)}, "
            "and also uncertain where a remark gives another reason."
        )
    sentences.append("Overlays are Grad-CAM maps, inside the lungs, on one scale for every slice.")
    return [*story, text(" ".join(sentences))]
