"""How a DICOM frame lies in the patient, and how to set it upright."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covfuse.scans.formats.dicom.file import Tags
from covfuse.scans.frame import wrong_plane

_DIRECTIONS = {
    "L": (1, 0, 0),
    "R": (-1, 0, 0),
    "P": (0, 1, 0),
    "A": (0, -1, 0),
    "H": (0, 0, 1),
    "F": (0, 0, -1),
}


@dataclass(frozen=True, eq=False)
class Plane:
    """Unit vectors in DICOM's axes: to the patient's left, back and head."""

    rightwards: np.ndarray
    downwards: np.ndarray
    is_stated: bool

    @classmethod
    def of(cls, tags: Tags) -> "Plane":
        words = tags.text("PatientOrientation").split()
        by_letters = [cosine for word in words for cosine in _DIRECTIONS.get(word[0], ())]
        for stated in (tags.numbers("ImageOrientationPatient", 6), by_letters):
            if stated and len(stated) == 6:
                rightwards, downwards = np.array(stated, float).reshape(2, 3)
                plane = cls(rightwards, downwards, is_stated=True)
                if 0.9 < np.linalg.norm(plane.normal) < 1.1:
                    return plane
        return cls(np.array([1.0, 0, 0]), np.array([0, 1.0, 0]), is_stated=False)

    @cached_property
    def normal(self) -> np.ndarray:
        """Towards the head."""
        normal = np.cross(self.rightwards, self.downwards)
        return -normal if normal[2] < 0 else normal

    @property
    def is_sideways(self) -> bool:
        return wrong_plane(self.normal) is None and abs(self.rightwards[1]) > abs(
            self.rightwards[0]
        )

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        """An axial image with the front at the top and the patient's right on the left."""
        if wrong_plane(self.normal):
            return pixels
        rightwards, downwards = self.rightwards, self.downwards
        if self.is_sideways:
            pixels, rightwards, downwards = pixels.swapaxes(0, 1), downwards, rightwards
        return pixels[:: -1 if downwards[1] < 0 else 1, :: -1 if rightwards[0] < 0 else 1]
