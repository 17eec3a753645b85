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
    key_slices: tuple[int, ...]
    """At least one, so that a refusal too shows what it is about."""


def summarise(result: SeriesPrediction) -> Summary:
    if len(result.slices) == 1:
        (only,) = result.slices
        remarks = (*slice_remarks(only), *result.series.notes)
        both = {} if only.affected_share is None else {"Both lungs": only.affected_share}
        return Summary(only.verdict, only.p_covid, remarks, both, (0,))
    oriented = result.series.frames[0].is_oriented
    labels = ("Right lung", "Left lung") if oriented else ("Image's left", "Image's right")
    shares = (result.right_affected_share, result.left_affected_share)
    return Summary(
        result.verdict,
        result.p_covid,
        tuple(dict.fromkeys(filter(None, (result.reason, *result.warnings)))),
        {label: share for label, share in zip(labels, shares, strict=True) if share is not None},
        result.key_slices or (len(result.slices) // 2,),
    )
