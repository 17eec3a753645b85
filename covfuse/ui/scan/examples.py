"""Scans to click on. They are files, read and scored as any upload is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, islice
from pathlib import Path

import nibabel
import numpy as np

from covfuse.errors import InputError
from covfuse.scans.phantom import phantom_slice, phantom_volume
from covfuse.scans.slice import Slice
from covfuse.scans.upload import read_upload
from covfuse.ui.viewer_messages import thumbnail_url

MAX_EXAMPLES = 12
THUMBNAIL_PX = 192


@dataclass(frozen=True)
class Example:
    title: str
    note: str
    thumbnail_url: str
    source: Callable[[Path], Path]
    """Gives the file or folder to read. It may write it into the folder that it is given."""
    hides_paths: bool = False


def phantom_examples() -> list[Example]:
    def example(title: str, diseased: bool, is_series: bool) -> Example:
        position_mm = -40 if is_series else 0
        preview = phantom_slice(diseased=diseased, position_mm=position_mm, size=THUMBNAIL_PX)
        write = partial(_write_phantom, f"Synthetic phantom, {title.lower()}", diseased, is_series)
        return Example(title, "Synthetic phantom", thumbnail_url(preview.scan, THUMBNAIL_PX), write)

    return [
        example("Ground-glass", diseased=True, is_series=False),
        example("Clear lungs", diseased=False, is_series=False),
        example("Whole series", diseased=True, is_series=True),
    ]


def folder_examples(folder: Path) -> list[Example]:
    """The folder's first readable entries: each is a slice, a volume, an archive or a folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give --examples a folder of scans.")
    readable = filter(None, map(_file_example, sorted(folder.iterdir()), count(1)))
    examples = list(islice(readable, MAX_EXAMPLES))
    if not examples:
        raise InputError(f"{folder} holds no scan that can be read. Choose another folder.")
    return examples


def _file_example(path: Path, number: int) -> Example | None:
    """Visitors did not send these files, so they see no path where a header names a patient."""
    try:
        with read_upload(path) as upload:
            series = upload.series[0]
            has_patient = any(each.patient for each in upload.series)
            return Example(
                f"Example {number}" if has_patient else path.name,
                "One slice" if len(series) == 1 else f"{len(series)} slices",
                thumbnail_url(series.read(len(series) // 2), THUMBNAIL_PX),
                lambda _: path,
                has_patient,
            )
    except InputError:
        return None


def _write_phantom(name: str, diseased: bool, is_series: bool, folder: Path) -> Path:
    path = folder / f"{name}.nii"
    path.write_bytes(_phantom_nifti(diseased, is_series))
    return path


@cache
def _phantom_nifti(diseased: bool, is_series: bool) -> bytes:
    phantoms = (
        phantom_volume(diseased=diseased) if is_series else [phantom_slice(diseased=diseased)]
    )
    return nifti_bytes([phantom.scan for phantom in phantoms])


def nifti_bytes(scans: Sequence[Slice]) -> bytes:
    """Evenly spaced slices as a .nii file."""
    row_mm, column_mm = scans[0].spacing_mm or (1, 1)
    positions_mm = [scan.position_mm or 0 for scan in scans]
    step_mm = positions_mm[1] - positions_mm[0] if len(scans) > 1 else 1
    # NIfTI's axes point to the patient's right and front. Columns and rows run the other way.
    affine = np.diag([-column_mm, -row_mm, step_mm, 1])
    affine[2, 3] = positions_mm[0]
    volume = np.stack([scan.pixels.T for scan in scans], axis=-1)
    return nibabel.Nifti1Image(volume, affine).to_bytes()
