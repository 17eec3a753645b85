import cv2
import matplotlib
import numpy as np
import pytest
from PIL import ExifTags, Image

from covfuse import InputError
from covfuse.scans.read import read_slice
from covfuse.scans.upload import read_upload
from covfuse.scans.window import display_grey
from tests.scans.files import chest, hounsfield, stored, write_dicom, write_nifti, write_zip

HU = hounsfield()[4:-4]
GREY = np.interp(HU, (-1350, 150), (0, 255)).round().astype(np.uint8)


def through_upload(path):
    (series,) = read_upload(path).series
    scan = series.read(0)
    assert scan.pixels.shape == series.frames[0].shape
    return scan


either_way = pytest.mark.parametrize("read", [read_slice, through_upload])


@either_way
@pytest.mark.parametrize(
    ("mode", "format", "name"),
    [
        ("L", "PNG", "a.PNG"),
        ("L", "PNG", "really a png.jpg"),
        ("L", "PNG", "really a png.dcm"),
        ("L", "BMP", "no extension"),
        ("RGB", "PNG", "a.png"),
        ("RGBA", "PNG", "a.png"),
        ("LA", "PNG", "a.png"),
        ("P", "PNG", "a.png"),
        ("P", "GIF", "a.gif"),
        ("CMYK", "TIFF", "a.tif"),
        ("F", "TIFF", "a.tif"),
        ("I", "TIFF", "a.tif"),
        ("RGB", "WEBP", "a.webp"),
        ("L", "JPEG2000", "a.jp2"),
        ("L", "PPM", "a.pgm"),
    ],
)
def test_a_picture_is_the_same_however_it_is_saved(tmp_path, read, mode, format, name):
    Image.fromarray(GREY).convert(mode).save(tmp_path / name, format, lossless=True)
    scan = read(tmp_path / name)
    np.testing.assert_array_equal(scan.pixels, GREY, strict=True)
    assert (scan.name, scan.is_hounsfield, scan.coloured_share) == (name, False, 0)


def test_a_palette_is_looked_up(tmp_path):
    image = Image.fromarray(255 - GREY)
    image.putpalette([255 - index for index in range(256) for _ in "RGB"])
    image.save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_slice(tmp_path / "a.png").pixels, GREY)


def test_a_cmyk_jpeg_is_not_inverted(tmp_path):
    Image.fromarray(GREY).convert("CMYK").save(tmp_path / "a.jpg", quality=100)
    np.testing.assert_allclose(read_slice(tmp_path / "a.jpg").pixels, GREY, atol=2)


@either_way
@pytest.mark.parametrize("suffix", ["png", "tiff", "jpg", "webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_applied(tmp_path, read, suffix, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = tmp_path / f"a.{suffix}"
    options = {"jpg": {"quality": 100}, "webp": {"lossless": True}}.get(suffix, {})
    Image.fromarray(np.rot90(GREY, turns)).save(path, exif=exif, **options)
    np.testing.assert_allclose(read(path).pixels, GREY, atol=2)


@pytest.mark.parametrize(("colours", "is_coloured"), [("viridis", True), ("bone", False)])
@pytest.mark.parametrize("margin_px", [0, 200])
def test_a_colour_map_is_noticed_on_any_page_and_a_tinted_grey_is_grey(
    colours, is_coloured, margin_px
):
    rgb = matplotlib.colormaps[colours](GREY, bytes=True)[..., :3]
    page = np.pad(rgb, ((margin_px,) * 2, (margin_px,) * 2, (0, 0)), constant_values=255)
    assert read_slice(page).coloured_share == pytest.approx(float(is_coloured), abs=0.05)


def test_an_intercept_applied_twice_is_undone():
    np.testing.assert_array_equal(read_slice(HU - 1024).pixels, HU, strict=True)


def test_what_is_transparent_is_black():
    alpha = np.full_like(GREY, 255)
    alpha[:5] = 0
    scan = read_slice(np.dstack([np.where(alpha, GREY, 255)] * 3 + [alpha]).astype(np.uint8))
    np.testing.assert_array_equal(scan.pixels, np.where(alpha, GREY, 0))


def test_colour_is_measured():
    rgb = np.dstack([GREY] * 3)
    rgb[:, :16] = 255, 0, 0
    assert read_slice(Image.fromarray(rgb)).coloured_share == 0.25


@either_way
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("plus 1024.png", stored(HU)),
        ("plus 1024.tif", stored(HU)),
        ("plus 1024 in three channels.png", np.dstack([stored(HU)] * 3)),
        ("plus 32768.png", (HU.astype(int) + 32768).astype(np.uint16)),
        ("wrapped.png", HU.astype(np.uint16)),
        ("signed.tif", HU),
        ("float.tif", HU.astype(np.float32)),
    ],
)
def test_a_16_bit_export_of_hounsfield_units_reads_as_its_dicom(tmp_path, read, name, values):
    cv2.imwrite(str(tmp_path / name), values)
    scan = read(tmp_path / name)
    assert scan.is_hounsfield
    np.testing.assert_array_equal(scan.pixels, HU, strict=True)


