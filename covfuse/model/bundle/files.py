"""A bundle on disk: safetensors and versioned JSON. Loading is strict and runs no pickle."""

import hashlib
import json
from pathlib import Path

import safetensors.torch
import torch
from pydantic import ValidationError

from covfuse.errors import ModelError
from covfuse.files import atomic_write
from covfuse.model.bundle.migrations import migrated
from covfuse.model.bundle.schema import FORMAT_VERSION, INFO_FILE, WEIGHTS_FILE, BundleInfo
from covfuse.model.engines.int8 import rounded_relus
from covfuse.model.network.network import Network

_FULL_PRECISION = ("gate.", "fusion.")
"""Small, and sensitive to rounding. All else is stored in 16 bits."""


def bundle_files(folder: Path) -> list[Path]:
    return [folder / INFO_FILE, folder / WEIGHTS_FILE, *sorted(folder.glob("plots/*.png"))]


def read_info(folder: Path) -> BundleInfo:
    try:
        fields = json.loads(_read(folder, INFO_FILE))
        version = fields["format_version"]
        if version > FORMAT_VERSION:
            raise ModelError(
                f"{folder} has bundle format {version}, and this covfuse reads up to "
                f"{FORMAT_VERSION}. Upgrade covfuse."
            )
        return BundleInfo.model_validate(migrated(fields))
    except (ValueError, KeyError, TypeError, ValidationError) as error:
        raise _damaged(folder / INFO_FILE, str(error)) from error


def write_info(folder: Path, info: BundleInfo) -> None:
    _write(folder / INFO_FILE, (info.model_dump_json(indent=1) + "\n").encode())


def stored_weights(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """The weights as a bundle keeps them."""
    return {
        name: (value.half() if _is_halved(name, value) else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }


def save_bundle(folder: Path, network: Network, info: BundleInfo) -> None:
    data = safetensors.torch.save(stored_weights(network))
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / WEIGHTS_FILE, data)
    write_info(folder, info.model_copy(update={"weights_sha256": hashlib.sha256(data).hexdigest()}))


def load_bundle(folder: Path) -> tuple[Network, BundleInfo]:
    info, data = read_info(folder), _read(folder, WEIGHTS_FILE)
    if hashlib.sha256(data).hexdigest() != info.weights_sha256:
        raise _damaged(folder / WEIGHTS_FILE, f"its checksum is not the one in {INFO_FILE}")
    try:
        with torch.random.fork_rng(devices=[]):  # a caller's seeded run stays as it was
            network = Network(info.architecture)
        network.load_state_dict(safetensors.torch.load(data), strict=True)
    except (RuntimeError, IndexError, safetensors.SafetensorError) as error:
        raise _damaged(folder / WEIGHTS_FILE, str(error)) from error
    relus = {name: set(rounded_relus(each.trunk)) for name, each in network.backbones.items()}
    for name, ceilings in info.int8_ceilings.items():
        if set(ceilings) != relus.get(name):
            raise _damaged(folder / INFO_FILE, f"its int8 ceilings don't fit {name}'s layers")
    return network.eval().requires_grad_(False), info


def _is_halved(name: str, value: torch.Tensor) -> bool:
    return value.dim() > 1 and not name.startswith(_FULL_PRECISION) and ".alone." not in name


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise ModelError(
            f"{folder} is not a whole model bundle: {name} can't be read ({error.strerror})."
        ) from error


def _write(path: Path, data: bytes) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(data)


def _damaged(path: Path, cause: str) -> ModelError:
    return ModelError(f"{path} is damaged: {cause[:300]}. Copy or download the bundle again.")
