import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, FileMetaDataset, dcmwrite, uid
from pydicom.encaps import encapsulate

from covfuse import InputError
from covfuse.scans.read import read_slice
from covfuse.scans.upload import read_upload
from tests.scans.files import (
    assert_holds,
    chest,
    ct_dataset,
    enhanced_dataset,
    hounsfield,
    save,
    stored,
    write_dicom,
)

HU = hounsfield()[4:-4]
SYNTAXES = [
    uid.ImplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
]


def encoded(dataset, syntax):
    if syntax.is_compressed:
        dataset.compress(syntax)
    else:
        dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def assert_is_the_slice(path):
    scan = read_slice(path)
    assert (scan.is_hounsfield, scan.ruled_out) == (True, None)
    np.testing.assert_array_equal(scan.pixels, HU, strict=True)


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
@pytest.mark.parametrize("is_signed", [False, True])
def test_every_transfer_syntax_gives_the_same_slice(tmp_path, syntax, is_signed):
    dataset = ct_dataset(HU, RescaleIntercept=0) if is_signed else ct_dataset(stored(HU))
    assert_is_the_slice(save(encoded(dataset, syntax), tmp_path / "a"))


@pytest.mark.skipif(not shutil.which("dcmcjpeg"), reason="needs dcmtk")
@pytest.mark.parametrize(
    "command", ["dcmcjpeg +e1", "dcmcjpeg +el", "dcmconv +tb", "dcmconv -F +tb"]
)
def test_what_dcmtk_encodes_gives_the_same_slice(tmp_path, command):
    subprocess.run([*command.split(), write_dicom(tmp_path / "a", HU), tmp_path / "b"], check=True)
    assert_is_the_slice(tmp_path / "b")


@pytest.mark.parametrize("syntax", [uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K])
@pytest.mark.parametrize(("kind", "intercept"), [("unsigned", -1024), ("signed", 0)])
def test_high_throughput_jpeg_2000_is_decoded_exactly(tmp_path, syntax, kind, intercept):
    """No dependency can encode it. The two codestreams hold this pattern, encoded by OpenJPH."""
    rows, columns = np.mgrid[:24, :32]
    pattern = ((rows * 37 + columns**2 * 3) % 4096 - 1024).astype(np.int16)
    blank = np.zeros(pattern.shape, np.uint16 if intercept else np.int16)
    dataset = ct_dataset(blank, RescaleIntercept=intercept)
    dataset.PixelData = encapsulate([Path(__file__).with_name(f"htj2k_{kind}.j2c").read_bytes()])
    dataset.file_meta.TransferSyntaxUID = syntax
    scan = read_slice(save(dataset, tmp_path / "a"))
    np.testing.assert_array_equal(scan.pixels, pattern, strict=True)


@pytest.mark.parametrize("is_implicit", [False, True])
def test_a_file_needs_no_preamble_or_meta_header(tmp_path, is_implicit):
    dataset = ct_dataset(stored(HU))
    dataset.file_meta = FileMetaDataset()
    dcmwrite(tmp_path / "a", dataset, implicit_vr=is_implicit, little_endian=True)
    assert_is_the_slice(tmp_path / "a")


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_a_multi_frame_file_is_ordered_by_its_frames_positions(tmp_path, syntax):
    scans = chest(slices=40)
    path = save(encoded(enhanced_dataset(scans[1::2] + scans[::2]), syntax), tmp_path / "a")
    (series,) = read_upload(path).series
    assert_holds(series, scans)
    assert series.header(3).PatientID == "ID-4711"


def test_frames_that_share_one_position_keep_their_order(tmp_path):
    path = save(ct_dataset(np.array([stored(scan.pixels) for scan in chest()])), tmp_path / "a")
    (series,) = read_upload(path).series
    assert_holds(series, chest())
    assert series.positions_mm is None


