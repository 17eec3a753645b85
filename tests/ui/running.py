"""The app in a process of its own, started as a user starts it."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

APP = Path(__file__).parents[2] / "app.py"
PATIENCE_S = 300


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting until {what}."
        time.sleep(0.05)


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


class Server:
    def __init__(self, folder, arguments=(), env=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.log = folder / "server.log"
        self.temp = folder / "temp"
        self.temp.mkdir()
        self._command = [sys.executable, str(APP), *map(str, arguments)]
        self._env = os.environ | {
            "GRADIO_SERVER_PORT": str(self.port),
            "TMPDIR": str(self.temp),
            "XDG_DATA_HOME": str(folder / "data"),
            "COVFUSE_DATA_DIR": str(folder / "data"),
            **{name: str(value) for name, value in (env or {}).items()},
        }

    def start(self):
        with self.log.open("a") as log:
            logged = log.tell()
            self.process = subprocess.Popen(self._command, env=self._env, stdout=log, stderr=log)

        def is_up():
            assert self.process.poll() is None, self.log.read_text()
            return b"covfuse is running" in self.log.read_bytes()[logged:]

        wait_until(is_up, "the server is up")
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE_S)

    def kill(self):
        self.process.kill()
        self.process.wait()
