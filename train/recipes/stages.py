"""Cached stages: a stage runs again only when something it was made from has changed."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from train.data.sample import Sample


def processes() -> PartialState:
    return PartialState(cpu=not torch.cuda.is_available())


def save_atomically(value: Any, path: Path) -> None:
    """A kill while saving leaves the earlier file whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    torch.save(value, partial)
    partial.replace(path)


def fingerprint(samples: Iterable[Sample]) -> str:
    """Changes with any label or file, but not with the folder's place on disk."""
    digest = hashlib.sha256()
    for sample in samples:
        digest.update(repr((sample.source, sample.is_covid)).encode())
        for path in (sample.path, sample.lung_mask, sample.lesion_mask):
            digest.update(path.read_bytes() if path else b"-")
    return digest.hexdigest()


@dataclass(frozen=True)
class Stage:
    path: Path

    @classmethod
    def of(cls, cache: Path, name: str, *made_from: object) -> "Stage":
        key = hashlib.sha256(repr(made_from).encode()).hexdigest()[:10]
        return cls(cache / f"{name}-{key}.pt")

    def __repr__(self) -> str:
        return self.path.stem

    @property
    def checkpoint(self) -> Path:
        return self.path.with_suffix(".checkpoint")

    def run(self, make: Callable[[], Any], *, on_every_process: bool = False) -> Any:
        """The stage's result: tensors and plain values, made now unless they are on disk."""
        state = processes()
        missing = not self.path.exists()
        state.wait_for_everyone()
        if missing and (on_every_process or state.is_main_process):
            result = make()
            if state.is_main_process:
                save_atomically(result, self.path)
                self.checkpoint.unlink(missing_ok=True)
        state.wait_for_everyone()
        return torch.load(self.path, weights_only=True)
