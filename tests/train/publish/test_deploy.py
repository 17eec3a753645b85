import re

import pytest
from huggingface_hub import SpaceCard

from covfuse.model.bundle.locate import DEFAULT_BUNDLE, locate_bundle
from tests.hub.accounts import BROWSER_TOKEN, READ_TOKEN, REVOKED_TOKEN, SPACE_TOKEN, WRITE_TOKEN
from tests.hub.buckets import Bucket
from tests.install.environment import app_requirements
from train.publish import space as space_module
from train.publish.space import ROOT, SPACE_CARD, space_files


@pytest.fixture
def deploy(train):
    return lambda *options: train("deploy", "lab/demo", *options)


def owner_key(result):
    return re.search(r"Owner key.*: (\S+)", result.out)[1]


def test_one_command_makes_a_private_space_with_weights_and_storage(hub, deploy):
    result = deploy()
    space = hub.spaces["lab/demo"]
    assert result.out.splitlines()[-1] == f"{hub.url}/spaces/lab/demo"
    assert (space.private, space.hardware) == (True, "zero-a10g")
    assert hub.count("/commit/") == 1
    assert {path.split("/")[0] for path in space.files} == {
        *(".gitattributes", "README.md", "LICENSE", "NOTICE"),
        *("app.py", "requirements.txt", "packages.txt", "covfuse", "weights"),
    }
    assert space.files["weights/bundle.json"] == (DEFAULT_BUNDLE / "bundle.json").read_bytes()
    assert hub.buckets["lab/demo-reviews"].private
    assert space.variables == {"COVFUSE_REVIEW_BUCKET": "lab/demo-reviews"}
    assert space.secrets == {"HF_TOKEN": WRITE_TOKEN, "COVFUSE_OWNER_KEY": owner_key(result)}


def test_an_update_keeps_the_key_token_hardware_and_bucket(hub, train, deploy, monkeypatch):
    monkeypatch.setenv("COVFUSE_SPACE_TOKEN", SPACE_TOKEN)
    key = owner_key(deploy("--hardware", "cpu", "--public"))
    monkeypatch.delenv("COVFUSE_SPACE_TOKEN")
    space = hub.spaces["lab/renamed"] = hub.spaces.pop("lab/demo")
    space.commit(space.files | {"covfuse/removed.py": b"", "notes.txt": b"mine"})

    result = train("deploy", "lab/renamed", "--public")
    assert "Owner key" not in result.out
    assert space.secrets == {"HF_TOKEN": SPACE_TOKEN, "COVFUSE_OWNER_KEY": key}
    assert (space.private, space.hardware) == (False, "cpu-basic")
    assert {name: bucket.private for name, bucket in hub.buckets.items()} == {
        "lab/demo-reviews": True
    }
    assert "covfuse/removed.py" not in space.files
    assert "notes.txt" in space.files


def test_the_key_and_the_hardware_change_when_asked(hub, deploy):
    old = owner_key(deploy())
    new = owner_key(deploy("--new-owner-key", "--hardware", "cpu"))
    assert hub.spaces["lab/demo"].secrets["COVFUSE_OWNER_KEY"] == new != old
    assert hub.spaces["lab/demo"].hardware == "cpu-basic"


def test_a_space_switches_between_its_own_weights_and_a_pinned_repo(hub, train, deploy):
    train("push", "lab/model")
    deploy("--no-reviews")
    space = hub.spaces["lab/demo"]
    assert (space.variables, space.secrets, hub.buckets) == ({}, {}, {})

    deploy("--no-reviews", "--model", "lab/model")
    commit = hub.models["lab/model"].head
    assert space.variables == {"COVFUSE_MODEL": "lab/model", "COVFUSE_REVISION": commit}
    assert space.secrets == {"HF_TOKEN": WRITE_TOKEN}
    assert not any(path.startswith("weights/") for path in space.files)

    deploy("--no-reviews")
    assert (space.variables, space.secrets) == ({}, {})
    assert "weights/model.safetensors" in space.files


