"""Results as plain data: the one JSON that the command line and the HTTP API both give."""

from typing import Any

from covfuse.model.prediction import BACKBONE_TITLES, Prediction
from covfuse.model.series_prediction import SeriesPrediction


def result_record(result: SeriesPrediction, model_version: str) -> dict[str, Any]:
    """A lone slice's record has the keys of a slice, not those of a series."""
    if len(result.slices) == 1:
        return slice_record(result.slices[0], model_version)
    return series_record(result, model_version)


def slice_record(prediction: Prediction, model_version: str) -> dict[str, Any]:
    return {**_slice_fields(prediction), "model": model_version}


def series_record(result: SeriesPrediction, model_version: str) -> dict[str, Any]:
    """Slices are numbered from 1 at the head, as the viewer numbers them."""
    return {
        "series": result.name,
        "verdict": result.verdict,
        **_probabilities(result.p_covid),
        "reason": result.reason,
        "warnings": list(result.warnings),
        "right_affected_share": _number(result.right_affected_share),
        "left_affected_share": _number(result.left_affected_share),
        "key_slices": [int(index) + 1 for index in result.key_slices],
        "model": model_version,
        "slices": slice_rows(result),
    }


def slice_rows(result: SeriesPrediction) -> list[dict[str, Any]]:
    """Where each slice came from and what the model said of it, from the head down."""
    return [
        {
            "slice": index + 1,
            "file": frame.name or None,
            "frame": None if frame.number is None else frame.number + 1,
            "position_mm": _number(frame.position_mm),
            **_slice_fields(prediction),
        }
        for index, (frame, prediction) in enumerate(
            zip(result.series.frames, result.slices, strict=True)
        )
    ]


def _slice_fields(prediction: Prediction) -> dict[str, Any]:
    return {
        "verdict": prediction.verdict,
        **_probabilities(prediction.p_covid),
        "reason": prediction.reason,
        **{
            f"p_covid_{name}": _number(prediction.backbone_p_covid.get(name))
            for name in BACKBONE_TITLES
        },
        "backbones_disagree": prediction.backbones_disagree,
        "affected_share": _number(prediction.affected_share),
        "right_affected_share": prediction.right_lung and prediction.right_lung.affected_share,
        "left_affected_share": prediction.left_lung and prediction.left_lung.affected_share,
    }


def _probabilities(p_covid: float | None) -> dict[str, float | None]:
    p_non_covid = None if p_covid is None else 1 - p_covid
    return {"p_covid": _number(p_covid), "p_non_covid": _number(p_non_covid)}


def _number(value: float | None) -> float | None:
    """NumPy's scalars are not JSON."""
    return None if value is None else float(value)
