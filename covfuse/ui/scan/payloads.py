"""What the page is told of scans and results, worded as the reports word it."""

from typing import Any

from covfuse.model.bundle.schema import Band
from covfuse.model.prediction import Prediction
from covfuse.model.series_prediction import SeriesPrediction
from covfuse.reports import wording
from covfuse.reports.dicom import link_warning
from covfuse.reports.naming import Naming
from covfuse.reports.profile import Axis
from covfuse.reports.summary import summarise
from covfuse.ui.scan.scoring import Scoring
from covfuse.ui.scan.worklist import Scan, Worklist

MAX_LISTED_SKIPS = 200

Payload = dict[str, Any]


def worklist_payload(worklist: Worklist, since: int) -> Payload:
    # Read first: once nothing is under way, the rows are final.
    is_busy = bool(worklist.arrivals) or worklist.is_scoring
    version, changed, removed = worklist.news(since)
    rows = [_row(scan) for scan in changed]
    return {"version": version, "isBusy": is_busy, "rows": rows, "removed": removed}


def _row(scan: Scan) -> Payload:
    scoring, series = scan.scoring, scan.series
    row = {
        "number": scan.number,
        "label": Naming(scan.number).label,
        "patient": scan.patient,
        "path": series.name,
        "count": len(series),
        "oriented": series.frames[0].is_oriented,
        "isPictures": series.frames[0].format == "picture",
        "state": scoring.state,
        "scored": len(scoring.predictions),
        "thumbnail": scan.thumbnail,
    }
    if (result := scoring.result) is None:
        return row
    summary, share = summarise(result), result.affected_share
    return row | {
        "verdict": result.verdict,
        "pCovid": result.p_covid,
        "covid": summary.percents and summary.percents[0],
        "share": share,
        "extent": None if share is None else wording.percent(share),
        "remarks": summary.remarks,
    }


def details_payload(scan: Scan) -> Payload:
    axis, skipped = Axis.of(scan.series), scan.arrival.skipped
    listed = skipped[:MAX_LISTED_SKIPS]
    return {
        "axis": {
            "places": axis.places,
            "gapsAfter": axis.gaps_after,
            "isHeadFirst": axis.is_head_first,
        },
        "linkWarning": link_warning(scan.series),
        "skipped": {
            "files": sum(skip.file_count for skip in skipped),
            "failed": sum(skip.file_count for skip in skipped if skip.is_failure),
            "reasons": [skip.reason for skip in listed],
            "unlisted": sum(skip.file_count for skip in skipped[len(listed) :]),
        },
    }


def progress_payload(scoring: Scoring, slices_seen: int, band: Band) -> Payload:
    """`slices` start at index `from`. With the result all come again, as seen in the whole."""
    # The state is read first: once it is final, so are the predictions.
    state = scoring.state
    result = scoring.result if state == "done" else None
    fresh = result.slices if result else scoring.predictions[slices_seen:]
    return {
        "state": state,
        "from": 0 if result else slices_seen,
        "slices": [_slice(prediction, band) for prediction in fresh],
        "result": result and _result(result),
        "failure": scoring.failure,
    }


def _slice(prediction: Prediction, band: Band) -> Payload:
    p_covid, share = prediction.p_covid, prediction.affected_share
    remarks = [] if prediction.is_outside_lungs else wording.slice_remarks(prediction)
    return {
        "verdict": prediction.verdict,
        "headline": wording.slice_headline(prediction),
        "pCovid": p_covid,
        "covid": None if p_covid is None else wording.percent(p_covid, wording.edges(band)),
        "backbones": list(wording.backbone_percents(prediction).items()),
        "affected": None if share is None else wording.percent(share),
        "remark": " ".join(remarks),
        "isTurned": bool(prediction.quarter_turns),
    }


def _result(result: SeriesPrediction) -> Payload:
    summary = summarise(result)
    return {
        "verdict": summary.verdict,
        "headline": summary.headline,
        "meaning": wording.MEANINGS[summary.verdict],
        "pCovid": summary.p_covid,
        "percents": summary.percents,
        "thresholds": wording.edges(summary.band),
        "remarks": summary.remarks,
        "affected": [
            (lung, wording.percent(share)) for lung, share in summary.affected_shares.items()
        ],
        "keySlices": [int(index) for index in result.key_slices],
        "hasKnownSides": result.has_known_sides,
    }
