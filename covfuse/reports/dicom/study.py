"""The patient and the study that the output joins."""

import io
import re
from dataclasses import dataclass

from pydicom import DataElement, Dataset, config
from pydicom.datadict import dictionary_VR
from pydicom.uid import RE_VALID_UID, generate_uid
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

from covfuse.scans.formats.dicom.file import Tags
from covfuse.scans.series import Series

MANUFACTURER = "covfuse"

_COPIED = (
    *("PatientName", "PatientID", "IssuerOfPatientID", "PatientBirthDate", "PatientSex"),
    *("StudyID", "StudyDate", "StudyTime", "StudyDescription", "AccessionNumber"),
    "ReferringPhysicianName",
)


@dataclass(frozen=True)
class TargetStudy:
    series: Series
    uid: str
    source: Dataset
    """The first slice's header. Empty where the scan was not DICOM."""
    link_warning: str | None

    @classmethod
    def of(cls, series: Series) -> "TargetStudy":
        source = series.header(0) or Dataset()
        uid = _valid_uid(source, "StudyInstanceUID") or generate_uid(prefix=None)
        return cls(series, uid, source, link_warning(series))

    def source_image(self, index: int) -> Dataset | None:
        """The UIDs by which a slice's file can be referred to, if all of them are valid."""
        return None if self.link_warning else _image_uids(self.series.header(index) or Dataset())

    def encode(self, anonymous: Dataset) -> bytes:
        """The file, with the source's identifiers put in exactly as they were.

        They go in last, because highdicom rejects or logs the imperfect ones that real files have.
        """
        dataset = Dataset(dict(anonymous.items()))
        dataset.file_meta = anonymous.file_meta
        tags = Tags(self.source)
        for keyword in _COPIED:
            # As text: a name holds on to the bytes of its old character set.
            if value := "\\".join(map(str, tags.values(keyword))):
                vr = dictionary_VR(keyword)
                dataset.add(DataElement(keyword, vr, value, validation_mode=config.IGNORE))
        texts = (item.value for item in dataset.iterall() if item.VR in CUSTOMIZABLE_CHARSET_VR)
        if not all(str(text).isascii() for text in texts):
            dataset.SpecificCharacterSet = "ISO_IR 192"
        buffer = io.BytesIO()
        dataset.save_as(buffer, enforce_file_format=True)
        return buffer.getvalue()


def link_warning(series: Series) -> str | None:
    """Why the output won't link to its source in PACS. None if it will."""
    header = series.header(0)
    if header is None:
        return (
            "The scan was not DICOM, so the output is a new study with no patient. "
            "It won't link to anything in PACS."
        )
    if _valid_uid(header, "StudyInstanceUID") is None:
        return (
            "The scan's study UID is empty or invalid, so the output has new UIDs. "
            "It won't link to the source study in PACS."
        )
    if _image_uids(header) is None:
        return (
            "The scan's series or image UIDs are empty or invalid. "
            "The output joins the study in PACS, but won't link to the source images."
        )
    return None


def _image_uids(header: Dataset) -> Dataset | None:
    image = Dataset()
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID"):
        uid = _valid_uid(header, keyword)
        if uid is None:
            return None
        setattr(image, keyword, uid)
    return image


def _valid_uid(header: Dataset, keyword: str) -> str | None:
    # Read raw, since pydicom would log an invalid one.
    value = getattr(header.get_item(keyword), "value", None) or ""
    uid = (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip("\0 ")
    return uid if len(uid) <= 64 and re.fullmatch(RE_VALID_UID, uid) else None
