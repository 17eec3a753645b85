"""Takes burned-in text out of a case's stored pixels."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from covfuse.errors import InputError
from covfuse.review.storage.case_file import open_case, write_case
from covfuse.review.storage.records import Case, Region
from covfuse.scans.formats.grey_levels import AIR_HU

SMALLEST_CROP_PX = 32

Redaction = Literal["crop", "blank"]
"""Keep only the box, or paint it black."""


def redact(folder: Path, case: Case, how: Redaction, box: Region) -> Case:
    """Write every slice and map again, and return the case as it is in the new file."""
    top, bottom = round(box.top * case.rows), round(box.bottom * case.rows)
    left, right = round(box.left * case.columns), round(box.right * case.columns)
    if min(bottom - top, right - left) < (SMALLEST_CROP_PX if how == "crop" else 1):
        raise InputError(f"The box is too small to {how} {case.name}. Draw a larger one.")

    def redacted(plane: np.ndarray, black: int) -> np.ndarray:
        if how == "crop":
            return plane[top:bottom, left:right]
        plane = plane.copy()
        plane[top:bottom, left:right] = black
        return plane

    old = open_case(folder / case.file)
    with write_case(folder) as new:
        for index in range(case.slices):
            scan = old.scan(index)
            pixels = redacted(scan.pixels, AIR_HU if scan.is_hounsfield else 0)
            maps = {name: redacted(heat, 0) for name, heat in old.maps(index).items()}
            new.add_slice(replace(scan, pixels=pixels), maps)
        new.add_model_result(old.model_result())
    case = case.model_copy(update={"file": new.name, "revision": case.revision + 1})
    if how == "blank":
        return case
    x0, y0 = case.kept.outward(left / case.columns, top / case.rows)
    x1, y1 = case.kept.outward(right / case.columns, bottom / case.rows)
    kept = Region(left=x0, top=y0, right=min(x1, 1), bottom=min(y1, 1))
    size = {"rows": bottom - top, "columns": right - left}
    return case.model_copy(update={"kept": kept, **size})
