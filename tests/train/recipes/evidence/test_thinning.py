from types import SimpleNamespace

import torch

from covfuse.model.network.backbones import vgg_stages
from covfuse.model.network.layers import as_imagenet
from train.recipes.evidence.backbones.thinning import thin_vgg


@torch.no_grad()
def test_thinning_drops_repeated_channels_and_keeps_the_distinct_ones():
    torch.manual_seed(0)
    full, thin = vgg_stages((12,)), vgg_stages((4,))
    full[0].weight.copy_(full[0].weight[:4].repeat_interleave(3, 0))
    full[0].bias.zero_()
    crops = torch.rand(4, 1, 32, 32)
    thin_vgg(SimpleNamespace(features=full), thin, crops)
    wide, narrow = (net(as_imagenet(crops)).transpose(0, 1).flatten(1) for net in (full, thin))
    likeness = torch.cat([wide, narrow]).corrcoef()[:12, 12:]
    assert likeness.max(1).values.min() > 0.99
