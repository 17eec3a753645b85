import hashlib
import json
import shutil

import pytest
import safetensors.torch
import torch

import covfuse
from covfuse.model.bundle.files import load_bundle, save_bundle
from covfuse.model.bundle.locate import DEFAULT_BUNDLE
from covfuse.model.bundle.schema import INFO_FILE, WEIGHTS_FILE, Thresholds
from tests.model.answers import STORED


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")


def edit(folder, **fields):
    path = folder / INFO_FILE
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))


def test_saving_a_loaded_bundle_changes_nothing(tmp_path):
    save_bundle(tmp_path, *load_bundle(DEFAULT_BUNDLE))
    assert load_bundle(tmp_path)[1] == load_bundle(DEFAULT_BUNDLE)[1]


def test_a_newer_format_asks_for_an_upgrade(folder):
    edit(folder, format_version=3, something_new=1)
    with pytest.raises(covfuse.ModelError, match=r"format 3.*Upgrade"):
        covfuse.load(folder)


def test_one_changed_byte_is_noticed(folder):
    data = bytearray((folder / WEIGHTS_FILE).read_bytes())
    data[-100] ^= 1
    (folder / WEIGHTS_FILE).write_bytes(data)
    with pytest.raises(covfuse.ModelError, match="checksum"):
        covfuse.load(folder)


def test_a_missing_tensor_is_never_filled_with_random_numbers(folder):
    tensors = safetensors.torch.load((folder / WEIGHTS_FILE).read_bytes())
    del tensors["fusion.weights"]
    (folder / WEIGHTS_FILE).write_bytes(data := safetensors.torch.save(tensors))
    edit(folder, weights_sha256=hashlib.sha256(data).hexdigest())
    with pytest.raises(covfuse.ModelError, match=r"fusion\.weights"):
        covfuse.load(folder)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format_version": 1}'])
def test_damaged_json_is_named(folder, text):
    (folder / INFO_FILE).write_text(text)
    with pytest.raises(covfuse.ModelError, match=f"{INFO_FILE} is damaged"):
        covfuse.load(folder)


@pytest.mark.parametrize("ceilings", [{"vgg16": {"stages.99": 1}}, {"alexnet": {}}])
def test_ceilings_for_other_layers_are_named_as_damage(folder, ceilings):
    edit(folder, int8_ceilings=ceilings)
    with pytest.raises(covfuse.ModelError, match=f"{INFO_FILE} is damaged: its int8 ceilings"):
        covfuse.load(folder)


def test_loading_leaves_the_callers_random_numbers_alone():
    before = torch.get_rng_state()
    load_bundle(DEFAULT_BUNDLE)
    assert torch.equal(torch.get_rng_state(), before)


def test_new_thresholds_change_the_verdict_and_the_version(folder, model, diseased_phantom):
    edit(folder, thresholds={"low": 0, "high": 1})
    doubtful = covfuse.load(folder)
    assert doubtful.predict(diseased_phantom.scan).verdict == "uncertain"
    assert doubtful.version != model.version


def test_each_threshold_belongs_to_the_verdict_above_it():
    verdicts = [Thresholds(low=0.3, high=0.7).verdict(p) for p in (0.29, 0.3, 0.69, 0.7)]
    assert verdicts == ["non-COVID", "uncertain", "uncertain", "COVID"]


@pytest.mark.parametrize(
    "change",
    [
        {"preprocessing": {"darkest_percentile": 20}},
        {"calibration": {"slope": 0.1, "intercept": 0}},
    ],
)
def test_a_setting_in_the_bundle_changes_the_answer_and_the_version(
    folder, model, diseased_phantom, change
):
    edit(folder, **change)
    changed, picture = covfuse.load(folder), diseased_phantom.picture()
    assert changed.predict(picture).p_covid != model.predict(picture).p_covid
    assert changed.version != model.version


def test_a_format_1_bundle_saved_again_is_format_2_under_the_same_version(tmp_path):
    save_bundle(tmp_path, *load_bundle(STORED / "format-1"))
    assert json.loads((tmp_path / INFO_FILE).read_bytes())["format_version"] == 2
    assert load_bundle(tmp_path)[1].version == "covfuse-f50ee17f"
