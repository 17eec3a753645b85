"""The app in a process of its own, and a light client for it."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import psutil


@contextmanager
def running_app(temp: Path) -> Iterator[tuple[str, psutil.Process]]:
    temp.mkdir()
    env = os.environ | {"TMPDIR": str(temp), "COVFUSE_DATA_DIR": str(temp / "data")}
    command = [sys.executable, "-m", "covfuse"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http\S+", process.stdout.readline() if process.stdout else "")
            if not url:
                sys.exit("The app did not start.")
            yield url[0], psutil.Process(process.pid)
        finally:
            process.terminate()


class ApiClient:
    """gradio_client spends more CPU on a call than the model does, on the server's own cores."""

    def __init__(self, url: str) -> None:
        self._http = httpx.Client(base_url=f"{url.rstrip('/')}/gradio_api", timeout=None)

    def predict(self, path: Path) -> dict[str, Any]:
        [uploaded] = self._post("/upload", files={"files": (path.name, path.read_bytes())})
        file = {"path": uploaded, "meta": {"_type": "gradio.FileData"}}
        event = self._post("/call/predict", json={"data": [file]})["event_id"]
        events = self._http.get(f"/call/predict/{event}").text
        if "event: complete" not in events:
            sys.exit(f"{path.name} failed: {events}")
        return json.loads(events.rpartition("\ndata: ")[2])[0]

    def _post(self, route: str, **content: Any) -> Any:
        return self._http.post(route, **content).raise_for_status().json()
