import numpy as np
import pytest

from covfuse import InputError
from covfuse.scans.phantom import phantom_slice
from covfuse.scans.upload import read_upload
from covfuse.ui.scan.examples import folder_examples, phantom_examples
from tests.scans.files import chest, write_series


def test_the_phantom_reads_back_as_it_was_drawn(tmp_path):
    with read_upload(phantom_examples()[0].source(tmp_path)) as upload:
        scan = upload.series[0].read(0)
    assert scan.is_hounsfield
    np.testing.assert_array_equal(scan.pixels, phantom_slice(diseased=True).scan.pixels)


def test_a_folder_offers_what_can_be_read_without_naming_the_patient(tmp_path, picture):
    (tmp_path / "a.png").write_bytes(picture.read_bytes())
    (tmp_path / "b.txt").write_text("No scan")
    write_series(tmp_path / "c Testname", chest(6))
    offered = [(example.title, example.note) for example in folder_examples(tmp_path)]
    assert offered == [("a.png", "One slice"), ("Example 3", "6 slices")]


def test_a_missing_or_empty_folder_is_an_error(tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        folder_examples(tmp_path / "missing")
    with pytest.raises(InputError, match="holds no scan"):
        folder_examples(tmp_path)
