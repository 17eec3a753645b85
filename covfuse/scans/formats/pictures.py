"""PNG, JPEG, TIFF and the like, as people save them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence

from covfuse.scans.entry import Entry, Unreadable, damaged, parsing
from covfuse.scans.formats.kinds import PICTURE_FORMATS
from covfuse.scans.frame import Frame
from covfuse.scans.limits import TOO_WIDE, Allowance, check_shape, check_slice_count
from covfuse.scans.scratch import save_array

_GREY_MODES = ("L", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_TURNED_SIDEWAYS = (5, 6, 7, 8)
_WHITE_IS_ZERO = 0


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    with parsing("picture"):
        try:
            # Given a path, Pillow maps the file into memory and scrambles a rotated TIFF.
            with path.open("rb") as file, Image.open(file, formats=PICTURE_FORMATS) as image:
                check_shape(image.height, image.width)
                yield image
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise Unreadable(f"is {TOO_WIDE}") from None


def has_pages(image: Image.Image) -> bool:
    # The further images in a camera's JPEG are previews.
    return image.format != "MPO" and getattr(image, "is_animated", False)


def picture_frame(entry: Entry) -> Frame | None:
    """None if the file has several pages, which `split_pages` reads."""
    with open_picture(entry.path) as image:
        if has_pages(image):
            return None
        columns, rows = image.size
        # PngImageFile.getexif would decode the picture; Pillow has already turned a TIFF's size.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        if image.format != "TIFF" and orientation in _TURNED_SIDEWAYS:
            rows, columns = columns, rows
    return Frame(entry.path, entry.name, "picture", (rows, columns))


def split_pages(entry: Entry, folder: Path, allowance: Allowance) -> list[Frame]:
    """Save each page as a file, since reaching a page means passing all before it."""
    with open_picture(entry.path) as image:
        count = getattr(image, "n_frames", 1)
        check_slice_count(count)
        allowance.spend(count, count * image.height * image.width * 4)
        shape = image.size
        frames: list[Frame] = []
        for number, page in enumerate(ImageSequence.Iterator(image)):
            if page.size != shape:
                if getattr(page, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1:
                    continue  # a thumbnail
                raise Unreadable("has pages of different sizes. Save each as its own file.")
            values = picture_values(page)
            path = folder / f"{number}.npy"
            save_array(path, values)
            frame = Frame(path, entry.name, "picture", values.shape[:2], number, order=len(frames))
            frames.append(frame)
    return frames


def picture_values(image: Image.Image) -> np.ndarray:
    """Upright, as grey or RGB with or without alpha, at the file's own depth."""
    check_shape(image.height, image.width)
    if _has_16_bit_channels(image) and (file := getattr(image, "fp", None)):
        # Pillow would keep only the high byte, where a 12-bit scan has 16 levels.
        file.seek(0)
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
        if (bgr := cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)) is None:
            raise damaged("picture")
        return bgr[..., ::-1]
    photometric = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode not in (*_GREY_MODES, "RGB", "RGBA", "LA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    values = np.asarray(image)
    if photometric == _WHITE_IS_ZERO and image.mode.startswith("I;16"):
        return ~values  # Pillow does this itself only up to 8 bits
    return values


def _has_16_bit_channels(image: Image.Image) -> bool:
    if image.format not in ("PNG", "TIFF") or image.mode in _GREY_MODES or has_pages(image):
        return False
    return any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
