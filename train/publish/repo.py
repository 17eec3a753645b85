"""A repo on the Hub that we write to: private unless asked otherwise, one commit at a time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id
from tqdm import tqdm

from covfuse.model.bundle.hub_client import hub_api, with_retries

Kind = Literal["model", "space"]
Files = dict[str, Path | bytes]
"""By their path in the repo."""


class PublishError(RuntimeError):
    """A push or deployment can't go ahead."""


@dataclass(frozen=True)
class Repo:
    api: HfApi
    id: str
    kind: Kind
    url: str

    def commit(self, files: Files, message: str, owned: tuple[str, ...]) -> None:
        """Add the files, and remove whatever else lies under the `owned` prefixes."""

        def attempt() -> None:
            stored = self.api.list_repo_files(self.id, repo_type=self.kind)
            stale = [path for path in stored if path.startswith(owned) and path not in files]
            operations: list[CommitOperationAdd | CommitOperationDelete] = [
                *(CommitOperationAdd(path, content) for path, content in files.items()),
                *(CommitOperationDelete(path) for path in stale),
            ]
            self.api.create_commit(self.id, operations, commit_message=message, repo_type=self.kind)

        with_retries(attempt)

    def make_public(self) -> None:
        with_retries(
            lambda: self.api.update_repo_settings(self.id, private=False, repo_type=self.kind)
        )


def open_repo(
    repo_id: str, kind: Kind, *, public: bool, hardware: SpaceHardware | None = None
) -> Repo:
    """Prove that the token can write to the repo. A new one is private until `make_public`.

    Creating it is the only sure test of a fine-grained token.
    """
    check_repo_id(repo_id)
    api = hub_api()
    check_token(api)

    def attempt() -> Repo:
        url = api.create_repo(
            repo_id,
            repo_type=kind,
            private=True,
            exist_ok=True,
            space_sdk="gradio" if kind == "space" else None,
            space_hardware=hardware,
        )
        api.auth_check(repo_id, repo_type=kind, write=True)
        if not public and not api.repo_info(repo_id, repo_type=kind).private:
            raise PublishError(f"{repo_id} exists and is public. Pass --public to update it.")
        return Repo(api, repo_id, kind, str(url))

    return with_retries(attempt)


def check_repo_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
        is_valid = "/" in repo_id
    except HFValidationError:
        is_valid = False
    if not is_valid:
        # The text is not repeated: it could be a token pasted in the wrong place.
        raise PublishError("Name the repo as USER/REPO, in letters, digits, '-', '_' and '.'.")


def check_token(api: HfApi) -> None:
    account = with_retries(api.whoami)
    if (account["auth"].get("accessToken") or {}).get("role") == "read":
        raise PublishError(
            f"{account['name']}'s token can only read. "
            "Make one that can write, at https://huggingface.co/settings/tokens."
        )


def listing(files: Files) -> str:
    sizes = {
        path: len(content) if isinstance(content, bytes) else content.stat().st_size
        for path, content in sorted(files.items())
    }
    sizes[f"in {len(files)} files"] = sum(sizes.values())
    return "\n".join(f"{tqdm.format_sizeof(n, 'B'):>9}  {path}" for path, n in sizes.items())
