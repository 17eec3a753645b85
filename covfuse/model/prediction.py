"""What the model says about one slice."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

import cv2
import numpy as np

from covfuse.model.preprocess.geometry import warp

Verdict = Literal["COVID", "non-COVID", "uncertain", "refused"]

BACKBONE_TITLES = {"vgg16": "VGG-16", "resnet50": "ResNet-50"}
VISIBLE_EVIDENCE = 0.3
"""Maps run from 0 to 1 on one scale for all slices. Overlays draw nothing below this."""
NOTABLE_OTHER_SHARE = 0.01
"""Of the lungs' area. Less opacity of another kind than this is not mentioned."""


class Refusal(Enum):
    """Why a slice has no score. The value is the message."""

    BLANK = "The image is blank. Upload an axial chest CT slice."
    TOO_SMALL = "The image is too small to show lung detail. Export the slice at its own size."
    FEW_GREYS = (
        "The image has too few shades of grey to show lung detail. "
        "Export the slice in 8 bits or more, or upload the DICOM file."
    )
    COLOUR = (
        "This is a colour picture, and CT is grey. "
        "Upload an axial chest CT slice without a colour map or overlay."
    )
    NOT_AXIAL_CHEST_CT = (
        "This does not look like an axial chest CT slice. X-rays, MRI, head or abdominal CT, "
        "coronal or sagittal views and photos are not scored."
    )
    NO_LUNG = (
        "This slice lies outside the lungs, or shows almost no aerated lung. "
        "Choose a slice through the lungs."
    )
    CLIPPED_WINDOW = (
        "The display window has clipped the lung detail away. "
        "Export the slice in a lung window, or upload the DICOM file."
    )
    CLIPPED_VALUES = (
        "The Hounsfield units have been clipped, and the lung detail with them. "
        "Upload the scan as it was before, with all values from -1000 to 0 HU."
    )
    EQUALISED = (
        "The picture's histogram has been equalised, so its greys no longer show how dense the "
        "lung is. Export the slice in a lung window, or upload the DICOM file."
    )
    INVERTED = "The picture is inverted: air is white. Export it with air black."
    MONTAGE = "The picture holds several slices. Upload one slice in each picture."
    MASKED = (
        "The lungs have been cut out of the slice, and the model needs the chest wall to judge "
        "their density. Upload the slice as it was before it was masked."
    )
    NO_LUNG_IN_CHEST = (
        "No aerated lung could be scored on this slice, although it lies between slices of lung."
    )

    @property
    def is_of_the_export(self) -> bool:
        """Whether the fault is in how the image was saved, and so shared by its whole series."""
        of_the_place = Refusal.BLANK, Refusal.NOT_AXIAL_CHEST_CT, Refusal.NO_LUNG
        return self not in (*of_the_place, Refusal.NO_LUNG_IN_CHEST)


@dataclass(frozen=True)
class LungArea:
    """One lung's cross-section, in pixels of the input."""

    total_px: float
    affected_px: float | None
    """None from a bundle that was not trained to find opacities."""

    @property
    def affected_share(self) -> float | None:
        if self.affected_px is None or not self.total_px:
            return None
        return self.affected_px / self.total_px


@dataclass(frozen=True, eq=False)
class Heat:
    """The maps as computed, small, with the geometry that lays them over the input."""

    grids: dict[str, np.ndarray]
    """Scaled Grad-CAM by backbone, over the lung crop."""
    lung: np.ndarray
    """The lungs' probability over the crop, as uint8."""
    crop_to_input: np.ndarray
    """2 x 3 affine from the crop's unit square to the input's, both as (x, y)."""
    opacity: np.ndarray | None = None
    """The probability of any opacity, over the crop. None from a bundle that finds none."""

    def over_crop(self, backbone: str) -> np.ndarray:
        """Maps fade out just past the lungs' edge."""
        rows, columns = self.lung.shape
        shown = np.clip(self.lung * np.float32(4 / 255) - 1, 0, 1)
        return cv2.resize(self.grids[backbone], (columns, rows)) * shown

    def lung_mask(self, shape: tuple[int, int]) -> np.ndarray:
        return warp(self.lung, self.crop_to_input, shape) > 127

    def opacity_mask(self, shape: tuple[int, int]) -> np.ndarray:
        if self.opacity is None:
            return np.zeros(shape, bool)
        opaque = warp(cv2.resize(self.opacity, self.lung.shape[::-1]), self.crop_to_input, shape)
        return (opaque > 0.5) & self.lung_mask(shape)

    def place(self, backbone: str, shape: tuple[int, int]) -> np.ndarray:
        return warp(self.over_crop(backbone), self.crop_to_input, shape)


@dataclass(frozen=True, eq=False)
class Prediction:
    """A slice's result. It holds no pixels, so thousands of them stay small."""

    verdict: Verdict
    shape: tuple[int, int]
    """The input's rows and columns."""
    p_covid: float | None = None
    """Calibrated. None when refused."""
    refusal: Refusal | None = None
    refusal_detail: str | None = None
    """A more exact reason, from the file's header."""
    backbone_p_covid: dict[str, float] = field(default_factory=dict)
    """What each backbone says alone."""
    right_lung: LungArea | None = None
    """The lung on the left of the upright image."""
    left_lung: LungArea | None = None
    quarter_turns: int = 0
    """Anticlockwise turns that set the input upright for scoring. Maps lie as the input does."""
    heat: Heat | None = field(default=None, repr=False)
    other_opacity_share: float = 0.0
    """Effusion, and opacity that is not typical of COVID, against the area of the lungs."""

    @property
    def is_outside_lungs(self) -> bool:
        return self.refusal is Refusal.NO_LUNG

    @property
    def has_other_opacity(self) -> bool:
        """Whether there is an opacity of another kind than COVID's, such as a tumour."""
        return self.other_opacity_share >= NOTABLE_OTHER_SHARE

    @property
    def lung_mask(self) -> np.ndarray:
        """bool at the input's size, opaque lung included. All False where it was not scored."""
        return self.heat.lung_mask(self.shape) if self.heat else np.zeros(self.shape, bool)

    @property
    def opacity_mask(self) -> np.ndarray:
        """The part of `lung_mask` that looks opaque, from any cause."""
        return self.heat.opacity_mask(self.shape) if self.heat else np.zeros(self.shape, bool)

    @property
    def reason(self) -> str | None:
        return self.refusal_detail or (self.refusal.value if self.refusal else None)

    @property
    def backbones_disagree(self) -> bool:
        return len({p >= 0.5 for p in self.backbone_p_covid.values()}) > 1

    @property
    def shows_heat(self) -> bool:
        """Whether either overlay draws anything."""
        return self.heat is not None and any(
            self.heat.over_crop(name).max() >= VISIBLE_EVIDENCE for name in self.heat.grids
        )

    @property
    def affected_share(self) -> float | None:
        """The share of both lungs that looks opaque, from any cause."""
        right, left = self.right_lung, self.left_lung
        if not right or not left or right.affected_px is None or left.affected_px is None:
            return None
        return (right.affected_px + left.affected_px) / (right.total_px + left.total_px)

    @property
    def maps(self) -> dict[str, np.ndarray]:
        """Evidence for COVID by backbone: float32 in [0, 1] at the input's size. {} if refused."""
        return self.maps_at(self.shape)

    def maps_at(self, shape: tuple[int, int]) -> dict[str, np.ndarray]:
        """The maps over the whole input, drawn at another size."""
        if self.heat is None:
            return {}
        return {name: self.heat.place(name, shape) for name in self.heat.grids}
