"""Boxes on an image, and cutting them out."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Box:
    """Pixel edges. A box may reach beyond its image."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, image: np.ndarray) -> "Box":
        return cls(0, 0, image.shape[1], image.shape[0])

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def resized(self, width: float, height: float) -> "Box":
        """A box of another size about the same centre."""
        left = round((self.left + self.right - width) / 2)
        top = round((self.top + self.bottom - height) / 2)
        return Box(left, top, left + max(round(width), 1), top + max(round(height), 1))

    def within(self, other: "Box") -> "Box":
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def from_unit_square(self) -> np.ndarray:
        """The 3 x 3 affine that takes the unit square to this box."""
        return np.array([[self.width, 0, self.left], [0, self.height, self.top], [0, 0, 1.0]])

    def around(self, mask: np.ndarray) -> "Box":
        """The bounds of a mask that was drawn, at any size, over this box."""
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
        across, down = self.width / mask.shape[1], self.height / mask.shape[0]
        return Box(
            self.left + int(x * across),
            self.top + int(y * down),
            self.left + int(np.ceil((x + width) * across)),
            self.top + int(np.ceil((y + height) * down)),
        )


def resize(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    shrinking = shape[0] <= image.shape[0] and shape[1] <= image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(image, shape[::-1], interpolation=method)


def cut(image: np.ndarray, box: Box, shape: tuple[int, int], fill: float = 0) -> np.ndarray:
    """The box's contents at `shape`, as float32, with `fill` where it leaves the image."""
    inside = box.within(Box.of(image))
    patch = image[inside.top : inside.bottom, inside.left : inside.right].astype(np.float32)
    if inside != box:
        rows = (inside.top - box.top, box.bottom - inside.bottom)
        columns = (inside.left - box.left, box.right - inside.right)
        patch = np.pad(patch, (rows, columns), constant_values=fill)
    return resize(patch, shape)


def redraw(mask: np.ndarray, over: Box, onto: Box, shape: tuple[int, int]) -> np.ndarray:
    """A soft mask that lies over one box, drawn at `shape` over another."""
    matrix = np.linalg.inv(onto.from_unit_square()) @ over.from_unit_square()
    return warp(mask, matrix[:2], shape)


def warp(image: np.ndarray, unit_affine: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Apply a 2 x 3 affine that takes the image's unit square into the result's."""
    rows, columns = image.shape
    matrix = unit_affine * [[shape[1]], [shape[0]]] / [columns, rows, 1]
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from pixel centres
    return cv2.warpAffine(image, matrix, shape[::-1])


def content_box(image: np.ndarray) -> Box:
    """The image without the plain borders that a screenshot or a figure adds."""
    box = Box.of(image)
    tolerance = 0.04 * (float(image.max()) - float(image.min()))
    for _ in range(3):  # a border inside a border shows only once the outer one is gone
        view = image[box.top : box.bottom, box.left : box.right]
        rows, columns = (np.flatnonzero(np.ptp(view, axis=axis) > tolerance) for axis in (1, 0))
        if len(rows) < 16 or len(columns) < 16:
            break
        if (rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1) == view.shape:
            break
        left, top = box.left, box.top
        box = Box(
            left + int(columns[0]),
            top + int(rows[0]),
            left + int(columns[-1]) + 1,
            top + int(rows[-1]) + 1,
        )
    return box
