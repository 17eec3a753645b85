import tempfile
import zipfile
from concurrent.futures import CancelledError

import numpy as np
import pytest

from covfuse import InputError
from covfuse.review.roles.reader import ReaderAccess
from covfuse.review.setup.create import Plan, create_session
from covfuse.scans.read import read_slice
from covfuse.scans.upload import read_upload
from tests.review.sessions import (
    HIGH,
    LOW,
    ScriptedModel,
    case_from,
    class_folders,
    contents,
    make,
    picture,
    save,
    stack,
    volume,
)


def test_each_picture_becomes_a_case_with_its_pixels_and_the_models_result(session, scans):
    case = case_from(session, "COVID/Covid (2).png")
    assert (case.verdict, case.p_covid, case.truth, case.slices) == ("COVID", HIGH, True, 1)
    assert case_from(session, "Non-Covid (1).png").p_covid == LOW
    stored = session.case_file(case.number).scan(0)
    np.testing.assert_array_equal(stored.pixels, picture(True, 2))
    assert contents(session).settings.model_version == "scripted-1"


def test_case_numbers_do_not_follow_the_class_folders(store, tmp_path):
    scans = class_folders(tmp_path / "many", each=20)
    first, second = ([case.truth for case in contents(make(store, scans)).cases] for _ in range(2))
    assert first not in (sorted(first), sorted(first, reverse=True), second)


def test_case_files_hold_no_name_and_are_not_named_after_anything(session):
    for path in session.cases_folder.iterdir():
        with zipfile.ZipFile(path) as members:
            text = b"".join(members.read(name) for name in members.namelist())
        assert b"Covid (" not in text
        assert "covid" not in path.name.lower()


def test_a_session_needs_nothing_of_the_upload_afterwards(session, scans):
    for path in scans.rglob("*.png"):
        path.unlink()
    assert ReaderAccess(session, 1).scan(1, 0).content.pixels.shape == (64, 80)


def test_a_volume_is_one_whole_series_in_hounsfield_units(store, tmp_path):
    session = make(store, volume(tmp_path / "in" / "chest.nii.gz").parent)
    (case,) = contents(session).cases
    assert (case.slices, case.is_whole_series, case.source) == (12, True, "chest.nii.gz")
    third = session.case_file(1).scan(2)
    assert (third.is_hounsfield, third.spacing_mm, third.position_mm) == (True, (2, 2), -40)


def test_part_of_a_chest_is_not_a_whole_series(store, tmp_path):
    session = make(store, volume(tmp_path / "in" / "part.nii", step_mm=2).parent)
    assert not contents(session).cases[0].is_whole_series


def test_a_stack_of_pictures_is_split_on_request_or_when_the_truth_names_each(store, tmp_path):
    scans = stack(tmp_path / "in" / "scan").parent
    table = tmp_path / "truth.csv"
    table.write_text("file,truth\n1.png,COVID\n2.png,non-COVID\n")
    assert [case.slices for case in contents(make(store, scans)).cases] == [4]
    assert len(contents(make(store, scans, split_series=True)).cases) == 4
    by_truth = make(store, scans, table)
    assert [case_from(by_truth, f"{n}.png").truth for n in (1, 2, 3)] == [True, False, None]


def test_a_broken_file_is_listed_and_the_rest_are_kept(store, scans):
    (scans / "COVID" / "cut.png").write_bytes((scans / "COVID" / "Covid (1).png").read_bytes()[:99])
    made = contents(make(store, scans))
    assert len(made.cases) == 4
    assert [note.split()[0] for note in made.settings.upload_notes] == ["COVID/cut.png"]


def test_cases_in_a_zip_take_their_truth_from_its_folders(store, scans, tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in" / "set.zip", "w") as archive:
        for path in scans.rglob("*.png"):
            archive.write(path, path.relative_to(scans))
    cases = contents(make(store, tmp_path / "in")).cases
    assert {(case.truth, case.verdict) for case in cases} == {(True, "COVID"), (False, "non-COVID")}


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"readers": ()}, "at least one reader"),
        ({"readers": ("Reader 1", "reader 1 ")}, "is taken"),
        ({"readers": ("lead",)}, "is taken"),
    ],
)
def test_a_bad_plan_is_refused(store, scans, plan, message):
    with pytest.raises(InputError, match=message):
        make(store, scans, **plan)


def test_a_folder_without_scans_is_refused(store, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "empty.png").touch()
    with pytest.raises(InputError, match=r"No axial CT slice was found\. empty\.png"):
        make(store, tmp_path / "in")


def test_cancelling_leaves_nothing_behind(store, scans):
    def cancel(done, total):
        assert total == 4
        if done == 3:
            raise CancelledError

    plan = Plan(name="Trial", lead_reads=True)
    with pytest.raises(CancelledError):
        create_session(store, ScriptedModel(), plan, scans, on_slice=cancel)
    assert list(store.folder.iterdir()) == []


def test_the_stored_result_is_the_real_models(store, model, tmp_path):
    from covfuse.reports.overlay import quantise
    from covfuse.scans.phantom import phantom_slice

    path = save(tmp_path / "in" / "a.png", np.asarray(phantom_slice(diseased=True).picture()))
    stored, live = (
        make(store, path.parent, model=model).case_file(1),
        model.predict(read_slice(path)),
    )
    assert (stored.model_result().verdict, stored.model_result().p_covid) == (
        live.verdict,
        live.p_covid,
    )
    np.testing.assert_array_equal(stored.maps(0)["resnet50"], quantise(live.maps["resnet50"]))


def test_real_series_match_the_truth_by_their_folders(store, real_data, tmp_path):
    table = tmp_path / "truth.csv"
    table.write_text("Patient;PCR\nnormal002;negative\n")
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "normal002").symlink_to(real_data / "covid_ct_md" / "normal002")
    (case,) = contents(make(store, tmp_path / "in", table)).cases
    assert (case.truth, case.is_whole_series, case.is_oriented) == (False, True, True)


def test_the_lead_is_told_of_pictures_joined_by_a_guess_and_can_decide_instead(store, tmp_path):
    scans = stack(tmp_path / "in" / "scan").parent

    def made(pictures):
        stored = contents(make(store, scans, pictures=pictures))
        return len(stored.cases), [note.split(": ")[1] for note in stored.settings.grouping_notes]

    assert made("auto") == (1, ["4 pictures look like one scan, so they are one case."])
    assert (made("series"), made("separate")) == ((1, []), (4, []))


def test_no_session_is_made_without_a_case_that_the_disk_had_no_room_for(
    store, scans, tmp_path, monkeypatch
):
    volume(scans / "COVID" / "chest.nii.gz")
    (tmp_path / "no folder").touch()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no folder"))
    with pytest.raises(InputError, match="The disk for temporary files"):
        make(store, scans)
    assert list(store.folder.iterdir()) == []


def test_scans_of_one_name_from_the_worklist_are_told_apart_and_count_as_seen(store, tmp_path):
    paths = [save(tmp_path / name / "1.png", picture(True, seed)) for seed, name in enumerate("ab")]
    paths.append(save(tmp_path / "2.png", picture(False)))
    table = tmp_path / "truth.csv"
    table.write_text("file,truth\n1.png,COVID\n2.png,non-COVID\n")
    stored = contents(make(store, [read_upload(path).series[0] for path in paths], table))
    truths = {case.source: case.truth for case in stored.cases}
    assert truths == {"scan 1/1.png": None, "scan 2/1.png": None, "2.png": False}
    assert "fits both" in stored.settings.truth_notes[0]
    assert [seen.case for seen in stored.unblindings] == [None]
