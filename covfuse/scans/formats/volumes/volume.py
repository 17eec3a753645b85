"""Cuts a volume of any format into upright axial slices, by its affine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from nibabel import orientations
from numpy.lib.recfunctions import structured_to_unstructured

from covfuse.scans.entry import Unreadable
from covfuse.scans.formats.grey_levels import guess_levels
from covfuse.scans.frame import Frame, GeometryDoubt, is_made_up, wrong_plane
from covfuse.scans.limits import Allowance, check_shape, check_slice_count
from covfuse.scans.scratch import save_array

SLAB_VOXELS = 2**24
CHANNELS = 3
"""Programs for pictures save grey as red, green and blue."""

_HUNG = orientations.axcodes2ornt("IPL")
"""Slices run to the feet, rows to the back, columns to the patient's left."""


@dataclass(frozen=True, eq=False)
class Volume:
    voxels: Any
    """An array, or a proxy that reads what is indexed: three axes of space, then any channels."""
    affine: np.ndarray
    """From voxels to millimetres towards the right, the front and the head."""
    doubt: GeometryDoubt | None = None


def split_array(
    values: np.ndarray, spacing_mm: Sequence[float] | None, name: str, folder: Path
) -> list[Frame]:
    """From (slices, rows, columns), the head first, and the spacing in the same order."""
    if values.ndim != 3 or not values.size:
        raise Unreadable(f"has the shape {values.shape}, not (slices, rows, columns).")
    check_layout(values.shape, values.dtype)
    steps_mm = np.array((1, 1, 1) if spacing_mm is None else spacing_mm, float)
    if steps_mm.shape != (3,) or not (steps_mm > 0).all():
        raise Unreadable("needs three positive numbers as spacing_mm: slices, rows and columns.")
    affine = np.diag([*-steps_mm[::-1], 1])
    # Centred, since a caller who gives 1 mm means it, and a zero origin would mark a default.
    affine[:2, 3] = steps_mm[:0:-1] * values.shape[:0:-1] / 2
    frames = split_volume(Volume(values.T, affine), name, folder, Allowance())
    # As with pictures, nothing states the sides, and without a spacing there is no size.
    unknown: dict[str, Any] = (
        {"spacing_mm": None, "position_mm": None} if spacing_mm is None else {}
    )
    return [replace(frame, is_oriented=False, **unknown) for frame in frames]


def check_layout(shape: tuple[int, ...], dtype: np.dtype) -> None:
    """`shape` has the three axes of space first."""
    if (count := math.prod(shape[3:])) not in (1, CHANNELS):
        raise _several(count)
    if dtype.kind not in "iuf" and not dtype.names:
        raise Unreadable(f"holds {dtype} values, so it is not a CT volume.")


def split_volume(volume: Volume, name: str, folder: Path, allowance: Allowance) -> list[Frame]:
    """Save each slice as a file, head first, since a gzip stream can only be read in order."""
    voxels = volume.voxels
    volume = _as_far_as_believed(volume)
    turn = orientations.ornt_transform(orientations.io_orientation(volume.affine), _HUNG)
    frames = _frames(volume, turn, name, folder)
    voxel_count = math.prod(voxels.shape)
    allowance.spend(len(frames), voxel_count * voxels.dtype.itemsize)

    axis = int(np.argmin(turn[:, 0]))
    stored = frames if turn[axis, 1] > 0 else frames[::-1]
    step = max(SLAB_VOXELS * len(frames) // voxel_count, 1)
    samples = []
    for start in range(0, len(frames), step):
        slab = _grey(voxels[(slice(None),) * axis + (slice(start, start + step),)])
        hung = orientations.apply_orientation(slab, turn)[:: int(turn[axis, 1])]
        for frame, values in zip(stored[start : start + step], hung, strict=True):
            save_array(frame.path, values)
        samples.append(hung.flat[:: voxel_count // 1_000_000 | 1])
    levels = guess_levels(np.concatenate(samples))
    return [replace(frame, levels=levels) for frame in frames]


def _as_far_as_believed(volume: Volume) -> Volume:
    affine = volume.affine
    if not (np.abs(affine) < 1e6).all() or abs(np.linalg.det(affine[:3, :3])) < 1e-12:
        raise Unreadable("has a damaged affine, so its slices can't be placed. Export it again.")
    spacing_mm = sorted(np.linalg.norm(affine[:3, :3], axis=0))
    origin_mm = (0, 0) if volume.doubt is GeometryDoubt.UNSTATED else tuple(affine[:3, 3])
    if not is_made_up(spacing_mm, origin_mm):
        return volume
    # Nothing says which axis runs along the body. CT slices are square, so it is the odd one.
    shape = volume.voxels.shape[:3]
    odd = [axis for axis in range(3) if shape.count(shape[axis]) == 1]
    if len(odd) == 1 and abs(affine[2, :3]).argmax() != odd[0]:
        across = [axis for axis in (2, 1, 0) if axis != odd[0]]
        affine = np.zeros((4, 4))
        affine[range(4), [*across, odd[0], 3]] = -1, -1, -1, 1
    return Volume(volume.voxels, affine, GeometryDoubt.MADE_UP)


def _frames(volume: Volume, turn: np.ndarray, name: str, folder: Path) -> list[Frame]:
    stored_shape = volume.voxels.shape[:3]
    count, rows, columns = (stored_shape[axis] for axis in np.argsort(turn[:, 0]))
    check_shape(rows, columns)
    check_slice_count(count)
    affine = volume.affine[:3] @ orientations.inv_ornt_aff(turn, stored_shape)
    spacing = np.linalg.norm(affine[:, 1:3], axis=0)
    normal = np.cross(affine[:, 1], affine[:, 2]) / spacing.prod()
    first, step = np.sign(normal[2]) * normal @ affine[:, [3, 0]]
    spacing_mm = float(spacing[0]), float(spacing[1])
    frames = [
        Frame(
            folder / f"{index}.npy",
            name,
            "volume",
            (rows, columns),
            index if count > 1 else None,
            spacing_mm,
            float(first + index * step),
            is_oriented=True,
            ruled_out=wrong_plane(normal, spacing_mm),
        )
        for index in range(count)
    ]
    return [frame.doubted(volume.doubt) for frame in frames] if volume.doubt else frames


def _grey(slab: np.ndarray) -> np.ndarray:
    if slab.dtype.names:
        slab = structured_to_unstructured(slab)[..., :CHANNELS]
    channels = slab.reshape(*slab.shape[:3], -1) if slab.ndim > 3 else slab[..., None]
    grey = channels[..., 0]
    for index in range(1, channels.shape[3]):
        if not np.array_equal(grey, channels[..., index], equal_nan=True):
            raise _several(channels.shape[3])
    return grey.astype(np.float32) if grey.dtype == np.float64 else grey


def _several(count: int) -> Unreadable:
    return Unreadable(f"holds {count:,} volumes or colours. Save one CT volume as its own file.")
