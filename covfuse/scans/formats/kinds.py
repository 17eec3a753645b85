"""Tells what a file is from its first bytes. Extensions are often missing or wrong."""

import re
from pathlib import Path, PurePosixPath
from typing import Literal

from covfuse.scans.entry import Entry, Nature, Unreadable, parsing

Kind = Literal["dicom", "nifti", "nrrd", "metaimage", "picture", "zip", "tar", "gzip"]

HEAD_BYTES = 512
RAW_SUFFIXES = (".raw", ".zraw", ".raw.gz")
"""Of the voxels that a detached NRRD or MetaImage header names."""
PICTURE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "JPEG2000", "PPM")
SCAN_SUFFIXES = {
    *(".zip", ".tar", ".tgz", ".gz", ".nii", ".nrrd", ".nhdr", ".mha", ".mhd"),
    *(".dcm", ".dicom", ".ima", ".png", ".jpg", ".jpeg", ".tif", ".tiff"),
    *(".bmp", ".gif", ".webp", ".jp2", ".pgm"),
}
WHAT_IS_READ = "Send DICOM, NIfTI, NRRD, MetaImage, a picture (PNG, JPEG, TIFF) or a ZIP of them."

_SIGNATURES: dict[bytes, Kind] = {
    rb".{128}DICM": "dicom",
    rb".{344}n\+1\x00|.{4}n\+2\x00": "nifti",
    rb"NRRD000\d": "nrrd",
    rb"(\w+ *=[^\n]*\n)*NDims *=": "metaimage",
    rb"\x89PNG|\xff\xd8\xff|II[*+]\x00|MM\x00[*+]|BM.{13}\x00\x00\x00|GIF8[79]a": "picture",
    rb"RIFF.{4}WEBP|\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51|P[56]\s": "picture",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"\x1f\x8b": "gzip",
    rb".{257}ustar": "tar",
    # Without a preamble, DICOM starts at an early element of group 0002 or 0008.
    rb"[\x02\x08]\x00[\x00-\x70]\x00|\x00\x08\x00[\x00-\x70]": "dicom",
}
_OTHER_SCANS = {
    rb"7z\xbc\xaf|Rar!|BZh\d|\xfd7zXZ": "is an archive of a kind that is not read. Send a ZIP.",
    rb".{4}ftyp(hei|mif|avi[fs])": "is a HEIC or AVIF picture. Save it as PNG.",
    rb".{344}ni1\x00": "is a volume in a format that is not read. Send .nii.gz.",
    rb"\x93NUMPY": "is a NumPy file, which is not read. Load it in Python, or save it as .nii.gz.",
}
_NOT_SCANS = {
    rb"%PDF": "a PDF document",
    rb"\s*<": "a web page or other markup",
    rb"[^\x00-\x08\x0e-\x1f]+\Z": "a text file",
}
_ZIPPED_DOCUMENTS = {".docx", ".xlsx", ".pptx", ".odt", ".ods"}
_PROGRAM = re.compile(rb"MZ|\x7fELF|\xca\xfe\xba\xbe|\xcf\xfa\xed\xfe")
_JAVA_PROGRAM = re.compile(r"\.jar(\.pack)?(\.[gx]z)?$", re.IGNORECASE)
_MACOS_METADATA = re.compile(r"(^|/)(__MACOSX/.*|\._[^/]*|\.DS_Store|Icon )$")
_HIDDEN_FOLDER = re.compile(r"\..+|@eaDir|\$RECYCLE\.BIN|System Volume Information", re.IGNORECASE)


def is_hidden_folder(name: str) -> bool:
    """Such folders hold copies, thumbnails and deleted files, which must not pass for scans."""
    return bool(_HIDDEN_FOLDER.fullmatch(name))


def check_not_hidden(entry: Entry) -> None:
    if entry.is_hidden:
        raise Unreadable("is hidden. Send it alone to have it read.", is_failure=False)


def read_head(path: Path) -> bytes:
    with parsing("file"):
        if path.exists() and not path.is_file() and not path.is_dir():  # a pipe would block
            raise Unreadable("is not an ordinary file.", is_failure=False)
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)


def match_kind(head: bytes) -> Kind | None:
    return next((kind for mark, kind in _SIGNATURES.items() if re.match(mark, head, re.S)), None)


def identify(name: str, head: bytes) -> Kind:
    """The kind of scan or archive that starts with `head`. Raises Unreadable for anything else."""
    path = PurePosixPath(name)
    if _MACOS_METADATA.search(name):
        raise Unreadable("is macOS metadata, not a scan.", is_failure=False)
    if name.lower().endswith(RAW_SUFFIXES):  # they can start like anything
        raise Unreadable("holds bare voxels. Send it with its .mhd or .nhdr header.")
    suffix = path.suffix.lower()
    if _JAVA_PROGRAM.search(name) or (_PROGRAM.match(head) and not match_kind(head)):
        cause = "is a program, such as a CD's viewer, not an image."
        raise Unreadable(cause, suffix in SCAN_SUFFIXES - {".gz"}, WHAT_IS_READ, Nature.PROGRAM)
    kind = match_kind(head)
    if kind == "zip" and suffix in _ZIPPED_DOCUMENTS:
        raise Unreadable("is a document, not a scan.", False, WHAT_IS_READ)
    if kind:
        return kind
    # DICOM files often have no extension, or a UID for a name.
    may_be_scan = suffix in SCAN_SUFFIXES or (not suffix[1:].isalnum() or suffix[1:].isdigit())
    may_be_scan &= not path.name.startswith(".")
    if not head:
        raise Unreadable("is empty (0 bytes). Export it again.", may_be_scan, nature=Nature.UNKNOWN)
    for mark, cause in _OTHER_SCANS.items():
        if re.match(mark, head, re.S):
            raise Unreadable(cause)
    for mark, what in _NOT_SCANS.items():
        if re.match(mark, head, re.S):
            raise Unreadable(f"is {what}, not an image.", suffix in SCAN_SUFFIXES, WHAT_IS_READ)
    if may_be_scan:
        cause = "is not an image, or its start is cut off or damaged."
        raise Unreadable(cause, True, WHAT_IS_READ, Nature.UNKNOWN)
    raise Unreadable("is not an image.", False, WHAT_IS_READ)
