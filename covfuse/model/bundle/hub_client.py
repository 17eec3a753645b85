"""The Hugging Face Hub client as covfuse uses it: no telemetry, retries, plain errors."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from huggingface_hub import HfApi, constants, errors
from huggingface_hub.utils import parse_ratelimit_headers

SIGN_IN = "Run `hf auth login`, or set HF_TOKEN."
RETRY_WAITS_S = (2, 10, 30)
LONGEST_WAIT_S = 300
"""The Hub's rate limits are per five minutes, except the one on commits, which is hourly."""

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


def hub_api(token: str | None = None) -> HfApi:
    # The library reads its opt-out variable once, on an import that may have happened already.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    return HfApi(token=token)


@contextmanager
def hub_errors(failure: str, error_type: type[Exception]) -> Iterator[None]:
    """Raise whatever goes wrong with the Hub as `error_type`: the failure, then its cause."""
    try:
        yield
    except error_type:
        raise
    # File transfers fail with plain RuntimeError and ValueError.
    except (errors.HTTPError, OSError, RuntimeError, ValueError) as error:
        raise error_type(f"{failure} {_cause(error)}") from error


def is_outage(error: BaseException) -> bool:
    """Whether the Hub gave no answer on the matter, as opposed to saying no."""
    if isinstance(error, errors.HfHubHTTPError):
        return error.response.status_code == 429 or error.response.status_code >= 500
    return isinstance(error, (errors.HTTPError, ConnectionError))


def with_retries(call: Callable[[], Result]) -> Result:
    """Repeat a call through a short outage. The client itself retries only file transfers."""
    for usual_wait in RETRY_WAITS_S:
        try:
            return call()
        except errors.HTTPError as error:
            wait = max(usual_wait, _asked_wait(error))
            if not is_outage(error) or wait > LONGEST_WAIT_S:
                raise
            logger.warning("The Hub is busy or can't be reached. Trying again in %d s.", wait)
            time.sleep(wait)
    return call()


def _asked_wait(error: errors.HTTPError) -> int:
    if not isinstance(error, errors.HfHubHTTPError):
        return 0
    limit = parse_ratelimit_headers(error.response.headers)
    if limit and limit.remaining == 0:
        return limit.reset_in_seconds
    retry_after = error.response.headers.get("Retry-After", "")
    return int(retry_after) if retry_after.isdigit() else 0


def _cause(error: BaseException) -> str:
    if isinstance(error, errors.LocalTokenNotFoundError):
        return f"There is no Hugging Face token. {SIGN_IN}"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it and try again."
    if isinstance(error, errors.HfHubHTTPError):
        return _refusal(error)
    if isinstance(error, errors.HTTPError):
        return "The Hub can't be reached, or the connection broke. Try again."
    if error.__cause__ is not None:
        return _cause(error.__cause__)
    return re.sub(r"hf_[\w.-]{20,}", "<token>", str(error))


def _refusal(error: errors.HfHubHTTPError) -> str:
    status = error.response.status_code
    if isinstance(error, errors.RevisionNotFoundError):
        return "The repo has no such branch, tag or commit."
    if isinstance(error, errors.GatedRepoError):
        return f"The repo is gated. Ask for access on its Hub page. {SIGN_IN}"
    if isinstance(error, (errors.RepositoryNotFoundError, errors.BucketNotFoundError)):
        return f"It does not exist, or it is private and the token has no access to it. {SIGN_IN}"
    if status == 401:
        return f"The Hub rejected the token. {SIGN_IN}"
    said = f" It said: {error.server_message}" if error.server_message else ""
    if status == 403:
        return f"The Hub does not let this token do that. Check its permissions.{said}"
    if status == 429:
        return f"The Hub's rate limit was reached. Try again later.{said}"
    return f"The Hub answered with error {status}.{said}"
