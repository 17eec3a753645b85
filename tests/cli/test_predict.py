import csv
import errno
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from tqdm import tqdm

import covfuse
from covfuse.cli.main import main
from covfuse.scans.phantom import phantom_slice
from tests.scans.files import (
    chest,
    ct_dataset,
    save,
    stored,
    write_dicom,
    write_series,
    write_zip,
)

SCANS = chest(slices=6, size=256, diseased=True)
ROOT = Path(covfuse.__file__).parents[1]


@pytest.fixture
def predict(model, monkeypatch, capsys, tmp_path):
    """Runs `covfuse predict` in tmp_path, which holds slice.png."""
    monkeypatch.setattr(covfuse, "load", lambda source, revision: model)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    phantom_slice(diseased=True).picture().save("slice.png")

    def run(*arguments):
        status = main(["predict", *arguments])
        out, err = capsys.readouterr()
        lines = out.splitlines()
        return status, [*map(json.loads, lines)] if "--json" in arguments else lines, err

    return run


def test_the_command_gives_the_answer_that_python_gives(predict, model):
    status, (record,), _ = predict("slice.png", "--json")
    result = model.predict("slice.png")
    assert (status, record["file"]) == (0, "slice.png")
    assert (record["verdict"], record["p_covid"]) == (result.verdict, result.p_covid)


def test_plain_output_has_the_verdict_and_the_caveats(predict, model):
    _, lines, err = predict("slice.png")
    assert lines[0].startswith(f"slice.png: {model.predict('slice.png').verdict} (probability")
    assert "not a medical device" in err


def test_like_named_files_are_told_apart_by_the_path_that_was_typed(predict):
    Path("a").mkdir()
    Path("slice.png").rename("a/slice.png")
    _, lines, err = predict("a/slice.png", "b/slice.png")
    assert lines[0].startswith("a/slice.png: ")
    assert "Failed: b/slice.png does not exist." in err


def test_it_goes_on_past_bad_paths_and_says_so_by_its_status(predict):
    Path("empty.dcm").touch()
    Path("notes.txt").write_text("hello")
    Path("folder").mkdir()
    paths = ["empty.dcm", "missing.png", "notes.txt", "folder", "", "slice.png"]
    status, records, err = predict(*paths, "--json")
    assert status == 1
    assert [record["file"] for record in records] == paths
    assert [record["verdict"] is None for record in records] == [True] * 5 + [False]
    assert all(record["error"] in err for record in records[:5])


def test_an_archive_of_studies_gives_a_line_each_and_skipping_is_no_failure(predict, model):
    write_series(Path("archive/a"), SCANS)
    write_dicom(Path("archive/a/scout"), SCANS[0].pixels, ImageType=["A", "B", "LOCALIZER"])
    files = write_series(Path("b"), SCANS[1:4], PatientID="other")
    write_zip(Path("archive/b.zip"), {file.name: file for file in files})
    write_zip(Path("archive/manual.zip"), {"manual.txt": b"hello"})
    Image.new("L", (99, 99)).save("archive/blank.png")
    status, records, err = predict("archive", "--json")
    assert status == 0
    files = [Path(record["file"]).as_posix() for record in records]
    assert files == ["archive/a", "archive/blank.png", "archive/b.zip"]
    assert [len(record.get("slices", "")) for record in records] == [6, 0, 3]
    assert records[0]["p_covid"] == model.predict_series("archive/a")[0].p_covid
    assert records[1]["verdict"] == "refused"
    assert "Skipped: archive/a/scout is a scout view" in err


def test_a_slice_that_cannot_be_decoded_fails_the_run_but_not_its_series(predict):
    write_series(Path("study"), SCANS)
    spacing = [round(SCANS[0].spacing_mm[0], 4)] * 2
    broken = ct_dataset(stored(SCANS[0].pixels), -999, PixelSpacing=spacing)
    broken.PixelData = encapsulate([b"not a JPEG"])
    broken.file_meta.TransferSyntaxUID = uid.JPEGLosslessSV1
    save(broken, Path("study/broken"))
    status, (failure, series), _ = predict("study", "--json")
    assert (status, Path(failure["file"]), len(series["slices"])) == (1, Path("study/broken"), 7)


def test_reports_are_saved_without_the_patients_name_and_overwrite_nothing(predict):
    write_series(Path("Testname"), SCANS)
    options = [
        word for kind in ("overlays", "pdf", "csv", "dicom") for word in (f"--{kind}", "out")
    ]
    status, (record,), _ = predict("Testname", "--json", *options)
    picture, pdf, table, dicom = map(Path, record["saved"])
    assert status == 0
    assert Image.open(picture).width == 3 * 512
    assert pdf.read_bytes().startswith(b"%PDF")
    assert len(table.read_text().splitlines()) == 7
    assert pydicom.dcmread(dicom / "report.dcm").PatientID == "ID-4711"
    assert "Testname" not in f"{record['saved']} {table.read_text()}"
    _, (again,), _ = predict("Testname", "--json", "--csv", "out")
    assert (table.name, again["scan"], Path(again["saved"][0]).name) == (
        "scan-1.csv",
        "Scan 2",
        "scan-2.csv",
    )


