import json
import subprocess
import sys

import pytest

from covfuse.review.exports.catalogue import EXPORTS
from covfuse.review.storage.store import Store
from tests.review.sessions import class_folders, contents, make, read


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data" / "review")


@pytest.fixture
def session(store, tmp_path):
    return make(store, class_folders(tmp_path / "scans"))


@pytest.fixture
def run(store, monkeypatch, capsys):
    from covfuse.cli.main import main

    monkeypatch.setenv("COVFUSE_DATA_DIR", str(store.folder.parent))

    def run(*arguments):
        status = main(["review", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return run


def test_stats_reads_a_sessions_own_csv(run, session, tmp_path):
    for case in contents(session).cases:
        for reader in (1, 2):
            read(session, reader, case.number, 3 if case.truth else 1)
            read(session, reader, case.number, 3 + reader if case.truth else 1, "after")
    path = tmp_path / "reads.csv"
    path.write_bytes(EXPORTS["reads.csv"].write(session, contents(session)))
    status, output = run("stats", path, "--json")
    results = json.loads(output)
    # After: the readers agree on half the cases, and by chance on 1/4 + 1/16 + 1/16 of them.
    assert (status, results["before"]["fleiss_kappa"]) == (0, 1)
    assert results["after"]["fleiss_kappa"] == pytest.approx((0.5 - 0.375) / (1 - 0.375))
    assert json.loads(run("stats", path, "--json", "--positive-from", 3)[1]) != results
    assert "Fleiss" in run("stats", path)[1]


def test_stats_names_what_a_table_lacks(run, tmp_path):
    (tmp_path / "reads.csv").write_text("reader,case\nA,1\n")
    status, output = run("stats", tmp_path / "reads.csv")
    assert status != 0
    assert "corads" in output


def test_a_session_is_listed_exported_deleted_and_imported(run, store, session, tmp_path):
    read(session, 1, 1, 4)
    reads, archive = contents(session).reads, tmp_path / "trial.covfuse"
    assert f"#review/lead/{session.lead_key()}" in run("list")[1]
    assert run("export", session.id, archive)[0] == 0
    assert "exists already" in run("export", session.id, archive)[1]
    assert "--yes" in run("delete", session.id)[1]
    assert store.ids() == [session.id]
    run("delete", session.id, "--yes")
    assert "no sessions" in run("list")[1]
    copy, link = store.unlock(run("import", archive)[1].split("#review/lead/")[1].strip())
    assert (contents(copy).reads, link) == (reads, 0)


def test_the_commands_need_no_torch():
    modules = "covfuse.cli.review, covfuse.review.storage.archive, covfuse.review.stats.analysis"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
