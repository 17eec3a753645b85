"""What a DICOM header says the image is for. Messages never quote the header."""

import re

from pydicom import uid

from covfuse.scans.entry import Nature, Unreadable, damaged
from covfuse.scans.formats.dicom.file import Tags
from covfuse.scans.frame import SEND_AXIAL, Likelihood

_MODALITIES = {
    **dict.fromkeys(("CR", "DX", "DR", "RG", "RF", "XA", "MG"), "an X-ray"),
    "MR": "an MRI",
    "US": "an ultrasound image",
    "PT": "a PET image",
    "NM": "a nuclear medicine image",
    "SEG": "a segmentation",
}
_MAY_BE_CT = ("CT", "OT", "SC", "")
_DOSE = re.compile(r"DOSE[ _]?(INFO|REPORT|RECORD|SUMMARY)|PATIENT PROTOCOL")
_IMAGE_TYPES = {
    re.compile(r"\b(LOCALIZER|SCOUT|TOPOGRAM)\b"): "a scout view, not an axial slice",
    re.compile(r"\b(MIP|MINIP|MIN_IP|VRT)\b"): "a projection or rendering, not a slice",
    re.compile(r"\b(RCBF|RCBV|MTT|TTP)\b"): "a perfusion map, not a chest slice",
}
# Scanners spell "Hounsfield" and "unspecified" in many ways, so it is the others that are listed.
_OTHER_UNITS = re.compile(r"[MU]G ?/?(ML|CM|CC)|Z_?EFF|\b(EDW?|OD|PCT)\b|%")
_CHEST = re.compile("CHEST|THORA|LUNG|PULM")
_ELSEWHERE = re.compile(
    "HEAD|BRAIN|SKULL|SINUS|ORBIT|JAW|NECK|CSPINE|LSPINE|PELVIS|HIP|KNEE|LEG|ANKLE|FOOT"
    "|ELBOW|WRIST|HAND|EXTREMITY"
)


def sop_class(tags: Tags) -> uid.UID:
    stated = tags.text("SOPClassUID") or tags.dataset.file_meta.get("MediaStorageSOPClassUID")
    return uid.UID(str(stated or ""))


def why_no_image(tags: Tags) -> Unreadable:
    """For a file without pixel data."""
    kind = sop_class(tags)
    if kind == uid.MediaStorageDirectoryStorage:
        cause = "is a DICOMDIR, a CD's index, and holds no image."
        return Unreadable(cause, False, "Send the CD's whole folder.", Nature.CD_INDEX)
    is_makers_own = kind.is_private and tags.text("Modality") and "Rows" not in tags.dataset
    if not is_makers_own and ("Image" in kind.name or kind.type != "SOP Class"):
        return damaged("DICOM file")
    what = "structured report" if "SR" in kind.name else "object"
    return Unreadable(f"is a DICOM {what} and holds no image.", False, SEND_AXIAL)


def not_a_ct_slice(tags: Tags) -> str | None:
    modality, kind = tags.text("Modality"), sop_class(tags)
    is_other_class = kind.type == "SOP Class" and not re.search("CT |Secondary", kind.name)
    if what := _MODALITIES.get(modality):
        return f"is {what}, not a CT slice."
    if is_other_class or (modality not in _MAY_BE_CT and "CT " not in kind.name):
        return "is not a CT image."
    if _DOSE.search(tags.text("ImageType", "SeriesDescription")):
        return "is a dose report, not a slice."
    lookups = tags.dataset.get("ModalityLUTSequence") or ()
    units = [tags.text("RescaleType"), *(Tags(table).text("ModalityLUTType") for table in lookups)]
    if any(map(_OTHER_UNITS.search, units)):
        return "is a map, such as one of iodine, whose values are not Hounsfield units."
    image_type = tags.text("FrameType") or tags.text("ImageType")
    for pattern, what in _IMAGE_TYPES.items():
        if pattern.search(image_type):
            return f"is {what}."
    return None


def likelihood(tags: Tags) -> Likelihood:
    if "Secondary" in sop_class(tags).name:
        return Likelihood.SCREEN_CAPTURE
    if _CHEST.search(tags.text("BodyPartExamined", "SeriesDescription")):
        return Likelihood.CHEST
    if _ELSEWHERE.fullmatch(tags.text("BodyPartExamined")):
        return Likelihood.OTHER_BODY_PART
    return Likelihood.UNKNOWN
