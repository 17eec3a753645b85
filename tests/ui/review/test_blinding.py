"""The blinding, against the HTTP API."""

import re
import shutil
from dataclasses import replace

import pytest

from covfuse.review.storage.records import PHASES_OF
from covfuse.ui.review.lead_routes import lead_routes
from covfuse.ui.review.links import Links
from covfuse.ui.review.reader_routes import reader_routes
from covfuse.ui.review.results_routes import results_routes
from covfuse.ui.review.teaching_routes import resident_routes, teacher_routes
from covfuse.ui.server.guesses import MAX_WRONG
from tests.review.sessions import HIGH, LOW, ScriptedModel, picture, save, volume
from tests.ui.review.client import RATINGS, Link, make_session

AREAS = {
    "reader": (reader_routes, resident_routes),
    "lead": (lead_routes,),
    "results": (results_routes, teacher_routes),
}


def routes_of(store, *areas):
    """Every route, so that a new one is checked without anyone remembering to."""
    return [
        (method, area + route.path.format(number=1, index=0, name="reads.csv"))
        for area in areas
        for routes in AREAS[area]
        for route in routes(Links(store)).routes
        for method in route.methods
    ]


def all_that_a_blinded_reader_gets(reader, store):
    answers = [reader.send(method, path) for method, path in routes_of(store, *AREAS)]
    answers += [
        reader.lock(1, 4, "after"),
        reader.lock(1, 4, "after", map_usefulness={}),
        reader.lock(1, 4, map_usefulness=RATINGS),
        reader.lock(1, 4, score=None),
        reader.lock(1, 4, "teaching", score=None),
        reader.send("POST", "reader/cases/1/replays", json={"corads": 0}),
        reader.send("POST", "reader/cases/1/status", json={"skipped": True, "flag": "Motion"}),
        reader.send("GET", "reader/cases/1/model"),
        reader.send("GET", "reader/cases/1/maps/99"),
    ]
    return [(answer.status_code, dict(answer.headers), answer.content) for answer in answers]


class RefusingModel(ScriptedModel):
    def predict_slices(self, scans, chest_turns=None):
        return super().predict_slices(replace(scan, pixels=scan.pixels * 0) for scan in scans)


@pytest.mark.parametrize(
    ("kind", "mode"), [("slice", "blinded"), ("series", "blinded"), ("slice", "teaching")]
)
def test_before_the_lock_no_byte_depends_on_the_model_the_truth_or_a_colleague(
    connect, store, tmp_path, kind, mode
):
    image = (
        save(tmp_path / "a.png", picture(True)) if kind == "slice" else volume(tmp_path / "a.nii")
    )
    seen = []
    for name, model, corads in [
        ("COVID", ScriptedModel(), 5),
        ("non-COVID", ScriptedModel(contrary=True), 1),
        ("negative", RefusingModel(), None),
    ]:
        (tmp_path / name).mkdir()
        shutil.copy(image, tmp_path / name / f"{name}{image.suffix}")
        truth = f"file,truth,diagnosis\n{name},{name},{name}\n"
        lead = make_session(connect(model), tmp_path / name, truth=truth, mode=mode)
        assert lead.get("lead/session")["with_truth"] == 1
        reader, colleague = lead.readers()
        for phase in PHASES_OF[mode] if corads else ():
            colleague.lock(1, corads, phase, note=name).raise_for_status()
        seen.append(all_that_a_blinded_reader_gets(reader, store))
    assert seen[0] == seen[1] == seen[2]
    assert sum(status == 200 for status, _, _ in seen[0]) == 4 + (mode == "teaching")


def test_the_lock_opens_the_model_for_that_reader_and_case_alone(lead):
    reader, colleague = lead.readers()
    reader.lock(1, 4).raise_for_status()
    assert reader.get("reader/cases/1/model")["p_covid"] in (HIGH, LOW)
    assert reader.send("GET", "reader/cases/1/maps/0").status_code == 200
    for link, case in [(reader, 2), (colleague, 1)]:
        for path in ("model", "maps/0"):
            assert link.send("GET", f"reader/cases/{case}/{path}").status_code == 409


def test_even_after_the_lock_a_reader_gets_no_name_truth_or_other_answer(lead, store):
    reader, colleague = lead.readers()
    colleague.lock(1, 2, note="A colleague's note")
    reader.lock(1, 4)
    reader.lock(1, 4, "after")
    text = b" ".join(reader.send(method, path).content for method, path in routes_of(store, *AREAS))
    assert b"p_covid" in text
    assert not re.search(rb"Covid \(|\.png|truth|colleague|Reader 2|seed", text)


def test_an_unassisted_reader_never_gets_the_model(http, scans):
    reader, _ = make_session(http, scans, mode="unassisted").readers()
    reader.lock(1, 4).raise_for_status()
    for path in ("model", "maps/0"):
        assert reader.send("GET", f"reader/cases/1/{path}").status_code == 409


