import io
import zipfile

import numpy as np
import pytest

from covfuse import InputError
from covfuse.review.exports.labels import settled_labels, training_set
from covfuse.review.roles.results import ConsensusAnswer, ResultsAccess, note_export
from covfuse.review.storage.records import Event
from covfuse.scans.read import read_slice
from tests.review.sessions import case_from, contents, make, picture, read, unwritable, volume
from train.data.datasets import read_dataset


def labels(session):
    return [(label.is_covid, label.model_seen) for label in settled_labels(contents(session))]


@pytest.mark.parametrize(
    ("grades", "expected"),
    [
        ([(4, 5), (5, 5)], [(True, False)]),
        ([(1, 2), (3, 3)], [(False, False)]),
        ([(2, 4), (5, 5)], [(True, True)]),
        ([(5, 1), (5, 2)], [(False, True)]),
        ([(5, 2), (5, 5)], []),
        ([(0, 0), (1, 1)], []),
        ([(0, 0), (0, 0)], []),
    ],
)
def test_agreeing_readers_give_a_label_that_says_whether_it_took_the_model(
    session, grades, expected
):
    for reader, (before, after) in enumerate(grades, 1):
        read(session, reader, 1, before)
        read(session, reader, 1, after, "after")
    assert labels(session) == expected


def test_the_latest_consensus_read_overrides_the_readers(session):
    for reader in (1, 2):
        read(session, reader, 1, 5)
    access = ResultsAccess(session)
    for corads in (4, 2, 2):
        access.give_consensus(1, ConsensusAnswer(corads=corads))
    assert labels(session) == [(False, True)]
    assert len(contents(session).consensus) == 2
    access.give_consensus(1, ConsensusAnswer(corads=0))
    assert labels(session) == []


def test_an_unassisted_consensus_is_blinded_until_the_model_was_shown_or_exported(store, scans):
    session = make(store, scans, mode="unassisted")
    access = ResultsAccess(session)
    for case, grades in {1: (1, 5), 2: (1, 5), 3: (5, 5), 4: (1, 5)}.items():
        for reader, corads in enumerate(grades, 1):
            read(session, reader, case, corads)
    access.reveal(2)
    for case in (1, 2, 3):
        access.give_consensus(case, ConsensusAnswer(corads=4))
    note_export(session, "reads.csv")
    access.give_consensus(4, ConsensusAnswer(corads=4))
    assert [given.model_seen for given in contents(session).consensus] == [
        False,
        True,
        True,
        True,
    ]


def test_the_cut_off_decides_the_label(store, scans):
    session = make(store, scans, readers=("Reader 1",))
    read(session, 1, 1, 3)
    ResultsAccess(session).set_positive_from(3)
    assert labels(session) == [(True, False)]


def test_a_series_gives_no_slice_labels(store, tmp_path):
    session = make(store, volume(tmp_path / "in" / "chest.nii").parent)
    ResultsAccess(session).give_consensus(1, ConsensusAnswer(corads=5))
    with pytest.raises(InputError, match="A series gets none"):
        training_set(session, contents(session))


def test_training_reads_the_manifest_with_the_readers_labels_and_no_real_ids(
    store, scans, tmp_path
):
    table = tmp_path / "truth.csv"
    table.write_text("file,patient,truth\nCovid (1).png,MRN-77,1\nNon-Covid (2).png,MRN-78,0\n")
    session = make(store, scans, table, mode="assisted", readers=("Reader 1",))
    read(session, 1, case_from(session, "COVID/Covid (1).png").number, 1, "after")
    read(session, 1, case_from(session, "Non-Covid (2).png").number, 5, "after")
    zipfile.ZipFile(io.BytesIO(training_set(session, contents(session)))).extractall(
        tmp_path / "out"
    )
    samples = read_dataset(tmp_path / "out")
    assert [(s.path.name, s.is_covid, s.patient, s.extras["model_seen"]) for s in samples] == [
        ("1.png", False, "p1", "yes"),
        ("4.png", True, "p2", "yes"),
    ]
    np.testing.assert_array_equal(read_slice(samples[0].path).pixels, picture(True, 1))


def test_one_reader_who_did_all_the_reading_gives_labels(store, scans):
    session = make(store, scans, readers=("Reader 1",), lead_reads=True, mode="unassisted")
    read(session, 2, 1, 5)
    assert labels(session) == [(True, False)]


def test_no_words_in_the_audit_trail_unblind_a_consensus(store, scans):
    session = make(store, scans, mode="unassisted")
    session.note(Event(who="Lead", action="exported the model's results"))
    ResultsAccess(session).give_consensus(1, ConsensusAnswer(corads=4))
    assert labels(session) == [(True, False)]


def test_an_export_from_a_disk_that_takes_no_more_still_unblinds(store, scans, monkeypatch):
    session = make(store, scans, mode="unassisted")
    with unwritable(monkeypatch):
        note_export(session, "reads.csv")
    ResultsAccess(session).give_consensus(1, ConsensusAnswer(corads=4))
    assert labels(session) == [(True, True)]
    assert [event.detail for event in contents(session).events].count("reads.csv") == 1


def test_one_read_is_no_agreement_once_a_second_reader_has_begun(session):
    read(session, 1, 1, 5)
    read(session, 2, 2, 5)
    assert labels(session) == []
