import cv2
import numpy as np
import pytest
import torch
from pytorch_grad_cam import GradCAM, base_cam
from pytorch_grad_cam.utils.model_targets import RawScoresOutputTarget

from covfuse.model.bundle.files import load_bundle
from covfuse.model.bundle.schema import Architecture
from covfuse.model.engines.on_torch import on_torch
from covfuse.model.network.gradcam import explain
from covfuse.model.network.network import Network
from covfuse.model.preprocess.prepare import prepare


class WithLung(torch.nn.Module):
    def __init__(self, network, lung):
        super().__init__()
        self.network, self.lung = network, torch.from_numpy(lung)[None, None]

    def forward(self, image):
        return self.network(image, self.lung)[:, None]


def built_in(model):
    network, info = load_bundle(model.location.folder)
    return network, info.architecture


def paper(model):
    torch.manual_seed(0)
    architecture = Architecture(
        kind="paper", input_shape=(96, 96), hidden_units=3, reduced_features=4
    )
    network = Network(architecture).eval()
    torch.nn.init.uniform_(network.fusion.weights, -0.1, 0.1)
    torch.nn.init.normal_(network.fusion.reduce.weight, std=1e-2)
    return network, architecture


@pytest.mark.parametrize("make", [built_in, paper])
def test_the_unscaled_maps_equal_the_librarys_on_the_whole_model(
    make, model, diseased_phantom, monkeypatch
):
    network, architecture = make(model)
    finder = on_torch(model.network.lung_finder)
    crop = prepare(
        diseased_phantom.scan, finder, model.network.gate, architecture, model.info.preprocessing
    )
    trunks = {name: on_torch(each.trunk)(crop.image)[0] for name, each in network.backbones.items()}
    ours = explain(network, trunks, crop.lung)

    monkeypatch.setattr(base_cam, "scale_cam_image", lambda cam, size=None: cam)
    whole = WithLung(network.requires_grad_(True), crop.lung)
    for name, backbone in network.backbones.items():
        layer = backbone.trunk if make is paper else backbone.trunk.evidence
        with GradCAM(whole, [layer]) as library:
            theirs = library(torch.from_numpy(crop.image)[None, None], [RawScoresOutputTarget()])[0]
            assert ours.logit == pytest.approx(library.outputs.item(), abs=1e-4)
        np.testing.assert_allclose(ours.raw_maps[name], theirs, atol=1e-4 * theirs.max())
    assert any(each.max() > 0 for each in ours.raw_maps.values())


def test_each_map_peaks_in_a_lesion_and_stays_inside_the_lungs(model, diseased_phantom):
    maps = model.predict(diseased_phantom.scan).maps
    near_lung = cv2.dilate(diseased_phantom.lung.astype(np.uint8), np.ones((31, 31), np.uint8))
    for heat in maps.values():
        assert heat.shape == diseased_phantom.lung.shape
        assert diseased_phantom.lesion.flat[heat.argmax()]
        assert 0.5 < heat.max() <= 1 + 1e-6
        assert heat[near_lung == 0].max() == 0
    assert np.abs(maps["vgg16"] - maps["resnet50"]).max() > 0.05


def test_maps_come_out_even_when_the_caller_turned_gradients_off(model, diseased_phantom):
    expected = model.predict(diseased_phantom.scan).maps["vgg16"]
    for off in (torch.no_grad, torch.inference_mode):
        with off():
            np.testing.assert_array_equal(
                model.predict(diseased_phantom.scan).maps["vgg16"], expected
            )
