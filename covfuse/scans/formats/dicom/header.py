"""A DICOM file's header becomes its frames."""

from pydicom import uid
from pydicom.pixels import get_decoder

from covfuse.scans.entry import Entry, Unreadable, damaged, parsing
from covfuse.scans.formats.dicom import purpose
from covfuse.scans.formats.dicom.file import (
    Tags,
    open_dicom,
    pixel_element,
    transfer_syntax,
)
from covfuse.scans.formats.dicom.plane import Plane
from covfuse.scans.frame import SEND_AXIAL, DicomFrame, Frame, Patient, wrong_plane
from covfuse.scans.limits import check_shape, check_slice_count

UNDEFINED_LENGTH = 0xFFFFFFFF


def dicom_frames(entry: Entry) -> list[DicomFrame]:
    with parsing("DICOM file"):
        dataset = open_dicom(entry.path)
        tags = Tags(dataset)
        if "PixelData" not in dataset:
            raise purpose.why_no_image(tags)
        count = max(tags.integer("NumberOfFrames") or 1, 1)
        check_shape(dataset.Rows, dataset.Columns)
        check_slice_count(count)
        frames = [_frame(entry, Tags(dataset, index), index, count) for index in range(count)]
        try:
            _check_decodable(entry, tags, count)
        except Unreadable:
            if cause := frames[-1].frame.ruled_out:  # a scout is no loss, decodable or not
                raise Unreadable(cause, False, SEND_AXIAL) from None
            raise
        return frames


def _check_decodable(entry: Entry, tags: Tags, count: int) -> None:
    dataset = tags.dataset
    syntax = transfer_syntax(dataset)
    if encoding := _unreadable_encoding(syntax, dataset.get("BitsStored")):
        raise Unreadable(
            f"is compressed as {encoding}, which no decoder here reads. "
            "Export it uncompressed or with lossless compression."
        )
    element = pixel_element(dataset)
    if element.length != UNDEFINED_LENGTH:
        at_least = count * dataset.Rows * dataset.Columns * dataset.BitsAllocated // 8
        in_file = entry.path.stat().st_size - element.value_tell
        if (element.length if syntax.is_deflated else min(element.length, in_file)) < at_least:
            raise damaged("DICOM file")


def _unreadable_encoding(syntax: uid.UID, bits_stored: int | None) -> str | None:
    if syntax == uid.JPEGExtended12Bit and bits_stored != 8:
        return "12-bit JPEG (JPEG Extended, Process 2 and 4)"
    try:
        if get_decoder(syntax).is_available:
            return None
    except NotImplementedError:
        pass
    return syntax.name if syntax.type == "Transfer Syntax" else "an unknown transfer syntax"


def _frame(entry: Entry, tags: Tags, index: int, count: int) -> DicomFrame:
    plane = Plane.of(tags)
    shape = tags.dataset.Rows, tags.dataset.Columns
    row_mm, column_mm = tags.numbers("PixelSpacing", 2) or (0, 0)
    if plane.is_sideways:
        shape, row_mm, column_mm = shape[::-1], column_mm, row_mm
    spacing_mm = (row_mm, column_mm) if min(row_mm, column_mm) > 0 else None
    corner = tags.numbers("ImagePositionPatient", 3)
    frame = Frame(
        entry.path,
        entry.name,
        "dicom",
        shape,
        number=index if count > 1 else None,
        spacing_mm=spacing_mm,
        position_mm=float(plane.normal @ corner) if corner else tags.number("SliceLocation"),
        order=index if count > 1 else tags.integer("InstanceNumber"),
        is_oriented=plane.is_stated and not wrong_plane(plane.normal),
        ruled_out=purpose.not_a_ct_slice(tags) or wrong_plane(plane.normal, spacing_mm),
    )
    return DicomFrame(
        frame,
        patient=Patient(*map(tags.text, ("PatientID", "PatientName", "PatientBirthDate"))),
        study_uid=tags.text("StudyInstanceUID"),
        series_uid=tags.text("SeriesInstanceUID"),
        series_number=tags.integer("SeriesNumber"),
        acquisition=tags.integer("FrameAcquisitionNumber") or tags.integer("AcquisitionNumber"),
        cosines=(*plane.rightwards.tolist(), *plane.downwards.tolist()),
        corner_mm=corner,
        reconstruction=(
            tags.text("StudyDate", "ConvolutionKernel", "SliceThickness", "PatientSex"),
            round(corner[0]) if corner else None,
        ),
        likelihood=purpose.likelihood(tags),
        pixel_bytes=_pixel_bytes(entry, tags),
    )


def _pixel_bytes(entry: Entry, tags: Tags) -> tuple[int, int]:
    """In a deflated file they have no place of their own."""
    size, element = entry.path.stat().st_size, pixel_element(tags.dataset)
    if transfer_syntax(tags.dataset) == uid.DeflatedExplicitVRLittleEndian:
        return 0, size
    return element.value_tell, min(element.length, size - element.value_tell)
