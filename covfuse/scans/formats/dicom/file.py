"""Opens a DICOM file and reads its tags, however they were mangled."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import pydicom
from pydicom import Dataset, FileDataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_partial
from pydicom.multival import MultiValue

_FRAME_TAGS_GROUP = 0x5200
_SYNTAX_BY_ENCODING = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}
_FUNCTIONAL_GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "RescaleType": "PixelValueTransformationSequence",
    "FrameType": "CTImageFrameTypeSequence",
    "FrameAcquisitionNumber": "FrameContentSequence",
}


def open_dicom(path: Path) -> FileDataset:
    """The header, with the pixels left on disk."""
    status = path.stat()
    return _parse(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=1)  # or each frame of a multi-frame file would parse all frames' tags again
def _parse(path: Path, version: tuple[int, ...]) -> FileDataset:
    return pydicom.dcmread(path, force=True, defer_size=1024)


def transfer_syntax(dataset: Dataset) -> uid.UID:
    stated = dataset.file_meta.get("TransferSyntaxUID")
    is_implicit, is_little_endian = dataset.original_encoding
    return uid.UID(stated or _SYNTAX_BY_ENCODING[bool(is_implicit), bool(is_little_endian)])


def read_header(path: Path) -> FileDataset:
    """The tags that all of a file's frames share."""
    with path.open("rb") as file:
        return read_partial(file, lambda tag, *_: tag.group >= _FRAME_TAGS_GROUP, force=True)


def pixel_element(dataset: Dataset) -> RawDataElement:
    """Where the pixels lie in the file, without reading them."""
    return cast(RawDataElement, dataset.get_item("PixelData", keep_deferred=True))


class Tags:
    """The tags that apply to one frame. A missing or malformed one reads as empty."""

    def __init__(self, dataset: Dataset, index: int = 0) -> None:
        self.dataset = dataset
        self.groups = [
            *(_get(dataset, "PerFrameFunctionalGroupsSequence") or ())[index : index + 1],
            *(_get(dataset, "SharedFunctionalGroupsSequence") or ())[:1],
        ]

    def values(self, keyword: str) -> list[Any]:
        holders = []
        if macro := _FUNCTIONAL_GROUPS.get(keyword):
            holders = [item for group in self.groups for item in _get(group, macro) or ()]
        for holder in (*holders, self.dataset):
            value = _get(holder, keyword)
            if value is not None and value != "":
                return list(value) if isinstance(value, MultiValue | list) else [value]
        return []

    def text(self, *keywords: str) -> str:
        words = (str(value).strip() for keyword in keywords for value in self.values(keyword))
        return " ".join(words).upper()

    def numbers(self, keyword: str, count: int) -> tuple[float, ...] | None:
        try:
            numbers = tuple(map(float, self.values(keyword)))
        except (TypeError, ValueError):
            return None
        is_sane = all(math.isfinite(number) and abs(number) < 2**32 for number in numbers)
        return numbers if is_sane and len(numbers) == count else None

    def number(self, keyword: str) -> float | None:
        numbers = self.numbers(keyword, 1)
        return numbers[0] if numbers else None

    def integer(self, keyword: str) -> int | None:
        number = self.number(keyword)
        return None if number is None else int(number)


def _get(holder: Dataset, keyword: str) -> Any:
    try:
        return holder.get(keyword)
    except Exception:  # pydicom parses a tag when it is first read
        return None
