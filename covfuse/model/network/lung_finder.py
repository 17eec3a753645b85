"""The lung finder: a U-Net whose frozen ImageNet encoder also feeds the gate."""

import torch
from torch import nn
from torch.nn import functional

from covfuse.model.bundle.schema import FinderShape
from covfuse.model.network.layers import as_imagenet, conv_relu
from covfuse.model.network.resnet import resnet_stages

VIEW_SHAPE = (112, 112)
LUNG, EFFUSION = 0, 1
ENCODER_WIDTHS = (64, 64, 128, 256)
TEXTURE_FEATURES = sum(ENCODER_WIDTHS[1:])
GATE_FEATURES = TEXTURE_FEATURES + 256 * 4 + 7 * 7


class LungFinder(nn.Module):
    def __init__(self, shape: FinderShape) -> None:
        super().__init__()
        self.encoder = resnet_stages(18, 3).requires_grad_(False)
        last, *widths = shape.widths
        self.lateral = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 1)
            for inputs, outputs in zip(ENCODER_WIDTHS, widths, strict=True)
        )
        outputs = (1 + shape.finds_effusion) * shape.upscale**2
        first, second, third, fourth = widths
        self.decoder = nn.ModuleList(
            [
                nn.Sequential(conv_relu(first, last), nn.Conv2d(last, outputs, 1)),
                nn.Sequential(conv_relu(second, second), nn.Conv2d(second, first, 1)),
                nn.Sequential(conv_relu(third, third), nn.Conv2d(third, second, 1)),
                nn.Sequential(
                    conv_relu(fourth, fourth),
                    conv_relu(fourth, fourth, 3, 2),
                    nn.Conv2d(fourth, third, 1),
                ),
            ]
        )
        self.upscale = nn.PixelShuffle(shape.upscale)

    def forward(self, view: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits for the lungs and any effusion, and the features that the gate reads."""
        levels, x = [], as_imagenet(view)
        for stage in self.encoder:
            levels.append(x := stage(x))
        x = self.decoder[3](self.lateral[3](x))
        for depth in (2, 1, 0):
            x = functional.interpolate(x, scale_factor=2, mode="bilinear")
            x = self.decoder[depth](x + self.lateral[depth](levels[depth]))
        logits = self.upscale(x)
        texture = [level.mean((2, 3)) for level in levels[1:]]
        quadrants = functional.avg_pool2d(levels[3], 4, 3).flatten(1)
        cell_px = 8 * self.upscale.upscale_factor
        outline = functional.avg_pool2d(logits[:, :EFFUSION].sigmoid(), cell_px).flatten(1)
        return logits, torch.cat([*texture, quadrants, outline], 1)
