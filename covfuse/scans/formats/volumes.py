"""NIfTI volumes become upright axial slices, by their affine."""

import gzip
import math
from dataclasses import replace
from pathlib import Path

import nibabel
import numpy as np
from nibabel import orientations
from nibabel.arrayproxy import ArrayProxy

from covfuse.scans.entry import Entry, Unreadable, damaged, parsing
from covfuse.scans.formats.grey_levels import guess_levels
from covfuse.scans.formats.kinds import match_kind, read_head
from covfuse.scans.frame import Frame, wrong_plane
from covfuse.scans.limits import Allowance, check_shape, check_slice_count

SLAB_VOXELS = 2**24
MM_PER_UNIT = {1: 1000.0, 3: 0.001}
"""By NIfTI's code for metres and microns."""

_HUNG = orientations.axcodes2ornt("IPL")
"""Slices run to the feet, rows to the back, columns to the patient's left."""


def split_volume(entry: Entry, folder: Path, allowance: Allowance) -> list[Frame]:
    """Save each slice as a file, head first, since a gzip stream can only be read in order."""
    opener = gzip.open if match_kind(read_head(entry.path)) == "gzip" else open
    with parsing("NIfTI volume"), opener(entry.path, "rb") as file:
        is_version_2 = file.read(8)[4:7] == b"n+2"
        file.seek(0)
        header = (nibabel.Nifti2Header if is_version_2 else nibabel.Nifti1Header).from_fileobj(file)
        shape = _grey_volume_shape(header)
        turn = orientations.ornt_transform(orientations.io_orientation(_affine(header)), _HUNG)
        frames = _frames(entry, folder, header, turn)
        allowance.spend(len(frames), math.prod(shape) * header.get_data_dtype().itemsize)

        voxels = ArrayProxy(file, header, mmap=False).reshape(shape)
        axis = int(np.argmin(turn[:, 0]))
        stored = frames if turn[axis, 1] > 0 else frames[::-1]
        step = max(SLAB_VOXELS * len(frames) // math.prod(shape), 1)
        samples = []
        for start in range(0, len(frames), step):
            slab = voxels[(slice(None),) * axis + (slice(start, start + step),)]
            if slab.dtype == np.float64:
                slab = slab.astype(np.float32)
            hung = orientations.apply_orientation(slab, turn)[:: int(turn[axis, 1])]
            for frame, values in zip(stored[start : start + step], hung, strict=True):
                np.save(frame.path, np.ascontiguousarray(values))
            samples.append(hung.flat[:: math.prod(shape) // 1_000_000 | 1])
        file.read(1)  # gzip compares its checksum only at the end
        levels = guess_levels(np.concatenate(samples))
    return [replace(frame, levels=levels) for frame in frames]


def _grey_volume_shape(header: nibabel.Nifti1Header) -> tuple[int, ...]:
    shape = (*header.get_data_shape(), 1, 1)
    if min(shape) < 1:
        raise damaged("NIfTI volume")
    if (volumes := math.prod(shape[3:])) > 1:
        raise Unreadable(f"holds {volumes:,} volumes. Save one CT volume as its own file.")
    if header.get_data_dtype().kind not in "iuf":
        raise Unreadable("holds colour or complex values, so it is not a CT volume.")
    return shape[:3]


def _affine(header: nibabel.Nifti1Header) -> np.ndarray:
    """From voxels to millimetres towards the right, the front and the head."""
    affine = header.get_best_affine() * MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)
    if not (np.abs(affine) < 1e6).all() or abs(np.linalg.det(affine[:3, :3])) < 1e-12:
        raise Unreadable("has a damaged affine, so its slices can't be placed. Export it again.")
    return affine


def _frames(
    entry: Entry, folder: Path, header: nibabel.Nifti1Header, turn: np.ndarray
) -> list[Frame]:
    stored_shape = _grey_volume_shape(header)
    count, rows, columns = (stored_shape[axis] for axis in np.argsort(turn[:, 0]))
    check_shape(rows, columns)
    check_slice_count(count)
    affine = _affine(header)[:3] @ orientations.inv_ornt_aff(turn, stored_shape)
    spacing = np.linalg.norm(affine[:, 1:3], axis=0)
    normal = np.cross(affine[:, 1], affine[:, 2]) / spacing.prod()
    first, step = np.sign(normal[2]) * normal @ affine[:, [3, 0]]
    spacing_mm = float(spacing[0]), float(spacing[1])
    return [
        Frame(
            folder / f"{index}.npy",
            entry.name,
            "nifti",
            (rows, columns),
            index if count > 1 else None,
            spacing_mm,
            float(first + index * step),
            is_oriented=bool(header["sform_code"] or header["qform_code"]),
            ruled_out=wrong_plane(normal, spacing_mm),
        )
        for index in range(count)
    ]
