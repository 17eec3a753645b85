"""Sets covfuse up in .venv, once, and runs it. Needs only Python 3.10 or later.

python run.py [ARGS]        the app, or any other `covfuse` command
python run.py train [ARGS]  `python -m train`
python run.py test [ARGS]   the tests
"""

from __future__ import annotations

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"
CUDA_TORCH_INDEX = "https://download.pytorch.org/whl/cu130"


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        set_up("dev")
        if not shutil.which("chromium"):
            python("-m", "playwright", "install", "chromium")
        os.chdir(ROOT)
        return hand_over("pytest", arguments[1:])
    if arguments[:1] == ["train"]:
        set_up("train")
        return hand_over("train", arguments[1:])
    set_up(None)
    return hand_over("covfuse", arguments)


def set_up(extra: str | None) -> None:
    """Install the project, unless it is installed from these very declarations."""
    declared = b"".join((ROOT / n).read_bytes() for n in ("requirements.txt", "pyproject.toml"))
    receipt = ENVIRONMENT / f"installed-{extra or 'app'}"
    digest = hashlib.sha256(declared + bytes(ROOT)).hexdigest()
    if receipt.exists() and receipt.read_text() == digest:
        return
    print(f"Setting up {ENVIRONMENT}. The first time, this takes a few minutes.", file=sys.stderr)
    if not PYTHON.exists() or python("-c", "import pip") != 0:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if index := torch_index():
        pip_install("pip>=24")  # Older ones reject wheels on PyTorch's index over their spelling.
        requirements = (ROOT / "requirements.txt").read_text()
        torch = re.findall(r"^torch(?:vision)?\b\S*", requirements, re.MULTILINE)
        if pip_install("--retries=1", f"--index-url={index}", *torch) != 0:
            print(f"Can't get torch from {index}. Taking pip's usual build.", file=sys.stderr)
    if pip_install("--editable", f"{ROOT}[{extra}]" if extra else str(ROOT)) != 0:
        sys.exit("The set-up failed: see pip's message above. Run the same command to resume.")
    receipt.write_text(digest)


def torch_index() -> str | None:
    """Where to get torch, if PyPI's build won't do: Linux's has GBs of CUDA, and Windows's none."""
    if index := os.environ.get("COVFUSE_TORCH_INDEX"):
        return index
    has_gpu = bool(shutil.which("nvidia-smi"))
    indexes = {("Linux", False): CPU_TORCH_INDEX, ("Windows", True): CUDA_TORCH_INDEX}
    if not (index := indexes.get((platform.system(), has_gpu))):
        return None
    settings = subprocess.check_output([PYTHON, "-m", "pip", "config", "list"], text=True)
    # Whoever gave pip its own package sources, as a hospital's network does, meant them.
    return None if re.search(r"index-url=|no-index=", settings) else index


def pip_install(*arguments: str) -> int:
    # Most of what is installed is never imported, so compiling it all wastes minutes.
    return python("-m", "pip", "install", "--no-compile", *arguments)


def python(*arguments: str) -> int:
    # Standard output is kept for the command itself, such as `predict --json`.
    return subprocess.call([PYTHON, *arguments], stdout=sys.stderr)


def hand_over(module: str, arguments: list[str]) -> int:
    command = [str(PYTHON), "-m", module, *arguments]
    if os.name != "nt":  # Windows has no true exec.
        os.execv(PYTHON, command)
    return subprocess.call(command)


if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("covfuse needs Python 3.10 or later.")
    sys.exit(main(sys.argv[1:]))
