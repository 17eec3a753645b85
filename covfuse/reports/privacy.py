"""Keeps the patient out of a report, where file names would let them in."""

from dataclasses import replace

from covfuse.model.series_prediction import SeriesPrediction


def without_patient(result: SeriesPrediction) -> SeriesPrediction:
    """The result as if its upload had been read with `hide_patients`."""
    series = result.series.masked()

    def renamed(reason: str | None, index: int) -> str | None:
        """A reason that is about one file starts with its name."""
        name = result.series.frames[index].name
        return reason and reason.replace(name, series.frames[index].name, 1)

    slices = tuple(
        replace(prediction, refusal_detail=renamed(prediction.refusal_detail, index))
        for index, prediction in enumerate(result.slices)
    )
    return replace(result, series=series, slices=slices, reason=renamed(result.reason, 0))
