import json
import zipfile

import pytest

from covfuse import InputError
from covfuse.review.roles.lead import LeadAccess
from covfuse.review.roles.reader import ReaderAccess, StatusChange
from covfuse.review.roles.results import ConsensusAnswer, ResultsAccess
from covfuse.review.storage.archive import archive_chunks, import_archive
from covfuse.review.storage.records import Mark
from covfuse.review.storage.store import Store
from tests.review.sessions import contents, read


@pytest.fixture
def archive(session, tmp_path):
    read(session, 1, 1, 4, note="Grüße, 肺\nsecond line", mark=Mark(slice=0, x=0.1, y=1))
    read(session, 1, 1, 5, "after")
    read(session, 1, 1, 3, "after", correction="Wrong key")
    ReaderAccess(session, 2).set_status(3, StatusChange(skipped=True, flag="Motion"))
    ResultsAccess(session).give_consensus(1, ConsensusAnswer(corads=4))
    path = tmp_path / "trial.covfuse"
    path.write_bytes(b"".join(archive_chunks(session)))
    return path


@pytest.fixture
def elsewhere(tmp_path):
    return Store(tmp_path / "elsewhere")


def rewrite(path, change):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    records = json.loads(members["session.json"])
    change(records, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in (members | {"session.json": json.dumps(records)}).items():
            new.writestr(name, content)


def test_an_archive_brings_the_whole_session_elsewhere(session, archive, elsewhere):
    copy = import_archive(elsewhere, archive)
    before, after = contents(session), contents(copy)
    assert after.events.pop().action == "imported the session"
    assert after == before
    for case in before.cases:
        original = (session.cases_folder / case.file).read_bytes()
        assert (copy.cases_folder / case.file).read_bytes() == original
    assert ReaderAccess(copy, 2).worklist() == ReaderAccess(session, 2).worklist()


def test_an_archive_holds_no_key_and_its_copy_gets_new_ones(store, session, archive):
    def secrets_of(session):
        keys = [reader["key"] for reader in LeadAccess(session).overview()["readers"]]
        return {key.split("-")[1] for key in (session.lead_key(), *keys)}

    text = zipfile.ZipFile(archive).read("session.json").decode()
    assert not any(secret in text for secret in secrets_of(session))
    assert secrets_of(import_archive(store, archive)).isdisjoint(secrets_of(session))


def first_image(records):
    return f"cases/{records['cases'][0]['file']}"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r, m: r.update(format_version=99, novelty=1), "newer covfuse"),
        (lambda r, m: m.pop(first_image(r)), "not a whole session"),
        (lambda r, m: m.update({first_image(r): b"text"}), "not a whole session"),
        (lambda r, m: m.update({first_image(r): bytes(9_000_000)}), "unpacks to far more"),
        (lambda r, m: r["cases"][0].update(file="../../out.zip"), r"cases\.0\.file"),
        (lambda r, m: r["cases"][0].update(rows=65), "not as described"),
        (lambda r, m: r["cases"][0].update(slices=2), "not a whole session"),
        (lambda r, m: r["reads"][0].update(case=99), "not a whole session"),
        (lambda r, m: r["reads"].append(r["reads"][0]), "not a whole session"),
        (lambda r, m: r.update(readers=[]), "no cases or readers"),
    ],
)
def test_an_unsound_archive_is_refused_and_leaves_nothing(archive, elsewhere, change, message):
    rewrite(archive, change)
    with pytest.raises(InputError, match=message):
        import_archive(elsewhere, archive)
    assert list(elsewhere.folder.iterdir()) == []


def test_a_damaged_archive_is_refused_or_comes_whole(session, archive, elsewhere):
    whole = archive.read_bytes()
    for at in (*range(0, len(whole) - 500, 1499), *range(len(whole) - 500, len(whole), 7)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            archive.write_bytes(damaged)
            try:
                copy = import_archive(elsewhere, archive)
            except InputError:
                continue
            assert contents(copy).reads == contents(session).reads
            elsewhere.delete(copy)
    assert list(elsewhere.folder.iterdir()) == []
