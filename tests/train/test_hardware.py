from types import SimpleNamespace

import pytest
import torch

from train import hardware


def pretend_card(monkeypatch, name, major):
    """torch's own check runs, and a tensor can be made in bfloat16, as on any real card."""
    state = SimpleNamespace(device=torch.device("cuda", 0), num_processes=2)
    card = SimpleNamespace(name=name, major=major)
    monkeypatch.setattr(hardware, "processes", lambda: state)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
    monkeypatch.setattr(torch.cuda, "_check_bf16_tensor_supported", lambda _: True)


@pytest.mark.parametrize(
    ("name", "major", "precision"), [("T4", 7, "float16"), ("L4", 8, "bfloat16")]
)
def test_only_a_card_with_native_bfloat16_trains_in_it(monkeypatch, name, major, precision):
    pretend_card(monkeypatch, name, major)
    assert hardware.describe_hardware().startswith(f"Training on {name}, in {precision}, in 2 ")


def test_a_gpu_that_torchs_cpu_build_leaves_idle_is_mentioned(monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert "this torch has no CUDA" in hardware.describe_hardware()
    monkeypatch.setattr("shutil.which", lambda name: None)
    assert "CUDA" not in hardware.describe_hardware()


def test_the_other_processes_wait_for_hours_while_one_works(monkeypatch):
    class Joined(Exception):
        pass

    def join(backend, timeout=None, **_):
        raise Joined(timeout)

    monkeypatch.setattr(hardware.PartialState, "_shared_state", {})
    monkeypatch.setattr(hardware, "has_cuda", lambda: False)
    monkeypatch.setattr(torch.distributed, "init_process_group", join)
    ranks = {"RANK": 1, "LOCAL_RANK": 1, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2}
    for name, value in (ranks | {"MASTER_PORT": 1, "OMP_NUM_THREADS": 1}).items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(Joined) as joined:
        hardware.processes()
    assert joined.value.args[0].total_seconds() > 12 * 3600
