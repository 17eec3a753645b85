"""Cached stages: a stage runs again only when something it was made from has changed."""

import ast
import hashlib
import importlib.util
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from covfuse.files import atomic_write
from train.data.sample import Sample
from train.hardware import processes


def save_atomically(value: Any, path: Path) -> None:
    """A kill while saving leaves the earlier file whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as draft:
        torch.save(value, draft)


def code_of(module: str) -> str:
    """Changes with the code of a module, or of any of ours that it imports, at any remove."""
    trees: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in trees or name.partition(".")[0] not in ("covfuse", "train"):
            continue
        spec = importlib.util.find_spec(name)
        assert spec and spec.origin
        tree = ast.parse(Path(spec.origin).read_bytes())
        trees[name] = ast.dump(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module:
                waiting += _modules(node.module, [alias.name for alias in node.names])
    return hashlib.sha256(repr(sorted(trees.items())).encode()).hexdigest()


def _modules(source: str, names: list[str]) -> list[str]:
    """What `from source import names` reads: those of the names that are modules, or `source`."""
    folder = Path(__file__).parents[2].joinpath(*source.split("."))
    return [f"{source}.{name}" if (folder / f"{name}.py").exists() else source for name in names]


def fingerprint(samples: Iterable[Sample]) -> str:
    """Changes with any label or file, but not with the folder's place on disk."""
    digest = hashlib.sha256()
    for sample in samples:
        digest.update(repr((sample.source, sample.is_covid)).encode())
        for path in (sample.path, sample.lung_mask, sample.lesion_mask, sample.effusion_mask):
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