def test_a_path_that_no_header_spells_stays_out_of_reports_unless_asked_for(predict):
    Path("slice.png").rename("Lukasz_Walesa.png")
    for options, is_named in (((), False), (("--names",), True)):
        _, (record,), _ = predict("Lukasz_Walesa.png", "--json", "--csv", "out", *options)
        (saved,) = record["saved"]
        assert ["Walesa" in text for text in (saved, Path(saved).read_text())] == [is_named] * 2


def test_the_table_has_a_row_for_each_scan_and_failure_and_is_the_key_to_the_reports(predict):
    write_series(Path("two/a"), SCANS[1:4])
    write_series(Path("two/b"), SCANS[1:4], PatientID="other")
    Path("empty.dcm").touch()
    arguments = "two", "empty.dcm", "slice.png", "--json", "--csv", "out", "--table", "all.csv"
    status, records, err = predict(*arguments)
    rows = list(csv.DictReader(Path("all.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["scan"], row["patient"], Path(row["file"]).as_posix()) for row in rows] == [
        ("Scan 1", "Patient 1", "two/a"),
        ("Scan 2", "Patient 2", "two/b"),
        ("", "", "empty.dcm"),
        ("Scan 3", "", "slice.png"),
    ]
    assert (rows[3]["verdict"], float(rows[3]["p_covid"])) == (
        records[3]["verdict"],
        records[3]["p_covid"],
    )
    assert (status, Path(records[3]["saved"][0]).name) == (1, "scan-3.csv")
    assert "is empty" in rows[2]["error"] and "may name patients" in err

    kept = Path("all.csv").read_bytes()
    assert predict("slice.png", "--table", "all.csv")[0] == 2
    assert Path("all.csv").read_bytes() == kept


def test_pictures_joined_by_a_guess_are_said_to_be_and_can_be_parted(predict):
    Path("stack").mkdir()
    for number in range(3):
        phantom_slice(position_mm=-2 * number, size=96).picture().save(f"stack/{number}.png")
    _, joined, err = predict("stack", "--json")
    _, parted, _ = predict("stack", "--json", "--pictures", "separate")
    assert (len(joined), len(parted), "--pictures separate" in err) == (1, 3, True)


@pytest.mark.parametrize("kind", ["csv", "dicom"])
def test_a_report_that_fills_the_disk_is_a_failure_and_leaves_no_part(predict, monkeypatch, kind):
    def write_bytes(path, content):
        path.write_text("part")
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    status, (failure, result), _ = predict("slice.png", "--json", f"--{kind}", "out")
    assert (status, result["saved"], list(Path("out").iterdir())) == (1, [], [])
    assert "No space left" in failure["error"]


def without_a_model(*arguments, **options):
    """The real command, on paths that fail before it needs the model."""
    command = [sys.executable, "-m", "covfuse", "predict", "--json", *arguments]
    return subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_or_a_closed_pipe_ends_without_a_traceback():
    closed, pipe = os.pipe()
    os.close(closed)
    for output, status, words in (("/dev/full", 2, "disk is full"), (pipe, 141, "")):
        with open(output, "w") as file:  # noqa: PTH123
            command = without_a_model("", stdout=file)
        err = command.communicate()[1]
        assert command.returncode == status
        assert words in err and "Error" not in err


def test_an_interrupt_inside_the_progress_bars_lock_still_ends_quietly(predict, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    class Interrupted(type(threading.RLock())):
        acquire = staticmethod(interrupt)

    monkeypatch.setattr(tqdm, "_lock", Interrupted(), raising=False)
    Path("empty.png").touch()
    assert predict("empty.png")[0] == 130


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_stopping_the_command_deletes_what_it_unpacked(tmp_path, name):
    """It is stopped while it waits to print a failure, which it does with the upload open."""
    (temporary := tmp_path / "temporary").mkdir()
    members = {f"{number}.dcm": b"" for number in range(2000)}
    path = write_zip(
        tmp_path / "a.zip", members | {"a": write_dicom(tmp_path / "a", SCANS[2].pixels)}
    )
    number = getattr(signal, name)
    command = without_a_model(
        path,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a runner may ignore it
    )
    assert "is empty" in command.stderr.readline() and any(temporary.iterdir())
    command.send_signal(number)
    assert "Traceback" not in command.communicate()[1]
    assert (command.returncode, list(temporary.iterdir())) == (130, [])


def test_a_report_folder_that_cannot_be_made_stops_the_run_at_once(predict):
    status, lines, err = predict("slice.png", "--pdf", "slice.png/reports")
    assert (status, lines) == (2, [])
    assert "can't be saved" in err


@pytest.mark.parametrize(
    "order", ["predict {path} --model {model}", "--model {model} predict {path}"]
)
def test_a_model_that_cannot_be_loaded_is_an_error_without_a_traceback(
    tmp_path, monkeypatch, capsys, order
):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    path = write_dicom(tmp_path / "a", SCANS[2].pixels)
    words = [word.format(path=path, model=tmp_path) for word in order.split()]
    assert main([*words, "--table", str(tmp_path / "all.csv")]) == 2
    assert not (tmp_path / "all.csv").exists()
    assert capsys.readouterr().err.startswith("covfuse: ")
