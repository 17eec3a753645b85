from gradio.context import LocalContext

from covfuse.ui.scan import tab
from covfuse.ui.server.launch import serve
from tests.ui import steps
from tests.ui.running import free_port
from tests.ui.scripted import ScriptedModel


def test_on_zero_gpu_scoring_knows_the_visitors_request(open_page, picture, tmp_path, monkeypatch):
    """The `spaces` package looks there for the token that says whose quota to use."""
    monkeypatch.setattr(tab, "on_zero_gpu", lambda: True)
    monkeypatch.setenv("COVFUSE_DATA_DIR", str(tmp_path / "data"))
    model, tokens = ScriptedModel(tmp_path), []

    def note_token(scan):
        request = LocalContext.request.get(None)
        tokens.append(request and request.headers.get("x-ip-token"))
        return 0.9

    model.p_covid = note_token
    with serve(model, port=free_port()) as url:
        page = open_page(url, extra_http_headers={"X-IP-Token": "visitor"})
        for _ in range(10):  # The event that brings the token races the first uploads.
            steps.read_scan(page, picture)
            if tokens[-1]:
                break
        page.close()
    assert tokens[-1] == "visitor"