@pytest.mark.parametrize(
    ("pixels", "tags"),
    [
        (stored(HU) * 2, {"RescaleSlope": 0.5}),
        (stored(HU), {"RescaleSlope": None, "RescaleIntercept": None}),
        (stored(HU), {"RescaleIntercept": 0}),
        (HU, {"RescaleIntercept": -1024}),
        (stored(HU), {"Modality": None, "ImageOrientationPatient": [0] * 6}),
        (HU, {"RescaleIntercept": 0, "PixelPaddingValue": 0}),
        (stored(HU), {"PhotometricInterpretation": "MONOCHROME1"}),
        (4095 - stored(HU), {"PhotometricInterpretation": "MONOCHROME1", "BitsStored": 12}),
        (
            4095 - stored(HU),
            {
                "PhotometricInterpretation": "MONOCHROME1",
                "RescaleSlope": -1,
                "RescaleIntercept": 3071,
            },
        ),
    ],
)
def test_hounsfield_units_are_found_however_they_are_stored(tmp_path, pixels, tags):
    assert_is_the_slice(save(ct_dataset(pixels, **tags), tmp_path / "a"))


def test_a_modality_lookup_table_is_applied(tmp_path):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [4096, 0, 16])
    table.add_new("LUTData", "OW", np.arange(4096, dtype="<u2")[::-1].tobytes())
    table.ModalityLUTType = "HU"
    tags = {"RescaleSlope": None, "RescaleIntercept": None, "ModalityLUTSequence": [table]}
    assert_is_the_slice(save(ct_dataset(4095 - stored(HU), **tags), tmp_path / "a"))


@pytest.mark.parametrize("dtype", [np.int16, np.uint16])
def test_padding_is_air_even_if_its_tag_is_signed_the_wrong_way(tmp_path, dtype):
    pixels = stored(HU)
    pixels[:3] = 63536
    dataset = ct_dataset(pixels.view(dtype))
    dataset.add_new("PixelPaddingValue", "US", 63536)
    scan = read_slice(save(dataset, tmp_path / "a"))
    assert (scan.pixels[:3] == -1024).all()
    np.testing.assert_array_equal(scan.pixels[3:], HU[3:])


@pytest.mark.parametrize("is_sideways", [False, True])
@pytest.mark.parametrize("down", [1, -1])
@pytest.mark.parametrize("across", [1, -1])
def test_a_slice_is_set_upright(tmp_path, across, down, is_sideways):
    pixels, spacing = HU[::down, ::across], [0.7, 0.8]
    axes = [[across, 0, 0], [0, down, 0]]
    if is_sideways:
        pixels, axes, spacing = pixels.T, axes[::-1], spacing[::-1]
    tags = {"ImageOrientationPatient": axes[0] + axes[1], "PixelSpacing": spacing}
    path = write_dicom(tmp_path / "a", np.ascontiguousarray(pixels), -42, **tags)
    assert_is_the_slice(path)
    (frame,) = read_upload(path).series[0].frames
    assert (frame.shape, frame.spacing_mm, frame.position_mm) == (HU.shape, (0.7, 0.8), -42)


@pytest.mark.parametrize("cosines", [[0, 1, 0, 0, 0, -1], [-1, 0, 0, 0, 0, -1]])
def test_a_view_that_is_not_set_upright_gets_no_side_markers(tmp_path, cosines):
    path = write_dicom(tmp_path / "a", HU, ImageOrientationPatient=cosines)
    assert not read_upload(path).series[0].frames[0].is_oriented


def test_patient_orientation_stands_in_for_the_cosines(tmp_path):
    tags = {"ImageOrientationPatient": None, "PatientOrientation": ["R", "A"]}
    assert_is_the_slice(write_dicom(tmp_path / "a", HU[::-1, ::-1], **tags))


def test_an_8_bit_export_that_kept_its_rescale_tags_is_grey(tmp_path):
    grey = np.interp(HU, (-1350, 150), (0, 255)).astype(np.uint8)
    scan = read_slice(save(ct_dataset(grey), tmp_path / "a"))
    np.testing.assert_array_equal(scan.pixels, grey, strict=True)


