"""A case's pixels and the model's results, as the pages receive them."""

from typing import Any

import numpy as np
from fastapi import Response

from covfuse.reports.wording import HEADLINES, MEANINGS, percent
from covfuse.review.storage.case_file import ModelResult
from covfuse.review.storage.session import Cropped
from covfuse.scans.slice import Slice
from covfuse.ui.server.responses import binary
from covfuse.ui.viewer_messages import encode_maps, encode_pixels


def model_payload(result: ModelResult) -> dict[str, Any]:
    return result.model_dump(exclude={"reason"}) | {
        "headline": result.headline or HEADLINES[result.verdict],
        "meaning": result.reason or MEANINGS[result.verdict],
        "percent": None if result.p_covid is None else percent(result.p_covid, result.thresholds),
        "has_maps": result.has_maps,
    }


def pixels_response(scan: Cropped[Slice]) -> Response:
    return binary(encode_pixels(scan.content, scan.kept))


def maps_response(quantised: Cropped[dict[str, np.ndarray]]) -> Response:
    # The middle of each step, so that quantising again gives the same step.
    maps = {name: (steps + np.float32(0.5)) / 255 for name, steps in quantised.content.items()}
    return binary(encode_maps(maps, quantised.kept))
