"""A case on disk: pixels, geometry and the model's result, with no header and no name."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, cast, get_args

import numpy as np
from pydantic import Field

from covfuse.files import atomic_write
from covfuse.model.prediction import Verdict
from covfuse.review.storage.records import Backbone, Case, Share, new_secret
from covfuse.review.validation import Value
from covfuse.scans.slice import Slice

BACKBONES: tuple[Backbone, ...] = get_args(Backbone)
MAX_JSON_BYTES = 1_000_000

PixelType = Literal["|u1", "<u2", "<i2"]
Millimetres = Annotated[float, Field(gt=0)]


class Geometry(Value):
    shape: tuple[int, int]
    dtype: PixelType
    is_hounsfield: bool
    spacing_mm: tuple[Millimetres, Millimetres] | None
    position_mm: float | None
    """From the first slice."""


class ModelResult(Value):
    """What the model said about a case."""

    verdict: Verdict
    p_covid: Share | None
    reason: str | None
    headline: str | None = None
    """Format 1 has none: there the verdict says all."""
    thresholds: tuple[Share, ...] = ()
    """So that the probability is never shown rounded across one."""
    warnings: tuple[str, ...] = ()
    key_slices: tuple[int, ...] = ()
    slice_p_covid: tuple[Share | None, ...]

    @property
    def has_maps(self) -> bool:
        return any(p is not None for p in self.slice_p_covid)


class CaseWriter:
    def __init__(self, name: str, members: zipfile.ZipFile) -> None:
        self.name = name
        self._members = members
        self._count = 0

    def add_slice(self, scan: Slice, maps: dict[str, np.ndarray]) -> None:
        """`maps` are quantised, at the slice's size, and {} if it was not scored."""
        pixels = scan.pixels.astype(scan.pixels.dtype.newbyteorder("<"))
        geometry = Geometry(
            shape=pixels.shape,
            dtype=cast(PixelType, pixels.dtype.str),
            is_hounsfield=scan.is_hounsfield,
            spacing_mm=scan.spacing_mm,
            position_mm=scan.position_mm,
        )
        self._members.writestr(f"{self._count}/geometry.json", geometry.model_dump_json())
        for name, plane in {"pixels": pixels, **maps}.items():
            self._members.writestr(f"{self._count}/{name}", plane.tobytes())
        self._count += 1

    def add_model_result(self, result: ModelResult) -> None:
        self._members.writestr("finding.json", result.model_dump_json())


@contextmanager
def write_case(folder: Path) -> Iterator[CaseWriter]:
    """A new case file under a random name."""
    name = f"{new_secret()}.zip"
    with (
        atomic_write(folder / name, durable=True) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as members,
    ):
        yield CaseWriter(name, members)


class CaseFile:
    def __init__(self, path: Path) -> None:
        self._members = zipfile.ZipFile(path)

    def model_result(self) -> ModelResult:
        return ModelResult.parse(self._read("finding.json", MAX_JSON_BYTES))

    def scan(self, index: int) -> Slice:
        geometry = self._geometry(index)
        pixels = self._plane(f"{index}/pixels", geometry.shape, geometry.dtype)
        return Slice(pixels, "", geometry.is_hounsfield, geometry.spacing_mm, geometry.position_mm)

    def maps(self, index: int) -> dict[str, np.ndarray]:
        """Quantised, by backbone. {} for a slice that was not scored."""
        shape = self._geometry(index).shape
        return {
            name: self._plane(f"{index}/{name}", shape, "|u1")
            for name in BACKBONES
            if f"{index}/{name}" in self._members.NameToInfo
        }

    def holds(self, case: Case) -> bool:
        """Whether its stated sizes are the case's. No image is unpacked to find out."""
        sizes = {member.filename: member.file_size for member in self._members.filelist}
        area = case.rows * case.columns
        for index in range(case.slices):
            geometry = self._geometry(index)
            if (
                geometry.shape != (case.rows, case.columns)
                or sizes.get(f"{index}/pixels") != area * np.dtype(geometry.dtype).itemsize
                or any(sizes.get(f"{index}/{name}", area) != area for name in BACKBONES)
            ):
                return False
        return len(self.model_result().slice_p_covid) == case.slices

    def close(self) -> None:
        self._members.close()

    def _geometry(self, index: int) -> Geometry:
        return Geometry.parse(self._read(f"{index}/geometry.json", MAX_JSON_BYTES))

    def _plane(self, name: str, shape: tuple[int, int], dtype: str) -> np.ndarray:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        return np.frombuffer(self._read(name, size), dtype).reshape(shape)

    def _read(self, name: str, most_bytes: int) -> bytes:
        with self._members.open(name) as member:
            return member.read(most_bytes + 1)


@lru_cache(maxsize=32)
def open_case(path: Path) -> CaseFile:
    """Kept open, since listing a long series' members for each slice would take quadratic time."""
    return CaseFile(path)


def forget_open_cases() -> None:
    """Call before deleting case files: an open file keeps its bytes, or can't be deleted."""
    open_case.cache_clear()
