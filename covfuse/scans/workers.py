"""Runs parsers in other processes: native decoders hold the GIL, and a bad file can crash them.

multiprocessing won't do. Forking copies torch and its threads, and spawning runs the user's
script again.
"""

import atexit
import faulthandler
import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from covfuse.scans.entry import Unreadable

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKERS_PER_JOB = min(max((os.cpu_count() or 1) // 4, 2), 4)
MAX_WORKERS = WORKERS_PER_JOB + 2
"""More than one job takes, so that a long series leaves room for someone's single slice."""
LONG_WORKERS = 2
"""Besides those, for unpacking large files, which would otherwise take them all."""
MEMORY_BYTES = 2 * 1024**3
"""Of address space, a quarter of which the libraries take."""
TIMEOUT_S = 60

_READER = "covfuse.scans.upload"
_SLOW_PARSERS = (
    "covfuse.scans.formats.dicom.header",
    "covfuse.scans.formats.dicom.pixels",
    "covfuse.scans.formats.volumes.nifti",
)
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"
_KILLED = -getattr(signal, "SIGKILL", signal.SIGTERM)
_READY = b"covfuse is ready\n"
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


class _Worker(subprocess.Popen[bytes]):
    """It ends by itself when this process does, because its input closes."""

    def __init__(self, imports: Iterable[str] = ()) -> None:
        search_path = [*sys.path, str(Path(__file__).parents[2])]
        super().__init__(
            [sys.executable, "-c", _START, " ".join([_READER, *imports]), *map(str, search_path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # parsers' warnings quote headers
            env=os.environ | _ONE_THREAD,
        )
        self.is_ready = False

    def ask(self, task: tuple[Any, ...]) -> Any:
        assert self.stdin and self.stdout
        # Or a broken installation would look like damaged files.
        self.is_ready = self.is_ready or any(line.endswith(_READY) for line in self.stdout)
        if not self.is_ready and not self.was_killed():
            modules = ", ".join([_READER, *_SLOW_PARSERS])
            raise RuntimeError(
                "The process that decodes scans could not start. "
                f'To see why, run: {sys.executable} -c "import {modules}"'
            )
        pickle.dump(task, self.stdin, pickle.HIGHEST_PROTOCOL)
        self.stdin.flush()
        return pickle.load(self.stdout)

    def was_killed(self) -> bool:
        """From outside, as when the system runs out of memory."""
        with suppress(subprocess.TimeoutExpired):
            self.wait(1)
        return self.returncode == _KILLED

    def stop(self) -> None:
        self.kill()
        with suppress(OSError), self:
            pass


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.idle: list[_Worker] = []
        self.places = threading.Semaphore(MAX_WORKERS)
        self.long_places = threading.Semaphore(LONG_WORKERS)

    def take(self) -> _Worker:
        with suppress(IndexError):
            while (worker := self.idle.pop()).poll() is not None:
                worker.stop()
            return worker
        return _Worker()

    def stop(self) -> None:
        while self.idle:
            self.idle.pop().stop()


_pool = _Pool()
atexit.register(_pool.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)  # a child must not share its parent's pipes


def call(
    function: Callable[..., Result],
    *arguments: object,
    timeout_s: int = TIMEOUT_S,
    is_long: bool = False,
) -> Result:
    """`function(*arguments)` in a worker. Raises Unreadable if it crashes or runs out of time."""
    task = function, arguments, timeout_s
    with _pool.long_places if is_long else _pool.places:
        # A worker can die through no fault of the file, so a new one has a second try.
        for take in (_pool.take, _Worker):
            worker, started = take(), time.monotonic()
            try:
                result, error = worker.ask(task)
            except (EOFError, OSError, pickle.UnpicklingError):
                is_killed = worker.was_killed()
                worker.stop()
                if time.monotonic() - started >= timeout_s:
                    break
            except BaseException:
                worker.stop()
                raise
            else:
                _pool.idle.append(worker)
                if error:
                    raise error
                return result
    if is_killed:
        raise Unreadable("was not read: its decoder was killed twice. Memory may be short.")
    raise Unreadable("is damaged: it crashed or stalled the decoder.")


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], ahead: int = 8
) -> Generator[Result]:
    """Results in order, a few computed early on threads. `function` should release the GIL."""
    threads = ThreadPoolExecutor(WORKERS_PER_JOB, "covfuse-read")
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(threads.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def warm_up() -> None:
    """Start workers without waiting for them, so that the first upload need not."""
    _pool.idle.extend(_Worker(_SLOW_PARSERS) for _ in range(WORKERS_PER_JOB - len(_pool.idle)))


def serve(imports: str) -> None:
    """A worker's whole life."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native code prints to standard output too
    for module in imports.split():
        importlib.import_module(module)
    _cap_resources()
    answers.write(_READY)
    answers.flush()
    tasks = os.fdopen(0, "rb")
    while tasks.peek(1):
        function, arguments, timeout_s = pickle.load(tasks)
        # This watchdog needs no GIL, so it also ends a native decoder that is stuck.
        faulthandler.dump_traceback_later(timeout_s, exit=True)
        answer: tuple[object, Exception | None]
        try:
            answer = function(*arguments), None
        except Exception as error:
            answer = None, error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
        del answer


def _cap_resources() -> None:
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold patient data
    with suppress(ValueError):  # a lower cap is already set, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
