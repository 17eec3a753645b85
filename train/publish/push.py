"""Uploads a bundle with its model card."""

import logging
from pathlib import Path

from PIL import Image

from covfuse.model.bundle.files import bundle_files, load_bundle, read_info
from covfuse.model.bundle.hub_client import hub_errors
from train.publish.card import model_card
from train.publish.repo import Files, PublishError, open_repo

logger = logging.getLogger(__name__)


def check_push(repo_id: str, *, public: bool = False) -> None:
    """Fail now if a push would. Leaves an empty private repo if there was none."""
    with hub_errors("Can't push the model.", PublishError):
        open_repo(repo_id, "model", public=public)


def push_bundle(folder: Path, repo_id: str, *, public: bool = False) -> str:
    """Upload in one commit, and return the repo's URL."""
    files = push_files(folder, repo_id)
    with hub_errors(f"Can't push the model, which is safe in {folder}.", PublishError):
        repo = open_repo(repo_id, "model", public=public)
        repo.commit(files, f"Upload {read_info(folder).name}", owned=("plots/",))
        if public:
            repo.make_public()
    return repo.url


def push_files(folder: Path, repo_id: str) -> Files:
    files = publishable_files(folder)
    plots = [name for name in files if name.endswith(".png")]
    return files | {"README.md": model_card(read_info(folder), repo_id, plots).encode()}


def publishable_files(folder: Path) -> Files:
    """A bundle's own files, once it is known to load."""
    load_bundle(folder)
    files: Files = {}
    for path in bundle_files(folder):
        if path.suffix == ".png" and not _is_plot(path):
            logger.warning("Leaving out %s: it is not one of the bundle's plots.", path)
        else:
            files[path.relative_to(folder).as_posix()] = path
    return files


def _is_plot(path: Path) -> bool:
    """A scan or screenshot saved among the plots must not go up with them."""
    try:
        with Image.open(path) as picture:
            return picture.info.get("Software", "").startswith("Matplotlib")
    except OSError:
        return False
