import pytest
from pydicom import Dataset, uid

from covfuse import InputError
from covfuse.scans.privacy import Mask, Patient
from covfuse.scans.upload import read_upload
from tests.scans.files import chest, ct_dataset, hounsfield, save, write_dicom, write_series

SCOUT = ["ORIGINAL", "PRIMARY", "LOCALIZER"]


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("MÜLLER^ZOË", "müller zoë/1.dcm", "[patient]/1.dcm"),
        ("MÜLLER^ZOË", "Mu\u0308ller/Muller/1.dcm", "[patient]/[patient]/1.dcm"),
        ("MÜLLER^ZOË", "ZoëMüller2.dcm", "[patient]2.dcm"),
        ("MÜLLER^ZOË", "MüllerCT.zip", "[patient]CT.zip"),
        ("MÜLLER^ZOË", "Müllerian/MRN-482130.dcm", "Müllerian/MRN-482130.dcm"),
        ("", "CT_mrn_48213_23.04.1961.dcm", "CT_[patient]_[patient].dcm"),
        ("O'BRIEN-WEISS^A", "obrien a/Weiß", "[patient] a/[patient]"),
        ("LI^NA", "LI_NA/li.dcm", "[patient]/li.dcm"),
        ("YAMADA^TAROU=山田^太郎", "山田太郎胸部CT", "[patient][patient]胸部CT"),
        ("ИВАНОВ^И", "Иванов/снимки", "[patient]/снимки"),
    ],
)
def test_identifiers_are_hidden_however_a_file_name_spells_them(name, text, shown):
    assert Mask([Patient("MRN-48213", name, "19610423")])(text) == shown


def test_initials_and_a_short_id_hide_nothing():
    assert Mask([Patient("1", "A^B", "")])("a/b/1.dcm") == "a/b/1.dcm"


def test_an_upload_hides_all_its_patients_even_one_who_has_only_a_scout(tmp_path):
    folder = tmp_path / "Testname and Other"
    files = write_series(folder, chest())
    files[0].write_bytes(b"")
    write_dicom(folder / "scout", hounsfield(), ImageType=SCOUT, PatientName="Other")
    upload = read_upload(folder, hide_patients=True)
    (series,) = upload.series
    names = [series.name, series.read(0).name, *(item.name for item in upload.skipped)]
    assert [name[:23] for name in names] == ["[patient] and [patient]"] * 4
    assert read_upload(folder).series[0].name == "Testname and Other, series 2"


@pytest.mark.parametrize("kind", ["scouts", "cut off", "report", "index"])
def test_an_upload_with_nothing_to_score_hides_its_patient_too(tmp_path, kind):
    path = tmp_path / "Testname/a"
    dataset = ct_dataset(hounsfield(), ImageType=SCOUT if kind == "scouts" else None)
    if kind == "scouts":
        write_dicom(path.with_name("b"), hounsfield(), Modality="DX")
    elif kind == "report":
        dataset.SOPClassUID = uid.BasicTextSRStorage
        del dataset.PixelData
    elif kind == "index":
        dataset.clear()
        dataset.file_meta.MediaStorageSOPClassUID = uid.MediaStorageDirectoryStorage
        dataset.DirectoryRecordSequence = [Dataset()]
        dataset.DirectoryRecordSequence[0].PatientName = "Testname^Phantom"
    save(dataset, path)
    if kind == "cut off":
        path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match=r"\[patient\]/a is") as error:
        read_upload(path.parent, hide_patients=True)
    assert "Testname" not in str(error.value)
