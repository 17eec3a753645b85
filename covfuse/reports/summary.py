"""What the PDF and the DICOM report both say first, for a series or a lone slice."""

from dataclasses import dataclass

from covfuse.model.prediction import Verdict
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.wording import slice_remarks


@dataclass(frozen=True)
class Summary:
    verdict: Verdict
    p_covid: float | None
    remarks: tuple[str, ...]
    """The reason for the verdict, if it has one, and the warnings."""
    affected_shares: dict[str, float]
    """By a label such as "Right lung"."""
    extent: float | None
    """The opaque share of both lungs together."""
    key_slices: tuple[int, ...]
    """At least one, so that a refusal too shows what it is about."""


def summarise(result: SeriesPrediction) -> Summary:
    if len(result.slices) == 1:  # Both lungs together: a slice may cut only a tip of one.
        remarks = slice_remarks(result.slices[0])
        shares = {"Both lungs": result.slices[0].affected_share}
    else:
        remarks = [result.reason] if result.reason else []
        oriented = result.series.frames[0].is_oriented
        right, left = ("Right lung", "Left lung") if oriented else ("Image's left", "Image's right")
        shares = {right: result.right_affected_share, left: result.left_affected_share}
    return Summary(
        result.verdict,
        result.p_covid,
        tuple(dict.fromkeys((*remarks, *result.warnings))),
        {label: share for label, share in shares.items() if share is not None},
        result.slices[0].affected_share,
        result.key_slices or (len(result.slices) // 2,),
    )
