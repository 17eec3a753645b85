"""Fetches a bundle from the Hub into the Hub client's cache."""

import logging
from pathlib import Path

from huggingface_hub.errors import LocalEntryNotFoundError

from covfuse.errors import ModelError
from covfuse.model.bundle.hub_client import hub_api, hub_errors, is_outage
from covfuse.model.bundle.schema import INFO_FILE, WEIGHTS_FILE

BUNDLE_PATTERNS = [INFO_FILE, WEIGHTS_FILE, "plots/*.png"]
ANSWER_TIMEOUT_S = 10

logger = logging.getLogger(__name__)


def download_bundle(repo_id: str, revision: str | None) -> Path:
    """The bundle's folder, which is named for its commit.

    The cache stands in only when the Hub gives no answer. Left to itself, the client would also
    use it when the token is rejected or the repo is gone.
    """
    name = f"{repo_id} at {revision}" if revision else repo_id
    api = hub_api()

    def snapshot(*, cached: bool) -> Path:
        folder = api.snapshot_download(
            repo_id, revision=revision, allow_patterns=BUNDLE_PATTERNS, local_files_only=cached
        )
        return Path(folder)

    with hub_errors(f"Can't load the model {name} from the Hugging Face Hub.", ModelError):
        try:
            repo = api.model_info(repo_id, revision=revision, timeout=ANSWER_TIMEOUT_S)
        except Exception as error:
            if not is_outage(error):
                raise
            try:
                folder = snapshot(cached=True)
            except LocalEntryNotFoundError:
                raise error from None
            logger.warning("No answer from the Hub: using %s as cached, %s.", name, folder.name)
            return folder
        files = {file.rfilename for file in repo.siblings or ()}
        for needed in (INFO_FILE, WEIGHTS_FILE):
            if needed not in files:
                raise ModelError(f"{name} on the Hub is not a covfuse model: it has no {needed}.")
        return snapshot(cached=False)
