"""Finds the folder of the bundle that a user names."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from covfuse.errors import ModelError

MODEL_VARIABLE = "COVFUSE_MODEL"
REVISION_VARIABLE = "COVFUSE_REVISION"

_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries weights/ inside the package; a checkout has it alongside.
DEFAULT_BUNDLE = (_PACKAGE if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent) / "weights"

_HUB_ID = re.compile(r"(?P<hub>hf://|https://huggingface\.co/)?(?P<id>\w[\w.-]*/\w[\w.-]*)/?")


@dataclass(frozen=True)
class BundleLocation:
    folder: Path
    origin: str
    """For display: "built-in", a folder's name or a Hub id."""
    revision: str | None = None
    """The Hub commit."""


def locate_bundle(source: str | Path | None, revision: str | None = None) -> BundleLocation:
    """Find a folder or a Hub id. With no source: COVFUSE_MODEL if set, else the built-in bundle."""
    if source is None:
        source = os.environ.get(MODEL_VARIABLE, "").strip() or None
        revision = revision or os.environ.get(REVISION_VARIABLE, "").strip() or None
    if repo_id := _hub_id(source, revision):
        # Imported here so that a local model never loads the Hub client.
        from covfuse.model.bundle.hub_download import download_bundle

        folder = download_bundle(repo_id, revision)
        return BundleLocation(folder, repo_id, folder.name)
    if revision:
        raise ModelError(
            f"Revision {revision} needs a model on the Hub, and "
            f"{source or 'the built-in model'} is not one. Give USER/REPO, or drop the revision."
        )
    if source is None:
        return BundleLocation(DEFAULT_BUNDLE, "built-in")
    folder = Path(source).expanduser().resolve()
    if source == "" or not folder.is_dir():
        raise ModelError(
            f'The model "{source}" is not a folder. '
            "Give a bundle's folder, or hf://USER/REPO for a model on the Hub."
        )
    return BundleLocation(folder, folder.name)


def _hub_id(source: str | Path | None, revision: str | None) -> str | None:
    match = _HUB_ID.fullmatch(source) if isinstance(source, str) else None
    if match is None:
        return None
    path = Path(match["id"])
    # A mistyped folder, such as runs/bset, must not fetch a stranger's repo of that name.
    is_local = path.exists() or (path.parent.is_dir() and not revision)
    return match["id"] if match["hub"] or not is_local else None
