"""What a result is called, the same on the page and in every report."""

from collections.abc import Iterable

from covfuse.model.bundle.schema import Band
from covfuse.model.prediction import BACKBONE_TITLES, Prediction, Verdict

HEADLINES: dict[Verdict, str] = {
    "COVID": "Compatible with COVID-19",
    "non-COVID": "No sign of COVID-19",
    "uncertain": "Uncertain",
    "refused": "Not scored",
}

COVID_CAVEAT = "COVID means opacities compatible with COVID-19. Other causes are not excluded."
NON_COVID_CAVEAT = "Non-COVID does not mean healthy. The model looks for no other disease."
DEVICE_CAVEAT = "For research and teaching. This is not a medical device."
CAVEATS = (COVID_CAVEAT, NON_COVID_CAVEAT, DEVICE_CAVEAT)

MEANINGS: dict[Verdict, str] = {
    "COVID": COVID_CAVEAT,
    "non-COVID": NON_COVID_CAVEAT,
    "uncertain": "The model can't tell COVID from non-COVID here.",
    "refused": "The model gives no probability for this input.",
}
"""A sentence under the headline. A result's own `reason`, where it has one, says more."""

BACKBONES_DISAGREE = "VGG-16 and ResNet-50 disagree."
NO_HEAT = (
    "Neither map shows an opacity. The score rests on faint marks, "
    "which can also reflect the scanner or a shallow breath."
)
OTHER_OPACITY = "There is an opacity of another kind, such as a tumour, collapse or effusion."
OUTSIDE_LUNGS = "Outside the lungs"
AFFECTED_SHARE = "Share of the lung that looks opaque, from any cause"
DICOM_IDENTIFIES = "Keeps the patient's name and ID, so that it can join the study in PACS."
TABLE_IDENTIFIES = (
    "The table holds file names, which may name patients. It is the key to the reports' labels."
)


def slice_headline(prediction: Prediction) -> str:
    return OUTSIDE_LUNGS if prediction.is_outside_lungs else HEADLINES[prediction.verdict]


def slice_remarks(prediction: Prediction) -> list[str]:
    is_covid = prediction.verdict == "COVID"
    remarks = (
        prediction.reason,
        NO_HEAT if is_covid and not prediction.shows_heat else None,
        OTHER_OPACITY if prediction.has_other_opacity and not is_covid else None,
        BACKBONES_DISAGREE if prediction.backbones_disagree else None,
    )
    return [each for each in remarks if each]


def backbone_percents(prediction: Prediction) -> dict[str, str]:
    """By title. They agree or disagree about a half."""
    alone = prediction.backbone_p_covid
    return {BACKBONE_TITLES[name]: percent(p_covid, [0.5]) for name, p_covid in alone.items()}


def edges(band: Band | None) -> tuple[float, ...]:
    """Its thresholds, for `percent`."""
    return (band.low, band.high) if band else ()


def band_in_words(band: Band) -> str:
    low, high = map(percent, edges(band))
    return f"non-COVID below {low}, COVID from {high}, and uncertain between them"


def percent(share: float, thresholds: Iterable[float] = ()) -> str:
    """In whole percent, never rounded to a certainty, nor up to a threshold that it is under."""
    return _written(_whole_percent(share, thresholds))


def percent_against(share: float, thresholds: Iterable[float] = ()) -> str:
    """What `percent` leaves of a hundred."""
    return _written(100 - _whole_percent(share, thresholds))


def _whole_percent(share: float, thresholds: Iterable[float]) -> int:
    return min([round(100 * share), *(round(100 * t) - 1 for t in thresholds if share < t)])


def _written(whole: int) -> str:
    if whole < 1:
        return "<1%"
    return ">99%" if whole > 99 else f"{whole}%"
