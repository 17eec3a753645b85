import zipfile

import numpy as np
import pytest

from covfuse import InputError
from covfuse.review.errors import NotAllowed, NotFound
from covfuse.review.roles.lead import LeadAccess, RedactionRequest
from covfuse.review.storage.records import Region
from tests.review.sessions import case_from, contents, make, picture, read, save, volume

LOWER_RIGHT = Region(left=0.25, top=0.25)


def redact(session, case, how, box=LOWER_RIGHT, **more):
    LeadAccess(session).redact(
        case.number, RedactionRequest(how=how, box=box, revision=case.revision, **more)
    )


def is_on_disk(store, pixels):
    for path in store.folder.rglob("*.zip"):
        with zipfile.ZipFile(path) as members:
            if any(pixels.tobytes() in members.read(name) for name in members.namelist()):
                return True
    return False


@pytest.mark.parametrize("how", ["crop", "blank"])
def test_burned_in_text_is_gone_from_the_disk(store, session, how):
    text = picture(True, 1)[0, :20]
    assert is_on_disk(store, text)
    box = LOWER_RIGHT if how == "crop" else Region(right=0.25, bottom=0.25)
    redact(session, case_from(session, "COVID/Covid (1).png"), how, box)
    assert not is_on_disk(store, text)


def test_a_crop_cuts_pixels_and_maps_alike_and_leaves_the_verdict(session):
    case = case_from(session, "COVID/Covid (1).png")
    old = session.case_file(case.number)
    maps, result = old.maps(0), old.model_result()
    redact(session, case, "crop")
    new = session.case_file(case.number)
    np.testing.assert_array_equal(new.scan(0).pixels, picture(True, 1)[16:, 20:])
    np.testing.assert_array_equal(new.maps(0)["vgg16"], maps["vgg16"][16:, 20:])
    assert new.model_result() == result


def test_blanking_paints_air_on_every_slice_of_a_series(store, tmp_path):
    session = make(store, volume(tmp_path / "in" / "chest.nii").parent)
    redact(session, contents(session).cases[0], "blank", Region(right=0.5))
    last = session.case_file(1).scan(11).pixels
    assert (np.unique(last[:, :24]).tolist(), last[:, 24:].min()) == (
        [-1024],
        pytest.approx(-1000, abs=9),
    )


def test_a_crop_sent_twice_is_done_once(session):
    case = contents(session).cases[0]
    redact(session, case, "crop")
    with pytest.raises(NotAllowed, match="has changed"):
        redact(session, case, "crop")
    assert session.case_file(1).scan(0).pixels.shape == (48, 60)


def test_one_box_can_crop_all_cases_of_a_size(store, scans):
    save(scans / "COVID" / "large.png", picture(True, shape=(96, 96)))
    session = make(store, scans)
    redact(session, case_from(session, "COVID/Covid (1).png"), "crop", all_of_this_size=True)
    assert sorted(case.rows for case in contents(session).cases) == [48, 48, 48, 48, 96]


def test_a_crop_that_leaves_almost_nothing_is_refused(session):
    with pytest.raises(InputError, match="too small"):
        redact(session, contents(session).cases[0], "crop", Region(right=0.1))


def test_pixels_and_maps_say_what_two_crops_have_left_of_the_upload(session):
    for box in (LOWER_RIGHT, Region(right=0.8)):
        redact(session, contents(session).cases[0], "crop", box)
    for images in (session.scan(1, 0), session.maps(1, 0)):
        assert dict(images.kept) == pytest.approx(dict(Region(left=0.25, top=0.25, right=0.85)))


def test_a_case_can_be_removed_with_its_images_until_it_is_read(session):
    read(session, 1, 1, 4)
    with pytest.raises(NotAllowed, match="has been read"):
        LeadAccess(session).remove_case(1)
    LeadAccess(session).remove_case(2)
    assert {path.name for path in session.cases_folder.iterdir()} == {
        case.file for case in contents(session).cases
    }
    assert [case.number for case in contents(session).cases] == [1, 3, 4]


def test_a_replaced_link_is_dead_and_the_new_one_resumes(store, session):
    lead = LeadAccess(session)
    old = lead.overview()["readers"][0]["key"]
    lead.replace_link(1)
    with pytest.raises(NotFound):
        store.unlock(old)
    assert store.unlock(lead.overview()["readers"][0]["key"]) == (session, 1)


def test_a_reader_can_join_later_but_not_under_a_taken_name(store, session):
    lead = LeadAccess(session)
    lead.add_reader("Reader 3")
    with pytest.raises(InputError, match="is taken"):
        lead.add_reader("READER 3")
    assert store.unlock(lead.overview()["readers"][2]["key"]) == (session, 3)


def test_progress_counts_finished_cases_once(session):
    for case, phase in [(1, "before"), (1, "after"), (2, "before")]:
        read(session, 1, case, 4, phase)
    read(session, 1, 1, 5, "after", correction="Wrong key")
    assert [reader["done"] for reader in LeadAccess(session).overview()["readers"]] == [1, 0]


@pytest.mark.parametrize("readers_too", [False, True])
def test_replacing_the_leads_link_kills_both_of_the_leads_links(store, scans, readers_too):
    session = make(store, scans, readers=("Reader 1",), lead_reads=True)
    lead, old = LeadAccess(session), session.lead_key()
    own, colleague = (reader["key"] for reader in lead.overview()["readers"])
    lead.replace_own_links("a" * 32, readers_too=readers_too)
    assert store.unlock(f"{session.id}-{'a' * 32}") == (session, 0)
    for key in [old, own] + [colleague] * readers_too:
        with pytest.raises(NotFound, match="was replaced"):
            store.unlock(key)
    assert readers_too or store.unlock(colleague) == (session, 2)
    with pytest.raises(NotAllowed, match="has been used"):
        lead.replace_own_links(old.split("-")[1], readers_too=False)
