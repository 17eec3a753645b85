"""The lung finder: a U-Net whose frozen ImageNet encoder also feeds the gate."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from covfuse.model.engines.run import Run
from covfuse.model.network.layers import as_imagenet, conv_relu
from covfuse.model.network.resnet import resnet_stages
from covfuse.model.preprocess.geometry import Box, content_box, cut, resize
from covfuse.model.preprocess.grey import stretch

VIEW_SHAPE = (112, 112)
TEXTURE_FEATURES = 64 + 128 + 256
GATE_FEATURES = TEXTURE_FEATURES + 256 * 4 + 7 * 7


class LungFinder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = resnet_stages(18, 3).requires_grad_(False)
        self.lateral = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 1)
            for inputs, outputs in ((64, 16), (64, 32), (128, 48), (256, 64))
        )
        self.decoder = nn.ModuleList(
            [
                nn.Sequential(conv_relu(16, 8), nn.Conv2d(8, 1, 1)),
                nn.Sequential(conv_relu(32, 32), nn.Conv2d(32, 16, 1)),
                nn.Sequential(conv_relu(48, 48), nn.Conv2d(48, 32, 1)),
                nn.Sequential(conv_relu(64, 64), conv_relu(64, 64, 3, 2), nn.Conv2d(64, 48, 1)),
            ]
        )

    def forward(self, view: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Lung logits at half the view's size, and the features that the gate reads."""
        levels, x = [], as_imagenet(view)
        for stage in self.encoder:
            levels.append(x := stage(x))
        x = self.decoder[3](self.lateral[3](x))
        for depth in (2, 1, 0):
            x = functional.interpolate(x, scale_factor=2, mode="bilinear")
            x = self.decoder[depth](x + self.lateral[depth](levels[depth]))
        texture = [level.mean((2, 3)) for level in levels[1:]]
        quadrants = functional.avg_pool2d(levels[3], 4, 3).flatten(1)
        outline = functional.avg_pool2d(x.sigmoid(), 8).flatten(1)
        return x, torch.cat([*texture, quadrants, outline], 1)


@dataclass(frozen=True, eq=False)
class Sighting:
    """What the lung finder saw in one box of an image."""

    frame: Box
    """The image without its borders."""
    view: Box
    image: np.ndarray
    """The grey levels in `view`, at the size that the finder sees."""
    lung: np.ndarray
    """Probability, over `view`."""
    gate_features: np.ndarray

    @property
    def bounds(self) -> Box | None:
        found = self.lung > 0.5
        return self.view.around(found) if found.any() else None


def find_lungs(image: np.ndarray, run: Run) -> Sighting:
    """Look at the whole image, then closely at the lungs, so that framing hardly matters."""
    frame = content_box(image)
    first = _look(image, frame, frame, run)
    if (bounds := first.bounds) is None:
        return first
    return _look(image, frame, close_view(bounds, frame), run)


def close_view(lungs: Box, frame: Box) -> Box:
    least = 0.5 * min(frame.width, frame.height)
    close = lungs.resized(max(1.2 * lungs.width, least), max(1.2 * lungs.height, least))
    return close.within(frame)


def _look(image: np.ndarray, frame: Box, view: Box, run: Run) -> Sighting:
    seen = cut(image, view, VIEW_SHAPE)
    logits, features = run(stretch(seen))
    lung = 1 / (1 + np.exp(-resize(logits[0], VIEW_SHAPE).clip(-20, 20)))
    return Sighting(frame, view, seen, _without_specks(lung), features)


def _without_specks(lung: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats((lung > 0.5).astype(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA].copy()
    areas[0] = 0
    kept = (areas >= max(0.05 * areas.max(), 12)).astype(np.uint8)
    return lung * cv2.dilate(kept.take(np.asarray(labels, np.int32)), np.ones((3, 3), np.uint8))
