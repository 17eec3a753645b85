"""Tiny studies for the stand-in `ChestOracle`: 24 slices 10 mm apart, 22 of them with lung."""

import nibabel
import numpy as np
from PIL import Image

from covfuse.scans.slice import Slice
from tests.scans.files import nifti_image
from tests.train.evaluation.stand_ins import SIDE

LUNG_SIZES = [0, 10, 30, 50, 70, *[80] * 14, 70, 50, 30, 10, 0]
FIRST_SICK = 5


def chest_greys(sick):
    return [size + 100 * (0 <= index - FIRST_SICK < sick) for index, size in enumerate(LUNG_SIZES)]


def write_volume(path, planes):
    path.parent.mkdir(parents=True, exist_ok=True)
    scans = [
        Slice(np.uint8(plane), "", spacing_mm=(5, 5), position_mm=-10.0 * index)
        for index, plane in enumerate(planes)
    ]
    nibabel.save(nifti_image(scans), path)
    return path


def write_chest(path, sick=0, start=0):
    """A volume with `sick` slices that look like COVID. From a later `start`, it is partial."""
    return write_volume(path, [np.full((SIDE, SIDE), grey) for grey in chest_greys(sick)[start:]])


def write_stack(folder, patient, sick=0):
    """The chest as numbered pictures. Returns their manifest rows."""
    (folder / patient).mkdir(parents=True)
    rows = []
    for index, grey in enumerate(chest_greys(sick)):
        pixels = np.full((SIDE, SIDE), grey, np.uint8)
        pixels[:8] = 255
        Image.fromarray(pixels).save(folder / patient / f"{index}.png")
        rows.append(f"{patient}/{index}.png,{'COVID' if grey > 100 else 'non-COVID'},{patient}")
    return rows


def write_hospital(folder, rows, columns=""):
    """A table and its studies, from rows of (name, label, sick slices, other cells...)."""
    lines = [f"study,PCR,{columns}"]
    for name, label, sick, *others in rows:
        write_chest(folder / f"{name}.nii.gz", sick)
        lines.append(",".join([name, label, *others]))
    (folder / "pcr.csv").write_text("\n".join(lines), "utf-8")
    return folder / "pcr.csv"