def test_an_assisted_reader_gets_the_model_from_the_start(http, scans):
    reader, _ = make_session(http, scans, mode="assisted").readers()
    assert reader.get("reader/cases/1/model")["has_maps"]


def test_without_the_right_link_every_route_answers_alike_and_changes_nothing(http, lead, store):
    reader, _ = lead.readers()
    database = next(store.folder.glob("*/session.sqlite"))
    before = database.read_bytes()
    attempts = [(lead, ["reader"]), (reader, ["lead", "results"])]
    attempts += [(Link(http, key), AREAS) for key in ("", lead.key[:-1], "0" * 12 + lead.key[12:])]
    answers = [
        link.send(method, path)
        for link, areas in attempts
        for method, path in routes_of(store, *areas)
    ]
    assert len({(answer.status_code, answer.text) for answer in answers}) == 1
    assert answers[0].status_code == 404
    assert http.get("sessions").status_code == 405
    assert database.read_bytes() == before


def test_a_lead_who_reads_is_blinded_until_ending_and_then_reads_no_more(http, scans, store):
    lead = make_session(http, scans, lead_reads=True, readers=["Reader 1"])
    own, colleague = lead.readers()
    colleague.post("reader/cases/1/status", {"flag": "Surely COVID"})
    assert {lead.send(*route).status_code for route in routes_of(store, "results")} == {409}
    cases = lead.get("lead/session")["cases"]
    assert not re.search("covid|truth|verdict", str(cases), re.IGNORECASE)
    assert "Surely" not in lead.send("GET", "lead/session").text
    own.lock(1, 4).raise_for_status()
    lead.post("lead/own-reading/end")
    assert lead.get("results/summary")["flagged"][0]["flags"] == ["Reader 1: Surely COVID"]
    assert own.lock(2, 4).status_code == 409
    assert own.send("GET", "reader/cases/2/model").status_code == 409
    assert colleague.lock(2, 4).status_code == 200


def test_a_consensus_read_starts_without_the_model_or_the_truth(http, scans):
    lead = make_session(http, scans, mode="unassisted")
    for reader, corads in zip(lead.readers(), (1, 5), strict=True):
        reader.lock(1, corads)
    (line,) = lead.get("results/summary")["disagreements"]
    assert line == {
        "number": 1,
        "consensus": None,
        "phase": "before",
        "corads": [["Reader 1", 1], ["Reader 2", 5]],
        "against": ["readers"],
    }
    assert not re.search("(?i)covid|truth", lead.send("GET", "results/cases/1").text)
    assert lead.send("GET", "results/cases/1/maps/0").status_code == 409
    revealed = lead.post("results/cases/1/reveal")
    assert revealed["truth"] == (revealed["model"]["verdict"] == "COVID")
    assert lead.send("GET", "results/cases/1/maps/0").status_code == 200


def test_guessing_at_links_bars_the_address_but_stops_nobody_mid_read(http, lead):
    reader, newcomer = lead.readers()
    reader.get("reader/worklist")
    paths = ["reader/worklist", "lead/session", "results/summary", "sessions/progress"]
    keys = [f"{lead.key[:12]}-{n}" for n in range(MAX_WRONG + 1)]
    guesses = [Link(http, key).send("GET", paths[n % 4]) for n, key in enumerate(keys)]
    assert [answer.status_code for answer in guesses] == [404] * MAX_WRONG + [429]
    assert newcomer.send("GET", "reader/worklist").status_code == 429
    assert reader.lock(1, 4).status_code == 200


def test_guessing_at_the_owner_key_bars_the_right_one_too(http, monkeypatch):
    monkeypatch.setenv("COVFUSE_OWNER_KEY", "open-sesame")
    keys = [*map(str, range(MAX_WRONG)), "open-sesame"]
    answers = [http.post("sessions", headers={"X-Owner-Key": key}) for key in keys]
    assert [answer.status_code for answer in answers] == [403] * MAX_WRONG + [429]


@pytest.mark.parametrize("cause", ["import", "replacement"])
def test_dead_links_bar_nobody_from_the_new_ones(http, scans, cause):
    lead = make_session(http, scans, readers=[f"Reader {n}" for n in range(MAX_WRONG + 2)])
    dead = lead.readers()
    if cause == "import":
        archive = lead.send("GET", "lead/archive").content
        lead.send("DELETE", "lead/session").raise_for_status()
        lead = Link(http, http.post("imports", files={"files": ("a", archive)}).json()["key"])
    else:
        for number in range(1, len(dead) + 1):
            lead.post(f"lead/readers/{number}/link")
    assert not any(reader.send("GET", "reader/worklist").is_success for reader in dead)
    assert {reader.send("GET", "reader/worklist").status_code for reader in lead.readers()} == {200}
