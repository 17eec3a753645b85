"""Creates or updates a Space, with private storage for its review sessions."""

import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from huggingface_hub import HfApi, SpaceHardware, get_token

from covfuse.hosting.owner import KEY_VARIABLE
from covfuse.hosting.storage import BUCKET_VARIABLE
from covfuse.model.bundle.hub_client import hub_api, hub_errors, with_retries
from covfuse.model.bundle.locate import MODEL_VARIABLE, REVISION_VARIABLE, BundleLocation
from train.publish.repo import PublishError, Repo, check_token, open_repo
from train.publish.space import OWNED, space_files

SPACE_TOKEN_VARIABLE = "COVFUSE_SPACE_TOKEN"
TOKEN_SECRET = "HF_TOKEN"
DEFAULT_HARDWARE = SpaceHardware.ZERO_A10G
"""ZeroGPU: the only hardware on which a free account can run Gradio."""

Report = Callable[[str], None]


@dataclass(frozen=True)
class Deployment:
    space_id: str
    model: BundleLocation
    """A model on the Hub stays there, and the Space is pinned to its commit."""
    public: bool = False
    hardware: SpaceHardware | None = None
    """None keeps an existing Space's."""
    reviews: bool = True
    new_owner_key: bool = False

    @property
    def bucket_id(self) -> str:
        return f"{self.space_id}-reviews"


def deploy(plan: Deployment, report: Report) -> str:
    """Return the Space's URL. Safe to repeat after a failure."""
    files = space_files(plan.model)
    with hub_errors("Can't deploy the Space.", PublishError):
        hardware = plan.hardware or DEFAULT_HARDWARE
        space = open_repo(plan.space_id, "space", public=plan.public, hardware=hardware)
        needed = with_retries(partial(_configure, space, plan, report))
        space.commit(files, "Deploy covfuse", OWNED)
        with_retries(partial(_finish, space, plan, needed))
        if plan.public:
            space.make_public()
    return space.url


def _configure(space: Repo, plan: Deployment, report: Report) -> set[str]:
    """Set what the new files need before they arrive. Returns those settings' names."""
    api = space.api
    stored = {key: each.value for key, each in api.get_space_variables(space.id).items()}
    stored_secrets = api.get_space_secrets(space.id)
    wanted = {}
    if plan.model.revision:
        wanted = {MODEL_VARIABLE: plan.model.origin, REVISION_VARIABLE: plan.model.revision}
    private_model = bool(plan.model.revision and api.model_info(plan.model.origin).private)
    if plan.reviews:
        # A renamed Space keeps the bucket that holds its reads.
        wanted[BUCKET_VARIABLE] = stored.get(BUCKET_VARIABLE, plan.bucket_id)
        _create_private_bucket(api, wanted[BUCKET_VARIABLE])
        report(f"Review sessions are kept in the private bucket {wanted[BUCKET_VARIABLE]}.")

    needs_token = plan.reviews or private_model
    if needs_token and (TOKEN_SECRET not in stored_secrets or _chosen_token()):
        api.add_space_secret(space.id, TOKEN_SECRET, _lasting_token(plan, wanted))
        report(
            f"The Space's {TOKEN_SECRET} secret is now the token in {SPACE_TOKEN_VARIABLE}."
            if _chosen_token()
            else f"The Space's {TOKEN_SECRET} secret is now your own token. To give it a narrower "
            f"one, deploy again with that in {SPACE_TOKEN_VARIABLE}."
        )
    if plan.reviews and (KEY_VARIABLE not in stored_secrets or plan.new_owner_key):
        key = secrets.token_urlsafe(24)
        # Shown first: the Hub may store it and still fail to answer.
        report(f"Owner key, needed to create review sessions and shown only now: {key}")
        api.add_space_secret(space.id, KEY_VARIABLE, key)
    for name, value in wanted.items():
        if stored.get(name) != value:  # Each change restarts the Space.
            api.add_space_variable(space.id, name, value)
    return {*wanted, TOKEN_SECRET} if needs_token else set(wanted)


def _finish(space: Repo, plan: Deployment, needed: set[str]) -> None:
    """Remove what only the old files needed, and change the hardware."""
    api = space.api
    unneeded = {MODEL_VARIABLE, REVISION_VARIABLE, BUCKET_VARIABLE, TOKEN_SECRET} - needed
    for name in unneeded & api.get_space_variables(space.id).keys():
        api.delete_space_variable(space.id, name)
    if TOKEN_SECRET in unneeded & api.get_space_secrets(space.id).keys():
        api.delete_space_secret(space.id, TOKEN_SECRET)
    if plan.hardware:
        api.request_space_hardware(space.id, plan.hardware)


def _create_private_bucket(api: HfApi, bucket_id: str) -> None:
    api.create_bucket(bucket_id, private=True, exist_ok=True)
    if not api.bucket_info(bucket_id).private:
        raise PublishError(
            f"The bucket {bucket_id} is public, and would show every case and read. "
            "Make it private in its settings."
        )


def _chosen_token() -> str:
    return os.environ.get(SPACE_TOKEN_VARIABLE, "").strip()


def _lasting_token(plan: Deployment, variables: dict[str, str]) -> str:
    """The token that the Space will use, checked against what it must reach."""
    token = _chosen_token() or get_token() or ""
    if token.startswith("hf_oauth_"):
        raise PublishError(
            "A token from signing in through the browser expires, so the Space can't use it. "
            f"Put one from https://huggingface.co/settings/tokens in {SPACE_TOKEN_VARIABLE}."
        )
    api = hub_api(token)
    with hub_errors(f"The Space can't use the token in {SPACE_TOKEN_VARIABLE}.", PublishError):
        if plan.reviews:
            check_token(api)
            with_retries(partial(api.bucket_info, variables[BUCKET_VARIABLE]))
        if plan.model.revision:
            with_retries(partial(api.auth_check, plan.model.origin))
    return token
