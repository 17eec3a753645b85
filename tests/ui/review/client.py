"""Drives review sessions over HTTP, as the pages do."""

import json
import time

RATINGS = {"vgg16": 4, "resnet50": 2}


class Link:
    """`http` is an httpx client whose base URL ends in covfuse/review/."""

    def __init__(self, http, key):
        self.http, self.key = http, key

    def send(self, method, path, **options):
        return self.http.request(method, path, headers={"X-Review-Key": self.key}, **options)

    def get(self, path):
        return self.send("GET", path).raise_for_status().json()

    def post(self, path, body=None):
        return self.send("POST", path, json=body).raise_for_status().json()

    def lock(self, case, corads, phase="before", **more):
        answer = {"corads": corads, "score": 20 * corads} | more
        if phase == "after":
            answer = {"map_usefulness": RATINGS} | answer
        body = {"phase": phase, "answer": answer, "seconds": 2.5}
        return self.send("POST", f"reader/cases/{case}/reads", json=body)

    def readers(self):
        return [Link(self.http, reader["key"]) for reader in self.get("lead/session")["readers"]]


def begin(http, scans, truth=None, owner_key="", **plan):
    """Upload a folder one file at a time, start the scoring and return the ticket."""
    begun = http.post("sessions", headers={"X-Owner-Key": owner_key}).raise_for_status()
    ticket = Link(http, begun.json()["ticket"])
    for path in sorted(path for path in scans.rglob("*") if path.is_file()):
        files = {"files": (path.relative_to(scans).as_posix(), path.read_bytes())}
        ticket.send("POST", "sessions/scans", files=files).raise_for_status()
    plan = {"name": "Trial", "readers": ["Reader 1", "Reader 2"]} | plan
    form = {"plan": (None, json.dumps(plan))} | ({"files": ("truth.csv", truth)} if truth else {})
    ticket.send("POST", "sessions/plan", files=form).raise_for_status()
    return ticket


def prepare(http, scans, **options):
    """Returns the last word on its progress."""
    ticket = begin(http, scans, **options)
    deadline = time.monotonic() + 300
    while not {"key", "error"} & (state := ticket.get("sessions/progress")).keys():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return state


def make_session(http, scans, **options):
    """Returns the lead's link."""
    state = prepare(http, scans, **options)
    assert "error" not in state
    return Link(http, state["key"])
