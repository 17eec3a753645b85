import gzip
import json
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import nibabel
import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from covfuse import InputError
from covfuse.scans import limits
from covfuse.scans.discovery import inventory
from covfuse.scans.limits import MAX_FILES, MAX_SLICES, Allowance
from covfuse.scans.upload import read_upload
from tests.scans.files import (
    chest,
    ct_dataset,
    hounsfield,
    save,
    write_dicom,
    write_series,
    write_zip,
)

UNDER_A_CAP = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_FSIZE, (2**24, 2**24))
from covfuse import InputError
from covfuse.scans.read import read_slice
from covfuse.scans.upload import read_upload
for path in sys.argv[1:]:
    for read in (read_slice, read_upload):
        try:
            read(path)
            print(json.dumps([path, "was read"]))
        except InputError as error:
            print(json.dumps([path, str(error)]))
"""


def png_claiming(side):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4, "big")
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(99)))


def nifti_claiming(shape):
    header = nibabel.Nifti1Header()
    header.set_data_shape(shape)
    return gzip.compress(header.binaryblock + bytes(999))


def deflated_zeros(gigabytes):
    compressor = zlib.compressobj(wbits=-15)
    block = compressor.compress(bytes(2**24)) + compressor.flush(zlib.Z_FULL_FLUSH)
    return block * 64 * gigabytes + compressor.flush()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_what_is_past_a_limit_is_refused_without_the_memory_or_disk_to_decode_it(tmp_path):
    expected = {}

    def add(name, content, message):
        if content:
            (tmp_path / name).write_bytes(content)
        expected[str(tmp_path / name)] = message

    for side in (8193, 10_000, 60_000):
        add(f"{side}.png", png_claiming(side), "8,192 pixels a side")
    add("wide.nii.gz", nifti_claiming((9000, 9000, 9)), "8,192 pixels a side")
    add("long.nii.gz", nifti_claiming((512, 512, 30_000)), "5,000 in a series")
    add("large.nii.gz", nifti_claiming((4096, 4096, 4096)), "4 GB")
    write_dicom(tmp_path / "wide.dcm", hounsfield(), Rows=60_000, Columns=60_000)
    add("wide.dcm", None, "8,192 pixels a side")
    write_dicom(tmp_path / "long.dcm", hounsfield(), NumberOfFrames=2_000_000)
    add("long.dcm", None, "5,000 in a series")

    dataset = ct_dataset(hounsfield())
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    content = save(dataset, tmp_path / "deflated.dcm").read_bytes()
    start = 144 + int.from_bytes(content[140:144], "little")
    add("deflated.dcm", content[:start] + deflated_zeros(5), "more memory")

    with zipfile.ZipFile(tmp_path / "large.zip", "w") as archive:
        archive.writestr("a.png", png_claiming(64))
        archive.infolist()[0].file_size = 5 * 2**30
    add("large.zip", None, "4 GB")
    member = tarfile.TarInfo("a.png")
    member.size = 5 * 2**30
    add("large.tar", member.tobuf() + bytes(1024), "4 GB")
    write_zip(tmp_path / "many.zip", {str(n): b"" for n in range(MAX_FILES + 1)})
    add("many.zip", None, "20,000 files")
    inner = write_dicom(tmp_path / "a.dcm", hounsfield())
    for depth in range(4):
        inner = write_zip(tmp_path / f"{depth}.zip", {"inner": inner})
    add("3.zip", None, "3 archives deep")

    command = [sys.executable, "-W", "ignore", "-c", UNDER_A_CAP, *expected]
    environment = {"OMP_NUM_THREADS": "1", "PYTHONPATH": ":".join(sys.path)}
    run = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    answers = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(answers) == 2 * len(expected)
    assert [(path, answer) for path, answer in answers if expected[path] not in answer] == []


@pytest.mark.parametrize("form", ["zips", "gzip", "pages"])
def test_all_that_is_unpacked_counts_towards_one_limit(tmp_path, monkeypatch, form):
    monkeypatch.setattr(inventory, "Allowance", lambda: Allowance(size=12_000))
    dicom = write_dicom(tmp_path / "a.dcm", hounsfield())
    paths = [tmp_path / "1", tmp_path / "2"]
    for path in paths:
        if form == "zips":
            write_zip(path, {"a": dicom})
        elif form == "gzip":
            path.write_bytes(gzip.compress(dicom.read_bytes()))
        else:
            page = Image.new("L", (32, 32))
            page.save(path, "TIFF", save_all=True, append_images=[page])
    assert read_upload(paths[0]).series
    with pytest.raises(InputError, match="GB when unpacked"):
        read_upload(paths)


def test_a_series_past_the_limit_is_refused_and_the_others_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SLICES", 11)
    write_series(tmp_path / "long", chest())
    write_series(tmp_path / "short", chest()[:11], SeriesInstanceUID="1.2")
    upload = read_upload(tmp_path)
    assert [len(series) for series in upload.series] == [11]
    assert "has 12 slices, past the limit" in upload.skipped[0].reason


def test_a_volume_at_the_limit_is_read(tmp_path):
    image = nibabel.Nifti1Image(np.zeros((2, 2, MAX_SLICES), np.int16), np.eye(4))
    nibabel.save(image, tmp_path / "a.nii")
    with read_upload(tmp_path / "a.nii") as upload:
        assert len(upload.series[0]) == MAX_SLICES


def test_too_many_pixels_in_all_are_refused_before_any_is_decoded(tmp_path):
    for number in range(100):
        (tmp_path / f"{number}.png").write_bytes(png_claiming(8192))
    with pytest.raises(InputError, match="6 billion pixels"):
        read_upload(tmp_path)
