"""torchvision networks with their ImageNet weights."""

import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval


def imagenet(name: str) -> nn.Module:
    """`name` is torchvision's. The Hub has torchvision's own weights, without pickle."""
    weights = load_file(hf_hub_download(f"timm/{name}.tv_in1k", "model.safetensors"))
    if name == "vgg16":  # timm stores the classifier as convolutions
        for old, new in (("pre_logits.fc1", 0), ("pre_logits.fc2", 3), ("head.fc", 6)):
            weights[f"classifier.{new}.weight"] = weights.pop(f"{old}.weight").flatten(1)
            weights[f"classifier.{new}.bias"] = weights.pop(f"{old}.bias")
    network = torchvision.models.get_model(name)
    network.load_state_dict(weights)
    return network.eval()


def fill_resnet_stages(stages: nn.Sequential, resnet: nn.Module) -> None:
    """Give `resnet_stages` the weights of torchvision's network, with its batch norms folded in.

    Batches here are too small to estimate statistics on, and folding saves the time.
    """
    theirs = [each for each in resnet.modules() if isinstance(each, nn.Conv2d | nn.BatchNorm2d)]
    ours = [each for each in stages.modules() if isinstance(each, nn.Conv2d)]
    for conv, original, norm in zip(ours, theirs[::2], theirs[1::2], strict=False):
        assert isinstance(original, nn.Conv2d)
        assert isinstance(norm, nn.BatchNorm2d)
        conv.load_state_dict(fuse_conv_bn_eval(original, norm).state_dict())
