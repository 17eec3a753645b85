"""States the JSON of an older bundle in today's terms. Its weights are read as they are."""

from typing import Any


def migrated(fields: dict[str, Any]) -> dict[str, Any]:
    return _from_format_1(fields) if fields["format_version"] == 1 else fields


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Its preprocessing and its series rule are what a bundle gets by stating none."""
    architecture = fields["architecture"]
    shape = {
        "lung_finder": {"widths": (8, 16, 32, 48, 64), "upscale": 1, "finds_effusion": False},
        "texture_probes": architecture["kind"] == "evidence",
    }
    return fields | {"format_version": 2, "architecture": architecture | shape}
