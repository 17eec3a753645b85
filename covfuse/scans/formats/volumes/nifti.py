"""NIfTI-1 and -2, read a slab at a time."""

import gzip
import math
from pathlib import Path

import nibabel
import numpy as np
from nibabel.arrayproxy import ArrayProxy

from covfuse.scans.entry import Entry, damaged, parsing
from covfuse.scans.formats.kinds import match_kind, read_head
from covfuse.scans.formats.volumes.volume import Volume, check_layout, split_volume
from covfuse.scans.frame import Frame, GeometryDoubt
from covfuse.scans.limits import Allowance

MM_PER_UNIT = {1: 1000.0, 3: 0.001}
"""By NIfTI's code for metres and microns."""


def split_nifti(entry: Entry, folder: Path, allowance: Allowance) -> list[Frame]:
    opener = gzip.open if match_kind(read_head(entry.path)) == "gzip" else open
    with parsing("NIfTI volume"), opener(entry.path, "rb") as file:
        is_version_2 = file.read(8)[4:7] == b"n+2"
        file.seek(0)
        header = (nibabel.Nifti2Header if is_version_2 else nibabel.Nifti1Header).from_fileobj(file)
        shape = (*header.get_data_shape(), 1, 1)
        if min(shape) < 1:
            raise damaged("NIfTI volume")
        check_layout(shape, header.get_data_dtype())
        voxels = ArrayProxy(file, header, mmap=False).reshape((*shape[:3], math.prod(shape[3:])))
        affine = header.get_best_affine() * MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)
        frames = split_volume(Volume(voxels, affine, _doubt(header)), entry.name, folder, allowance)
        file.read(1)  # gzip compares its checksum only at the end
    return frames


def _doubt(header: nibabel.Nifti1Header) -> GeometryDoubt | None:
    """A header may hold two affines, and programs differ in which they believe."""
    if not header["sform_code"] and not header["qform_code"]:
        return GeometryDoubt.UNSTATED
    if not header["sform_code"] or not header["qform_code"]:
        return None
    try:
        sform, qform = map(nibabel.aff2axcodes, (header.get_sform(), header.get_qform()))
    except (ValueError, np.linalg.LinAlgError, nibabel.spatialimages.HeaderDataError):
        return GeometryDoubt.CONTRADICTORY
    return None if sform == qform else GeometryDoubt.CONTRADICTORY
