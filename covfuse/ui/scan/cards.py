"""What the page is told of uploads and results, worded as the reports word it."""

from typing import Any

from covfuse.model.prediction import BACKBONE_TITLES, Prediction, Verdict
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports.summary import summarise
from covfuse.reports.wording import HEADLINES, MEANINGS, percent, slice_remarks
from covfuse.scans.series import Series
from covfuse.scans.upload import Upload
from covfuse.ui.scan.scoring import Scoring

MAX_LISTED_SKIPS = 200

Card = dict[str, Any]


def upload_card(upload: Upload) -> Card:
    skipped = upload.skipped
    return {
        "series": [_series_card(series) for series in upload.series],
        "skippedCount": len(skipped),
        "failedCount": sum(skip.is_failure for skip in skipped),
        "skipped": [skip.reason for skip in skipped[:MAX_LISTED_SKIPS]],
    }


def _series_card(series: Series) -> Card:
    return {
        "name": series.name,
        "count": len(series),
        "oriented": series.frames[0].is_oriented,
        "positionsMm": series.positions_mm,
    }


def progress_card(scoring: Scoring, slices_seen: int) -> Card:
    # The state is read first: once it is final, so are the predictions.
    state = scoring.state
    fresh, result = scoring.predictions[slices_seen:], scoring.result
    return {
        "state": state,
        "slices": [_slice_card(prediction) for prediction in fresh],
        "result": _result_card(result) if result and state == "done" else None,
        "failure": scoring.failure,
    }


def _slice_card(prediction: Prediction) -> Card:
    share = prediction.affected_share
    return {
        **_verdict_card(prediction.verdict, prediction.p_covid),
        "backbones": [
            (BACKBONE_TITLES[name], percent(p)) for name, p in prediction.backbone_p_covid.items()
        ],
        "affected": None if share is None else percent(share),
        "remark": " ".join(slice_remarks(prediction)),
    }


def _result_card(result: SeriesPrediction) -> Card:
    summary = summarise(result)
    return {
        **_verdict_card(summary.verdict, summary.p_covid),
        "meaning": MEANINGS[summary.verdict],
        "remarks": summary.remarks,
        "affected": [(lung, percent(share)) for lung, share in summary.affected_shares.items()],
        "keySlices": [int(index) for index in result.key_slices],
    }


def _verdict_card(verdict: Verdict, p_covid: float | None) -> Card:
    card = {"verdict": verdict, "headline": HEADLINES[verdict], "pCovid": p_covid}
    if p_covid is None:
        return card
    return card | {"covid": percent(p_covid), "nonCovid": percent(1 - p_covid)}
