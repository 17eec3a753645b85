import numpy as np
import pytest
from PIL import Image

from tests.train.evaluation.stand_ins import SIDE, ChestOracle, Oracle


@pytest.fixture
def chest_oracle(oracle):
    return ChestOracle(oracle.location.folder)


@pytest.fixture
def oracle(tmp_path):
    folder = tmp_path / "bundle"
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(b"weights")
    return Oracle(folder)


@pytest.fixture
def make_site(tmp_path):
    """Writes a data set from rows of (label, probability or None, patient, other cells...)."""

    def make(name, rows, columns=""):
        folder = tmp_path / name
        folder.mkdir()
        lesion = np.zeros((SIDE, SIDE), np.uint8)
        lesion[:20, :20] = 1
        Image.fromarray(lesion).save(folder / "lesion.png")
        lines = [f"file,label,patient,{columns}"]
        for index, (label, p_covid, *others) in enumerate(rows):
            pixels = np.full((SIDE, SIDE), 255 if p_covid is None else round(200 * p_covid))
            texture = np.random.default_rng([*name.encode(), index]).integers(0, 256, (12, 32))
            pixels[:24] = texture.repeat(2, 0).repeat(2, 1)
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{index}.png")
            lines.append(",".join(map(str, (f"{index}.png", label, *others))))
        (folder / "manifest.csv").write_text("\n".join(lines), "utf-8")
        return folder

    return make
