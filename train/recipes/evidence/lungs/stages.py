"""The cached stages that come before the backbones."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch

from covfuse.model.bundle.files import stored_weights
from covfuse.model.bundle.schema import Architecture
from covfuse.model.engines.on_openvino import on_openvino
from covfuse.model.engines.on_torch import Run
from covfuse.model.network.lung_finder import VIEW_SHAPE, LungFinder
from covfuse.model.network.network import Network
from train.data.sample import Sample
from train.recipes.evidence.lungs.finder import all_outlines, masked_outlines, train_finder
from train.recipes.evidence.lungs.gate import fit_gate, gather_gate_data, refused_by_source
from train.recipes.evidence.lungs.views import Outlined
from train.recipes.imagenet import fill_resnet_stages, imagenet
from train.recipes.loop import Schedule
from train.recipes.stages import Stage, code_of, fingerprint

MOST_STEPS, BATCH = 3200, 12
FIRST_ROUND_SHARE = 0.25
GATE_IMAGES = 7000


def served(finder: LungFinder) -> Run:
    """The finder as the app runs it on a CPU, which is also the quickest way here."""
    digest = hashlib.sha256()
    for value in finder.state_dict().values():
        digest.update(value.contiguous().numpy().tobytes())
    return on_openvino(finder, VIEW_SHAPE, digest.hexdigest())


class LungStages:
    """Fills a network's lung finder and gate from the training patients."""

    def __init__(self, network: Network, samples: Sequence[Sample], cache: Path, seed: int) -> None:
        self.network, self.samples, self.cache, self.seed = network, samples, cache, seed
        self.data_key = fingerprint(samples)

    @cached_property
    def _outlines(self) -> dict[Sample, Outlined]:
        return all_outlines(self.samples, served(self.network.lung_finder))

    def learn_finder(self, steps: int) -> Stage:
        finder, steps = self.network.lung_finder, min(steps, MOST_STEPS)
        early = Schedule(max(round(FIRST_ROUND_SHARE * steps), 1), BATCH, self.seed)
        late = Schedule(max(steps - early.steps, 1), BATCH, self.seed + 1)
        code = code_of(train_finder.__module__)
        first = Stage.of(self.cache, "lungs", code, self.data_key, str(finder), early)
        second = Stage.of(self.cache, "lungs", first, late)

        def from_masks() -> dict[str, torch.Tensor]:
            fill_resnet_stages(finder.encoder, imagenet("resnet18"))
            train_finder(finder, masked_outlines(self.samples), early, first.checkpoint)
            return stored_weights(finder)

        def from_all() -> dict[str, torch.Tensor]:
            train_finder(finder, self._outlines, late, second.checkpoint)
            return stored_weights(finder)

        finder.load_state_dict(first.run(from_masks, on_every_process=True))
        finder.load_state_dict(second.run(from_all, on_every_process=True))
        return second

    def learn_gate(
        self, others: list[Path], finder_key: object, architecture: Architecture
    ) -> dict[str, tuple[int, int]]:
        """Returns, for each source of other images, how many of how many are refused unseen."""

        def make() -> dict[str, object]:
            run = served(self.network.lung_finder)
            data = gather_gate_data(run, self._outlines, others, GATE_IMAGES, self.seed)
            refused = refused_by_source(data, run, others, architecture)
            return {"weights": fit_gate(data).state_dict(), "refused": refused}

        images = [(path.name, hashlib.sha256(path.read_bytes()).digest()) for path in others]
        made_from = (code_of(__name__), finder_key, self.data_key, images, self.seed)
        stage = Stage.of(self.cache, "gate", *made_from)
        result = stage.run(make)
        self.network.gate.load_state_dict(result["weights"])
        return result["refused"]