def test_a_model_chosen_for_local_use_does_not_go_up_unasked(hub, deploy, bundle, monkeypatch):
    with (bundle / "bundle.json").open("a") as info:
        info.write("\n")
    monkeypatch.setenv("COVFUSE_MODEL", str(bundle))
    deploy("--public", "--no-reviews")
    uploaded = hub.spaces["lab/demo"].files["weights/bundle.json"]
    assert uploaded == (DEFAULT_BUNDLE / "bundle.json").read_bytes()


def test_a_pointer_to_a_missing_model_deploys_nothing(hub, deploy):
    assert "does not exist" in deploy("--model", "lab/missing").err
    assert hub.spaces == {}


def test_a_public_bucket_is_refused(hub, deploy):
    hub.buckets["lab/demo-reviews"] = Bucket(private=False)
    assert "is public" in deploy().err
    assert hub.spaces["lab/demo"].variables == {}


@pytest.mark.parametrize(
    ("variable", "token", "message"),
    [
        ("HF_TOKEN", BROWSER_TOKEN, "expires"),
        ("COVFUSE_SPACE_TOKEN", READ_TOKEN, "can only read"),
        ("COVFUSE_SPACE_TOKEN", REVOKED_TOKEN, "COVFUSE_SPACE_TOKEN. The Hub rejected"),
    ],
)
def test_a_token_that_would_fail_the_space_later_is_refused_now(
    hub, deploy, monkeypatch, variable, token, message
):
    monkeypatch.setenv(variable, token)
    result = deploy("--public")
    assert result.status == 1
    assert message in result.err
    assert (hub.spaces["lab/demo"].secrets, hub.spaces["lab/demo"].private) == ({}, True)


def test_a_deployment_rides_out_rate_limits(hub, deploy, waits):
    for step in ("POST .*/secrets", "POST .*/variables", "/commit/"):
        hub.fail(step, 429)
    result = deploy()
    assert result.status == 0
    assert hub.spaces["lab/demo"].secrets["COVFUSE_OWNER_KEY"] == owner_key(result)


def test_a_dry_run_lists_the_files_and_needs_no_hub(hub, deploy):
    result = deploy("--dry-run")
    assert "weights/model.safetensors" in result.out
    assert "private bucket lab/demo-reviews" in result.out
    assert hub.requests == []


def test_all_of_the_package_goes_up():
    package = (path for path in (ROOT / "covfuse").rglob("*") if path.is_file())
    expected = {path for path in package if path.suffix != ".pyc" and path.name[0] != "."}
    assert expected - set(space_files(locate_bundle(DEFAULT_BUNDLE)).values()) == set()


def test_scans_left_in_the_package_stay_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(space_module, "ROOT", tmp_path)
    (tmp_path / "covfuse").mkdir()
    for name in ("cli.py", "patient.png", "IM0001", "scan.dcm", "truth.csv"):
        (tmp_path / "covfuse" / name).touch()
    files = space_files(locate_bundle(DEFAULT_BUNDLE))
    assert [name for name in files if name.startswith("covfuse/")] == ["covfuse/cli.py"]


def test_the_repo_root_is_the_same_space():
    assert SpaceCard.load(ROOT / "README.md").data.to_dict() == front_matter()


def test_the_requirements_suit_spaces_and_zero_gpu():
    ranges = {each.name: each.specifier for each in app_requirements()}
    assert front_matter()["sdk_version"] in ranges["gradio"]
    assert front_matter()["python_version"] in ("3.10", "3.12")
    for torch_minor in range(8, 12):
        assert f"2.{torch_minor}.0" in ranges["torch"]
        assert f"0.{torch_minor + 15}.0" in ranges["torchvision"]
    # The platform installs its own release of this package, and another range would clash.
    assert "spaces" not in ranges


def front_matter():
    return SpaceCard.load(SPACE_CARD).data.to_dict()