@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_a_windowed_16_bit_picture_keeps_its_levels(tmp_path, white):
    values = np.interp(HU, (-1350, 150), (0, white)).astype(np.uint16)
    Image.fromarray(values).save(tmp_path / "a.png")
    scan = read_slice(tmp_path / "a.png")
    assert not scan.is_hounsfield
    np.testing.assert_array_equal(scan.pixels, values, strict=True)


def test_a_16_bit_tiff_where_zero_is_white_is_inverted(tmp_path):
    tags = {ExifTags.Base.PhotometricInterpretation: 0}
    Image.fromarray(~(GREY * np.uint16(257))).save(tmp_path / "a.tif", tiffinfo=tags)
    np.testing.assert_array_equal(read_slice(tmp_path / "a.tif").pixels, GREY)


@pytest.mark.parametrize(
    "array",
    [
        GREY.astype(int),
        GREY / 255,
        (GREY / 255).astype(np.float32),
        GREY.astype(">u2") * 257,
        GREY[..., None],
        GREY[None],
        np.stack([GREY] * 3),
        np.stack([GREY] * 3 + [GREY * 0 + 255]),
        np.stack([GREY, GREY * 0 + 255]),
        np.dstack([GREY / 255] * 3),
        np.dstack([GREY] * 3 + [GREY * 0]),
        np.asfortranarray(GREY),
    ],
)
def test_an_array_is_the_same_in_any_type_and_layout(array):
    pixels = read_slice(array).pixels
    np.testing.assert_array_equal(pixels, GREY, strict=True)
    assert pixels.flags.c_contiguous


def test_padding_and_nan_in_an_array_of_hounsfield_units_are_air():
    values = HU.astype(float)
    values[0, :3] = -3024, np.nan, -np.inf
    scan = read_slice(values)
    assert scan.is_hounsfield
    assert scan.pixels[0, :3].tolist() == [-1024] * 3
    np.testing.assert_array_equal(scan.pixels[1:], HU[1:])


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.float32])
@pytest.mark.parametrize("offset", [1024, 8192])
def test_a_scanners_raw_numbers_are_rescaled_although_their_padding_is_negative(dtype, offset):
    """As pydicom's `pixel_array` gives them."""
    raw = HU + offset
    raw[:3] = -2000
    scan = read_slice(raw.astype(dtype))
    assert (scan.pixels[:3] == -1024).all()
    np.testing.assert_array_equal(scan.pixels[3:], HU[3:], strict=True)


@pytest.mark.parametrize("offset", [0, 1024])
def test_padding_does_not_mislead_where_no_bone_shows_the_scale(offset):
    boneless = HU.clip(max=100)
    raw = boneless + offset
    raw[:3] = -2000
    np.testing.assert_array_equal(read_slice(raw).pixels[3:], boneless[3:])


def test_a_standardised_array_keeps_its_contrast():
    scan = read_slice((GREY - GREY.mean()) / GREY.std())
    assert np.corrcoef(display_grey(scan).ravel(), GREY.ravel())[0, 1] > 0.9999


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((9, 64, 64)), r"shape \(9, 64, 64\)"),
        (np.stack([scan.pixels for scan in chest()[4:7]]), "predict_series"),
        (np.dstack([scan.pixels for scan in chest()[4:8]]), "predict_series"),
        (np.stack([GREY, GREY[::-1]]), "predict_series"),
        (np.zeros(64), "shape"),
        (np.zeros((0, 64)), "no pixels"),
        (np.zeros((8193, 2), np.uint8), "8,192"),
        (np.full((64, 64), "a"), "not grey levels"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_slice_is_named(source, message):
    with pytest.raises(InputError, match=message):
        read_slice(source)


@either_way
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"Dear colleague,\n", "is a text file, not an image"),
        (b"<!doctype html>", "is a web page"),
        (b"%PDF-1.7\n\xe2", "is a PDF"),
        (b"MZ\x90\x00", "is a program"),
        (b"\x93NUMPY\x01", "is a NumPy file"),
        (b"Rar!\x1a\x07", "Send a ZIP"),
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (bytes(range(256)), "is not an image"),
        (None, "does not exist"),
    ],
)
def test_a_file_that_is_no_image_gets_its_name_and_the_cause(tmp_path, read, content, message):
    if content is not None:
        (tmp_path / "scan.png").write_bytes(content)
    with pytest.raises(InputError, match=f"^scan.png .*{message.removeprefix('is ')}"):
        read(tmp_path / "scan.png")


@either_way
@pytest.mark.parametrize("share", [0.01, 0.05, 0.5, 0.95])
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "dcm", "nii.gz", "zip"])
def test_a_cut_off_file_says_so(tmp_path, read, suffix, share):
    path = tmp_path / f"scan.{suffix}"
    if suffix == "dcm":
        write_dicom(path, HU)
    elif suffix == "zip":
        write_zip(path, {"a.dcm": write_dicom(tmp_path / "a", HU)})
    elif suffix == "nii.gz":
        write_nifti(path, chest())
    else:
        Image.fromarray(GREY).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=f"^scan.{suffix} .*cut off"):
        read(path)


def test_a_volume_points_to_predict_series(tmp_path):
    with pytest.raises(InputError, match=r"12 slices.*predict_series"):
        read_slice(write_nifti(tmp_path / "a.nii", chest()))
