"""Results as plain data: the one JSON that the command line and the HTTP API both give."""

from typing import Any

from covfuse.model.prediction import BACKBONE_TITLES
from covfuse.model.series_prediction import SeriesPrediction


def result_record(result: SeriesPrediction, model_version: str) -> dict[str, Any]:
    """A lone slice's record has the keys of a slice, not those of a series."""
    if len(result.slices) > 1:
        return series_record(result, model_version)
    return {**_slice_fields(result, 0), "warnings": list(result.warnings), "model": model_version}


def series_record(result: SeriesPrediction, model_version: str) -> dict[str, Any]:
    """Slices are numbered from 1 at the head, as the viewer numbers them."""
    return {
        "series": result.name,
        "verdict": result.verdict,
        **_probabilities(result.p_covid),
        "reason": result.reason,
        "warnings": list(result.warnings),
        "has_other_opacity": result.has_other_opacity,
        "affected_share": _number(result.affected_share),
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
            "position_mm": None if frame.geometry_doubt else _number(frame.position_mm),
            **_slice_fields(result, index),
        }
        for index, frame in enumerate(result.series.frames)
    ]


def _slice_fields(result: SeriesPrediction, index: int) -> dict[str, Any]:
    prediction = result.slices[index]
    right, left = prediction.right_lung, prediction.left_lung
    if result.series.geometry_doubt:
        right = left = None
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
        "right_affected_share": right and right.affected_share,
        "left_affected_share": left and left.affected_share,
        "has_other_opacity": prediction.has_other_opacity,
        "is_outside_lungs": prediction.is_outside_lungs,
    }


def _probabilities(p_covid: float | None) -> dict[str, float | None]:
    p_non_covid = None if p_covid is None else 1 - p_covid
    return {"p_covid": _number(p_covid), "p_non_covid": _number(p_non_covid)}


def _number(value: float | None) -> float | None:
    """NumPy's scalars are not JSON."""
    return None if value is None else float(value)
