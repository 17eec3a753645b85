"""A case's pixels and the model's frozen results, as the pages receive them."""

from typing import Any

import numpy as np
from fastapi import Response

from covfuse.reports.wording import HEADLINES, MEANINGS, percent
from covfuse.review.storage.case_file import Finding
from covfuse.review.storage.session import Cropped
from covfuse.scans.slice import Slice
from covfuse.ui.frames import encode_maps, encode_pixels
from covfuse.ui.server.responses import binary


def finding_payload(finding: Finding) -> dict[str, Any]:
    return finding.model_dump(exclude={"reason"}) | {
        "headline": HEADLINES[finding.verdict],
        "meaning": finding.reason or MEANINGS[finding.verdict],
        "percent": None if finding.p_covid is None else percent(finding.p_covid),
        "has_maps": finding.has_maps,
    }


def pixels_response(scan: Cropped[Slice]) -> Response:
    return binary(encode_pixels(scan.content, scan.kept))


def maps_response(quantised: Cropped[dict[str, np.ndarray]]) -> Response:
    # The middle of each step, so that quantising again gives the same step.
    maps = {name: (steps + np.float32(0.5)) / 255 for name, steps in quantised.content.items()}
    return binary(encode_maps(maps, quantised.kept))
