from pathlib import Path

import numpy as np
import torch

from covfuse.model.bundle.schema import Thresholds
from covfuse.model.network.backbones import OPACITY, TYPICAL
from covfuse.model.network.gradcam import explain
from covfuse.model.network.network import Network
from train.data.sample import Sample
from train.recipes.evidence.backbones.crops import labelled
from train.recipes.evidence.head import Features, cautious, fit_fusion, truly_labelled
from train.recipes.evidence.settings import ARCHITECTURE


def test_only_what_is_typical_moves_the_score_even_if_any_opacity_would_predict_the_label():
    torch.manual_seed(0)
    network, is_covid = Network(ARCHITECTURE).eval(), torch.arange(60) % 2 == 1
    fit_fusion(network, Features(torch.randn(60, 2, 4) + is_covid[:, None, None], is_covid), 0)

    def logit(channels):
        evidence = np.full((2, 8, 8), 0.01, np.float32)
        evidence[channels, :4] = 0.9
        lung = np.ones((32, 32), np.float32)
        return explain(network, dict.fromkeys(network.backbones, evidence), lung).logit

    assert logit([]) == logit([OPACITY]) < logit([OPACITY, TYPICAL])


def test_calibration_leaves_out_labels_that_may_not_hold_for_the_slice():
    def crop(name, source, is_covid, lesion_px=None):
        layers = torch.full((3, 100, 100), 255, dtype=torch.uint8)
        layers[2].view(-1)[lesion_px or 0 :] = 0
        mask = None if lesion_px is None else Path("mask")
        return Sample(Path(name), source, is_covid, name, lesion_mask=mask), layers

    samples, layers = zip(
        crop("plain", "masked", True, 500),
        crop("speck", "masked", True, 5),
        crop("clear", "masked", False, 0),
        crop("tumour", "before 2020", False),
        crop("patient's", "folders", True),
        crop("other scanner", "folders", False),
        strict=True,
    )
    crops = labelled(samples, layers)
    assert [each.sample.patient for each in truly_labelled(crops)] == ["plain", "clear", "tumour"]
    assert truly_labelled(crops[-2:]) == crops[-2:]


def test_the_low_threshold_drops_to_just_above_clear_lungs_given_enough_of_them():
    band, clear = Thresholds(low=0.4, high=0.6), np.linspace(0.02, 0.08, 200)
    assert cautious(band, clear) == Thresholds(low=0.08, high=0.6)
    assert cautious(band, clear[:50]) == cautious(band, clear + 0.5) == band
