import numpy as np
import torch

from covfuse.model.network.network import Network
from train.data.sample import Sample
from train.recipes.evidence.crops import LabelledCrop
from train.recipes.evidence.evidence import features_of
from train.recipes.evidence.features import Features
from train.recipes.evidence.head import fit_texture
from train.recipes.evidence.settings import ARCHITECTURE


@torch.no_grad()
def test_the_fitted_probes_tell_textures_apart_and_serve_what_training_computed():
    torch.manual_seed(0)
    network, rng, crops = Network(ARCHITECTURE).eval(), np.random.default_rng(0), []
    for is_covid in [True, False] * 4:
        layers = np.zeros((3, 48, 64), np.uint8)
        layers[0] = rng.normal(120, 35 if is_covid else 5, (48, 64)).clip(0, 255)
        layers[1, 8:40, 10:36] = 255
        crops.append(LabelledCrop(Sample(None, "site", is_covid, ""), layers, False))
    made = {name: features_of(each, crops) for name, each in network.backbones.items()}
    evidence, activations = ({name: made[name][part] for name in made} for part in (0, 1))
    shares = [float(crop.lung.mean()) for crop in crops]
    features = Features([crop.sample for crop in crops], evidence, activations, shares)
    fit_texture(network, features)
    images = torch.from_numpy(np.stack([crop.image for crop in crops]))[:, None]
    lungs = torch.from_numpy(np.stack([crop.lung for crop in crops]))[:, None]
    for name, backbone in network.backbones.items():
        served = backbone.pool(backbone.trunk(images), lungs)
        torch.testing.assert_close(served, features.of(network, name), atol=1e-3, rtol=1e-3)
        assert served[::2, -1].min() > served[1::2, -1].max() == 0
