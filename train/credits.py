"""Who made the data that a bundle was built from."""

import json
from collections.abc import Mapping
from pathlib import Path

from covfuse.model.bundle.schema import BundleInfo, DataCredit

SCORED_ONLY = "scoring only"
_PUBLIC_SETS = Path(__file__).with_suffix(".json")
_UNKNOWN = {"credit": "not stated", "licence": "not stated"}


def public_sets() -> dict[str, dict[str, str]]:
    """Each one's credit and licence, by its folder's name."""
    return json.loads(_PUBLIC_SETS.read_text(encoding="utf-8"))


def data_credits(uses: Mapping[str, str]) -> list[DataCredit]:
    """From each set's name and what it was used for. Public sets go by their folder's name."""
    known = public_sets()
    return [
        DataCredit(name=name, use=use, **known.get(name, _UNKNOWN)) for name, use in uses.items()
    ]


def training_credits(
    uses: Mapping[str, str], parent: BundleInfo | None, inherited_use: str
) -> tuple[DataCredit, ...]:
    """The sets, the starting weights, and the data behind a bundle that was built on."""
    uses = {**uses, "ImageNet": "starting weights"}
    inherited = [
        each.model_copy(update={"use": inherited_use})
        for each in (parent.data if parent else ())
        if each.name not in uses and each.use != SCORED_ONLY
    ]
    return (*data_credits(uses), *inherited)
