import pytest
import torch
import torchvision

from covfuse.model.network.resnet import resnet_stages
from train.recipes.imagenet import fill_resnet_stages


@pytest.mark.parametrize(("depth", "count"), [(18, 3), (50, 2)])
@torch.no_grad()
def test_our_stages_compute_what_torchvisions_do(depth, count):
    torch.manual_seed(0)
    theirs = torchvision.models.get_model(f"resnet{depth}")
    theirs(torch.randn(2, 3, 64, 64) * 3 + 1)  # gives each batch norm statistics of its own
    ours, image = resnet_stages(depth, count), torch.randn(1, 3, 48, 64)
    fill_resnet_stages(ours, theirs.eval())
    expected = torch.nn.Sequential(*list(theirs.children())[: 4 + count])(image)
    torch.testing.assert_close(ours(image), expected, rtol=1e-3, atol=1e-4)
