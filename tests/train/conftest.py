"""A stand-in for Kaggle on loopback, with the real kagglehub client pointed at it."""

import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        kind, body = "application/json", b'{"currentVersionNumber": 2}'
        if self.path.endswith("DownloadDataset"):
            self.server.downloads.append(asked["datasetSlug"])
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w") as archive:
                for name, content in self.server.files.items():
                    archive.writestr(name, content)
            kind, body = "application/zip", packed.getvalue()
        self.send_response(self.server.status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def kaggle(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), StandIn)
    server.status, server.downloads = 200, []
    server.files = {"COVID/Covid (1).png": b"", "non-COVID/Non-Covid (1).png": b""}
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr("kagglesdk.kaggle_http_client.get_endpoint", lambda _: address)
    monkeypatch.setattr("kagglehub.clients.get_kaggle_credentials", lambda: None)
    monkeypatch.setenv("KAGGLEHUB_CACHE", str(tmp_path / "kaggle"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()
