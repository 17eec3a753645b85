"""The bundle that stands in for whatever the training data lacks."""

from dataclasses import dataclass

from covfuse.errors import InputError
from covfuse.model.bundle.files import load_bundle
from covfuse.model.bundle.locate import DEFAULT_BUNDLE, locate_bundle
from covfuse.model.bundle.schema import BundleInfo
from covfuse.model.network.network import Network


@dataclass(frozen=True)
class Teacher:
    network: Network
    info: BundleInfo

    @classmethod
    def load(cls, source: str | None) -> "Teacher":
        network, info = load_bundle(locate_bundle(source or DEFAULT_BUNDLE).folder)
        if info.architecture.kind != "evidence":
            raise InputError(f"{source} was not made by this recipe, so it can't be started from.")
        return cls(network, info)

    def __repr__(self) -> str:
        """What stages are keyed by."""
        return self.info.weights_sha256
