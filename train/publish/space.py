"""The files of a Space."""

from pathlib import Path

from covfuse.model.bundle.locate import DEFAULT_BUNDLE, BundleLocation
from train.publish.push import publishable_files
from train.publish.repo import Files

ROOT = Path(__file__).resolve().parents[2]
SPACE_CARD = Path(__file__).with_name("space_card.md")
ROOT_FILES = ("app.py", "requirements.txt", "packages.txt", "LICENSE", "NOTICE")
CODE_SUFFIXES = (".py", ".js", ".css", ".html", ".svg", ".sql")
"""Named, so that no scan left in the checkout goes up with the code."""
OWNED = ("covfuse/", "weights/")


def space_files(model: BundleLocation) -> Files:
    """The app, with the weights unless they are on the Hub."""
    code = (path for path in (ROOT / "covfuse").rglob("*") if path.suffix in CODE_SUFFIXES)
    files: Files = {"README.md": SPACE_CARD}
    files |= {name: ROOT / name for name in ROOT_FILES}
    files |= {path.relative_to(ROOT).as_posix(): path for path in code}
    weights = publishable_files(model.folder)
    if model.revision is None:
        files |= {f"{DEFAULT_BUNDLE.name}/{name}": path for name, path in weights.items()}
    return files
