import pytest
from fastapi import Request

from covfuse.ui.server.visitor import visitor_of


def request(forwarded, client="127.0.0.1"):
    headers = [(b"x-forwarded-for", forwarded.encode())]
    return Request({"type": "http", "headers": headers, "client": (client, 1)})


@pytest.mark.parametrize(
    ("forwarded", "visitor"),
    [
        ("11.0.0.1", "11.0.0.1"),
        ("11.0.0.1, 10.0.0.7", "11.0.0.1"),
        ("12.0.0.2, made up, 11.0.0.1, 10.0.0.7", "11.0.0.1"),
        ("2a00:1:2:3:4::5", "2a00:1:2:3::/64"),
        ("", "127.0.0.1"),
    ],
)
def test_a_spaces_visitor_cannot_choose_who_they_are(monkeypatch, forwarded, visitor):
    monkeypatch.setenv("SPACE_ID", "someone/covfuse")
    assert visitor_of(request(forwarded)) == visitor


@pytest.mark.parametrize("client", ["10.0.0.7", "::ffff:10.0.0.7"])
def test_elsewhere_only_the_connection_counts(client):
    assert visitor_of(request("11.0.0.1", client)) == "10.0.0.7"
