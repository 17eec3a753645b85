import gc
import gzip
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from pydicom import uid

from covfuse import InputError
from covfuse.scans.discovery import studies
from covfuse.scans.discovery.listing import entry_for
from covfuse.scans.scratch import DiskError, save_array
from covfuse.scans.upload import read_upload
from tests.scans.files import (
    assert_holds,
    chest,
    ct_dataset,
    hounsfield,
    save,
    stored,
    write_dicom,
    write_nifti,
    write_series,
    write_zip,
)


@pytest.fixture
def files(tmp_path):
    return write_series(tmp_path / "cd/DICOM", chest())


@pytest.fixture
def cd(tmp_path, files):
    cd = tmp_path / "cd"
    index = ct_dataset(stored(hounsfield()), SOPClassUID=uid.MediaStorageDirectoryStorage)
    del index.PixelData
    save(index, cd / "DICOMDIR")
    write_dicom(cd / "DICOM/SCOUT", hounsfield(), ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    for folder in ("VIEWER", "__MACOSX"):
        (cd / folder).mkdir()
    (cd / "VIEWER/view.exe").write_bytes(b"MZ\x90\x00")
    Image.new("RGB", (80, 80), "blue").save(cd / "VIEWER/logo.png")
    (cd / "__MACOSX/._IM0").write_bytes(b"\x00\x05\x16\x07")
    (cd / "README").write_text("Start view.exe")
    return cd


def packed(cd, form):
    members = {path.relative_to(cd).as_posix(): path for path in cd.rglob("*") if path.is_file()}
    path = cd.parent / "upload"
    if form == "folder":
        return cd
    if form == "list":
        return [str(file) for file in members.values()]
    if form.startswith("w"):
        with tarfile.open(path, form) as tar:
            tar.add(cd, "cd")
        return path
    if form == "zip from Windows":
        members = {name.replace("/", "\\"): file for name, file in members.items()}
    write_zip(path, members)
    return write_zip(cd.parent / "outer", {"a.zip": path}) if form == "nested" else path


@pytest.mark.parametrize(
    "form", ["folder", "list", "zip", "zip from Windows", "nested", "w", "w:gz"]
)
def test_a_patient_cd_gives_its_series_and_lists_the_rest(cd, form):
    upload = read_upload(packed(cd, form))
    (series,) = upload.series
    assert_holds(series, chest())
    causes = {
        item.name.split("/")[-1]: item.reason.removeprefix(item.name) for item in upload.skipped
    }
    expected = {
        "DICOMDIR": "index",
        "SCOUT": "scout",
        "view.exe": "program",
        "logo.png": "came with a DICOM study",
        "._IM0": "macOS",
        "README": "text",
    }
    assert causes.keys() == expected.keys()
    assert all(word in causes[name] for name, word in expected.items())
    assert not any(item.is_failure for item in upload.skipped)
    assert [name for name, cause in causes.items() if "Send" in cause] == ["logo.png"]


def failures(source):
    return {item.name for item in read_upload(source).skipped if item.is_failure}


def test_a_viewers_unknown_files_are_no_failures_but_lost_slices_are(cd):
    (cd / "VIEWER/jre").mkdir()
    (cd / "VIEWER/jre/cacerts").write_bytes(b"\xfe\xed\xfe\xed\x00")
    (cd / "VIEWER/core.jar.xz").write_bytes(b"\xfd7zXZ\x00")
    (cd / "autorun.exe").write_bytes(b"MZ\x90\x00")
    (cd / "LOCKFILE").touch()
    assert failures(cd) == set()
    (cd / "DICOM/SE2").mkdir()
    (cd / "DICOM/SE2/IM1").touch()
    (cd / "study.dcm").touch()
    assert failures(cd) == {"cd/DICOM/SE2/IM1", "cd/study.dcm"}


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_hidden_folders_hold_neither_scans_nor_failures(tmp_path, form):
    top = tmp_path / ".cache"
    for folder in ("", ".ipynb_checkpoints", "@eaDir", ".git/objects"):
        (top / folder).mkdir(parents=True)
        Image.new("L", (80, 80)).save(top / folder / "a.png")
    (top / ".git/objects/f00d").write_bytes(b"x\x01\x00")
    upload = read_upload(packed(top, form))
    assert [series.name.split("/", 1)[1] for series in upload.series] == ["a.png"]
    assert {(item.cause[:9], item.is_failure) for item in upload.skipped} == {("is hidden", False)}


@pytest.mark.parametrize("pattern", ["*/DICOM", "*/DICOM/*"])
def test_anonymous_patients_stay_apart_in_a_list_of_like_named_paths(tmp_path, pattern):
    anonymous = dict.fromkeys(("PatientName", "PatientID", "StudyInstanceUID", "SeriesInstanceUID"))
    scans = {"a": chest()[::2], "b": chest(seed=1)[1::2]}
    for name, own in scans.items():
        write_series(tmp_path / name / "DICOM", own, **anonymous)
    found = read_upload(sorted(tmp_path.glob(pattern))).series
    assert [series.name for series in found] == ["a/DICOM, series 2", "b/DICOM, series 2"]
    for series, own in zip(found, scans.values(), strict=True):
        assert_holds(series, own)


@pytest.mark.parametrize(("system", "encoding"), [(3, "utf-8"), (0, "cp437")], ids=["mac", "dos"])
def test_a_zip_that_does_not_flag_its_names_keeps_their_letters(tmp_path, files, system, encoding):
    name = "Müller".encode(encoding)
    info = zipfile.ZipInfo("#" * len(name))
    info.create_system = system
    path = write_zip(tmp_path / "a.zip", {info: files[0]})
    path.write_bytes(path.read_bytes().replace(b"#" * len(name), name))
    assert read_upload(path).series[0].name == "a.zip/Müller"


def test_nothing_from_a_header_is_shown_or_logged(cd, files, capfd, caplog):
    files[3].write_bytes(files[3].read_bytes().replace(b"1.2.826", b"Testnam")[:900])
    upload = read_upload(cd)
    (series,) = upload.series
    shown = f"{upload} {series.frames} {list(series.slices())} {capfd.readouterr()} {caplog.text}"
    assert "cd/DICOM" in shown
    assert not any(secret in shown.lower() for secret in ("testnam", "id-4711", "19500203"))


def test_broken_files_do_not_lose_the_rest(tmp_path, files):
    files[3].write_bytes(files[3].read_bytes()[:2000])
    files[4].write_bytes(b"")
    upload = read_upload(tmp_path)
    assert_holds(upload.series[0], chest()[:3] + chest()[5:])
    failed = {item.name.split("/")[-1] for item in upload.skipped if item.is_failure}
    assert failed == {files[3].name, files[4].name}


def test_a_damaged_archive_entry_does_not_lose_the_rest(tmp_path, files):
    path = write_zip(tmp_path / "a.zip", {file.name: file for file in files})
    content = bytearray(path.read_bytes())
    content[2000] ^= 0xFF
    path.write_bytes(content)
    upload = read_upload(path)
    assert_holds(upload.series[0], chest()[1:])
    assert [item.name for item in upload.skipped if item.is_failure] == ["a.zip/IM0"]


def test_a_mac_folders_icon_is_no_failure(tmp_path, files):
    assert failures(write_zip(tmp_path / "a.zip", {"IM0": files[0], "Icon\r": b""})) == set()


def test_a_gzipped_dicom_is_read(tmp_path, files):
    (tmp_path / "a.dcm.gz").write_bytes(gzip.compress(files[0].read_bytes()))
    assert_holds(read_upload(tmp_path / "a.dcm.gz").series[0], chest()[:1])


def test_archive_entries_cannot_write_outside_their_folder(tmp_path, temporary, files):
    names = ["../../../escaped", str(tmp_path / "absolute"), "a/../../b"]
    archive = write_zip(tmp_path / "a.zip", dict(zip(names, files, strict=False)))
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(files[5])
        tar.addfile(link)
        tar.add(files[3], "../../../escaped")
    before = set(tmp_path.rglob("*"))
    with read_upload([archive, tmp_path / "a.tar"]) as upload:
        assert_holds(upload.series[0], chest()[:4])
        (own_folder,) = temporary.iterdir()
        assert all(path.is_relative_to(own_folder) for path in set(tmp_path.rglob("*")) - before)
    assert set(tmp_path.rglob("*")) == before


def test_unpacked_files_last_as_long_as_their_series(cd, temporary):
    (series,) = read_upload(packed(cd, "zip")).series
    gc.collect()
    assert_holds(series, chest())
    del series
    gc.collect()
    assert not list(temporary.iterdir())


def test_an_upload_with_nothing_to_score_gives_each_cause_and_leaves_nothing(cd, files, temporary):
    for file in files:
        file.write_bytes(b"")
    (cd / "VIEWER/logo.png").unlink()
    with pytest.raises(InputError, match=r"No axial CT slice was found.*is empty.*more were"):
        read_upload(packed(cd, "zip"))
    assert not list(temporary.iterdir())


def test_an_archive_inside_another_is_not_kept_beside_its_contents(cd, temporary):
    with read_upload(packed(cd, "nested")):
        kept = [path.read_bytes()[:2] for path in temporary.rglob("*") if path.is_file()]
    assert len(kept) > 12 and b"PK" not in kept


ON_A_SMALL_DISK = """
import resource, sys
from covfuse.scans.scratch import DiskError
from covfuse.scans.upload import read_upload
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
for path in sys.argv[2:]:
    try:
        read_upload([sys.argv[1], path])
    except DiskError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the size of files")
def test_a_disk_that_takes_no_more_is_named_and_no_part_of_the_upload_is_read(tmp_path, files):
    page = Image.new("L", (80, 80))
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])
    packs = [
        write_nifti(tmp_path / "a.nii.gz", chest()),
        write_zip(tmp_path / "a.zip", {"a": files[1]}),
        tmp_path / "a.tif",
    ]
    command = [sys.executable, "-B", "-c", ON_A_SMALL_DISK, files[0], *packs]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    run = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    assert run.stdout.count("The disk for temporary files") == len(packs)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_called_full():
    with pytest.raises(DiskError, match="is full"):
        save_array(Path("/dev/full"), hounsfield())


def test_a_password_is_named_as_the_cause(tmp_path, files):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(files[0], "IM0")
        archive.infolist()[0].flag_bits |= 1
    with pytest.raises(InputError, match="password"):
        read_upload(tmp_path / "a.zip")


@pytest.mark.parametrize("source", [[], "", None, [3]])
def test_no_path_is_an_input_error(source):
    with pytest.raises(InputError):
        read_upload(source)


@pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and arbitrary names")
def test_link_loops_pipes_and_odd_names_do_no_harm(tmp_path, files):
    (tmp_path / "cd/loop").symlink_to(tmp_path)
    (tmp_path / "cd/self").symlink_to(tmp_path / "cd/self")
    os.mkfifo(tmp_path / "pipe")
    files[0].rename(files[0].with_name("\x1b[2J\n"))
    (series,) = read_upload(tmp_path).series
    assert_holds(series, chest())
    assert series.frames[0].name.endswith("/?[2J ")


def test_a_large_folder_is_cut_into_studies_but_a_cd_is_not(tmp_path, cd, monkeypatch):
    monkeypatch.setattr(studies, "MAX_SLICES", 12)
    write_series(tmp_path / "site/a/1", chest()[:6])
    write_series(tmp_path / "site/a/2", chest()[6:])
    write_series(tmp_path / "site/b", chest()[:3])
    for name in ("site/b/x.zip", "y.nii.gz", "z.png"):
        (tmp_path / name).touch()
    (tmp_path / "site/loop").symlink_to(tmp_path)
    uploads = studies.split_studies(entry_for(tmp_path))
    assert [len(entries) for entries in uploads] == [1, 1, 18, 12, 3, 1]
