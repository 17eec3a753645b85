"""Paints smooth shapes, given in millimetres, onto a slice of Hounsfield units.

x runs to the patient's left, y to the back and z to the head, from the middle of the chest.
"""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

FIELD_OF_VIEW_MM = 380.0
AIR, LUNG, FAT, BLOOD, MUSCLE, LIVER, MARROW, CORTEX = -1000, -860, -100, 42, 50, 62, 165, 700
SIDES = (np.array([-1, 1]), np.array([1, 1]))
"""Multiply a shape on the patient's left by these to get the right one and the left one."""

_SUBPIXEL_BITS = 4
_LATTICE = 64


def smooth(corners: ArrayLike) -> np.ndarray:
    """A closed curve through (x, y) corners."""
    points = np.asarray(corners, float)
    # Fourier interpolation. scipy.signal has it too, but takes half a second to import.
    spectrum = np.fft.rfft(points, axis=0, norm="forward")
    spectrum[-1] /= 2 - len(points) % 2
    return np.fft.irfft(spectrum, 12 * len(points), axis=0, norm="forward")


def mirrored(half: ArrayLike) -> np.ndarray:
    """A closed symmetric curve through corners that start and end on the midline."""
    points = np.asarray(half, float)
    return smooth(np.vstack([points, points[-2:0:-1] * SIDES[0]]))


def ellipse(
    x: float, y: float, half_width: float, half_depth: float, tilt: float = 0
) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    curve = (half_width * np.cos(angle) + 1j * half_depth * np.sin(angle)) * np.exp(1j * tilt)
    return np.column_stack([x + curve.real, y + curve.imag])


def normals(curve: np.ndarray) -> np.ndarray:
    """Unit normals, outward for a curve that runs clockwise on the screen."""
    along = np.gradient(curve, axis=0)
    return along[:, ::-1] * [1, -1] / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-9)


def ribbon(curve: np.ndarray, half_width: ArrayLike) -> np.ndarray:
    """The outline of a band along an open curve."""
    across = normals(curve) * np.reshape(half_width, (-1, 1))
    return np.vstack([curve + across, (curve - across)[::-1]])


class Sections:
    """A shape's numbers at a few heights, blended smoothly between them."""

    def __init__(self, by_height: Mapping[int, ArrayLike]) -> None:
        heights = sorted(by_height)
        self.low, self.high = heights[0], heights[-1]
        self._blend = PchipInterpolator(heights, [by_height[z] for z in heights])

    def __contains__(self, z: float) -> bool:
        return self.low <= z <= self.high

    def at(self, z: float) -> np.ndarray:
        return self._blend(np.clip(z, self.low, self.high))


class Canvas:
    """One slice of the patient whose build `seed` picks."""

    def __init__(self, seed: int, z: float, size: int) -> None:
        self.seed, self.z, self.size = seed, z, size
        self.mm_per_px = FIELD_OF_VIEW_MM / size
        self.hounsfield = np.full((size, size), AIR, np.float32)
        rng = np.random.default_rng(seed)
        self._scale = rng.uniform(0.92, 1.04, 2)
        self._phases = rng.uniform(0, 2 * np.pi, 2)
        self.fat_mm = rng.uniform(6, 16)

    def to_px(self, points: np.ndarray) -> np.ndarray:
        """Where (x, y) falls on this patient, who is a little lopsided, as everyone is."""
        bent = points * self._scale + 2.5 * np.sin(points[:, ::-1] / 45 + self._phases)
        return bent / self.mm_per_px + (self.size - 1) / 2

    def cover(self, *outlines: np.ndarray) -> np.ndarray:
        """How much of each pixel the shapes cover, 0 to 1."""
        mask = np.zeros(self.hounsfield.shape, np.uint8)
        for outline in outlines:
            _fill(mask, self.to_px(outline))
        return mask / np.float32(255)

    def blend(self, cover: np.ndarray, hounsfield: float | np.ndarray) -> None:
        self.hounsfield += cover * (hounsfield - self.hounsfield)

    def paint(self, outline: np.ndarray, hounsfield: float | np.ndarray) -> None:
        """Blend one shape in, touching only the pixels around it."""
        points = self.to_px(outline)
        left, top = np.clip(points.min(axis=0) - 2, 0, self.size - 1).astype(int)
        right, bottom = np.clip(points.max(axis=0) + 3, 1, self.size).astype(int)
        patch = self.hounsfield[top:bottom, left:right]
        mask = np.zeros(patch.shape, np.uint8)
        _fill(mask, points - [left, top])
        if isinstance(hounsfield, np.ndarray):
            hounsfield = hounsfield[top:bottom, left:right]
        patch += mask / np.float32(255) * (hounsfield - patch)

    def blur(self, image: np.ndarray, sigma_mm: float) -> np.ndarray:
        return cv2.GaussianBlur(image, (0, 0), sigma_mm / self.mm_per_px)

    def texture(self, grain_mm: float, stream: int) -> np.ndarray:
        """Smooth noise of about unit spread that carries on from one slice to the next."""
        plane, towards_next = divmod(self.z / grain_mm, 1)
        cells = round(FIELD_OF_VIEW_MM / grain_mm)
        near, far = (
            np.random.default_rng([self.seed, stream, int(index) % _LATTICE]).standard_normal(
                (cells, cells), np.float32
            )
            for index in (plane, plane + 1)
        )
        turn = towards_next * np.pi / 2
        mixed = near * np.float32(np.cos(turn)) + far * np.float32(np.sin(turn))
        return cv2.resize(mixed, self.hounsfield.shape, interpolation=cv2.INTER_CUBIC)


def _fill(mask: np.ndarray, points_px: np.ndarray) -> None:
    fixed_point = np.rint(points_px * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(mask, [fixed_point], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
