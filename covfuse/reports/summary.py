"""What the page, the command and every report say first, for a series or a lone slice."""

from dataclasses import dataclass

from covfuse.model.bundle.schema import Band
from covfuse.model.prediction import Verdict
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports import wording


@dataclass(frozen=True)
class Summary:
    verdict: Verdict
    headline: str
    p_covid: float | None
    band: Band | None
    """The thresholds that apply to `p_covid`. A series' are not a slice's."""
    remarks: tuple[str, ...]
    """The reason for the verdict, if it has one, and the warnings."""
    affected_shares: dict[str, float]
    """By a label such as "Right lung"."""
    key_slices: tuple[int, ...]
    """At least one, so that a refusal too shows what it is about."""

    @property
    def percents(self) -> tuple[str, str] | None:
        """The probabilities of COVID and of non-COVID, as they are shown."""
        if self.p_covid is None:
            return None
        edges = wording.edges(self.band)
        return wording.percent(self.p_covid, edges), wording.percent_against(self.p_covid, edges)


def summarise(result: SeriesPrediction) -> Summary:
    band: Band | None = result.thresholds
    if len(result.slices) == 1:
        headline = wording.slice_headline(result.slices[0])
        remarks = wording.slice_remarks(result.slices[0])
    else:
        band = result.thresholds and result.thresholds.for_series
        headline, remarks = wording.HEADLINES[result.verdict], [result.reason or ""]
        if result.has_other_opacity and result.verdict != "COVID":
            remarks.append(wording.OTHER_OPACITY)
    return Summary(
        result.verdict,
        headline,
        result.p_covid,
        band,
        tuple(filter(None, dict.fromkeys((*remarks, *result.warnings)))),
        {label: share for label, share in _shares(result).items() if share is not None},
        result.key_slices or (len(result.slices) // 2,),
    )


def _shares(result: SeriesPrediction) -> dict[str, float | None]:
    # A lone slice may cut only the tip of a lung.
    if len(result.slices) == 1 or result.series.geometry_doubt:
        return {"Both lungs": result.affected_share}
    right, left = "Image's left", "Image's right"
    if result.has_known_sides:
        right, left = "Right lung", "Left lung"
    return {right: result.right_affected_share, left: result.left_affected_share}