@pytest.mark.parametrize(
    ("sop_class", "message"),
    [
        (uid.BasicTextSRStorage, "structured report"),
        ("1.3.12.2.1107.5.9.1", "holds no image"),
        (uid.CTImageStorage, "cut off"),
    ],
)
def test_a_file_without_pixels_is_damaged_only_if_it_should_have_some(tmp_path, sop_class, message):
    dataset = ct_dataset(stored(HU), SOPClassUID=sop_class)
    del dataset.PixelData, dataset.Rows
    with pytest.raises(InputError, match=message):
        read_slice(save(dataset, tmp_path / "a"))


def test_a_screen_capture_in_colour_jpeg_is_read_as_a_picture(tmp_path):
    grey = np.interp(HU, (-1350, 150), (0, 255)).astype(np.uint8)
    jpeg = io.BytesIO()
    Image.fromarray(grey).convert("RGB").save(jpeg, "JPEG", quality=100)
    dataset = ct_dataset(np.dstack([grey] * 3), SOPClassUID=uid.SecondaryCaptureImageStorage)
    dataset.PixelData = encapsulate([jpeg.getvalue()])
    dataset.PhotometricInterpretation = "YBR_FULL_422"
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    scan = read_slice(save(dataset, tmp_path / "a"))
    assert (scan.is_hounsfield, scan.ruled_out, scan.coloured_share) == (False, None, 0)
    np.testing.assert_allclose(scan.pixels, grey, atol=2)


@pytest.mark.parametrize(
    ("tags", "what"),
    [
        ({"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}, "a scout view"),
        ({"ImageType": ["DERIVED", "SECONDARY", "MIP"]}, "a projection"),
        ({"ImageOrientationPatient": [1, 0, 0, 0, 0, -1]}, "a coronal view"),
        ({"ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}, "a sagittal view"),
        ({"ImageOrientationPatient": [1, 0, 0, 0, 0.707, 0.707]}, "an oblique view"),
        ({"Modality": "DX"}, "an X-ray"),
        ({"Modality": "MR"}, "an MRI"),
        ({"Modality": None, "SOPClassUID": uid.MRImageStorage}, "not a CT image"),
        ({"SeriesDescription": "Dose Report"}, "a dose report"),
        ({"RescaleType": "MGML"}, "a map"),
        ({"RescaleType": "100ug/cm3"}, "a map"),
        ({"RescaleType": "Z_EFF"}, "a map"),
    ],
)
def test_the_header_rules_out_what_is_no_axial_ct(tmp_path, tags, what):
    scan = read_slice(write_dicom(tmp_path / "a.dcm", HU, **tags))
    assert scan.ruled_out.startswith(f"The file is {what}")


@pytest.mark.parametrize(
    "tags",
    [
        {"SeriesDescription": "Low dose chest"},
        {"ImageType": ["DERIVED", "SECONDARY", "REFORMATTED"]},
        {"ImageOrientationPatient": [1, 0, 0, 0, 0.94, -0.342]},
        {"BodyPartExamined": "HEAD"},
        *({"RescaleType": units} for units in ("HU", "US", "HU_MOD", "Houndsfield Unit")),
    ],
)
def test_otherwise_the_pixels_decide(tmp_path, tags):
    assert_is_the_slice(write_dicom(tmp_path / "a", HU, **tags))


def test_an_encoding_that_cannot_be_decoded_is_named(tmp_path):
    dataset = ct_dataset(stored(HU), PixelData=encapsulate([b"\xff\xd8\xff\xd9"]))
    dataset.file_meta.TransferSyntaxUID = uid.JPEGExtended12Bit
    with pytest.raises(InputError, match="12-bit JPEG"):
        read_slice(save(dataset, tmp_path / "a"))


def test_a_file_that_is_replaced_is_read_anew(tmp_path):
    read_slice(write_dicom(tmp_path / "a", HU, RescaleIntercept=-1000))
    assert_is_the_slice(write_dicom(tmp_path / "a", HU))
