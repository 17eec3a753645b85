"""What the backbones make of a set of crops, from which every head is fitted."""

from collections import Counter
from dataclasses import dataclass

import torch

from covfuse.model.network.backbones import with_texture
from covfuse.model.network.network import Network
from train.data.sample import Sample


@dataclass(frozen=True, eq=False)
class Features:
    samples: list[Sample]
    evidence: dict[str, torch.Tensor]
    """Pooled, by backbone."""
    activations: dict[str, torch.Tensor]
    """Their means inside the lungs, by backbone."""
    lung_shares: list[float]
    """Of each crop."""

    def __add__(self, other: "Features") -> "Features":
        evidence, activations = (
            {name: torch.cat([ours[name], theirs[name]]) for name in ours}
            for ours, theirs in (
                (self.evidence, other.evidence),
                (self.activations, other.activations),
            )
        )
        return Features(
            self.samples + other.samples,
            evidence,
            activations,
            self.lung_shares + other.lung_shares,
        )

    def without_texture(self, rows: slice) -> "Features":
        """Those rows, as if they held too little lung for the probes to read."""
        evidence, activations = (
            {name: values[rows] for name, values in part.items()}
            for part in (self.evidence, self.activations)
        )
        samples = self.samples[rows]
        return Features(samples, evidence, activations, [0.0] * len(samples))

    @property
    def is_covid(self) -> torch.Tensor:
        return torch.tensor([bool(sample.is_covid) for sample in self.samples])

    @property
    def shares(self) -> torch.Tensor:
        """Weights that give both classes half, so that no set's prevalence is built in."""
        sizes = Counter(sample.is_covid for sample in self.samples)
        return torch.tensor([0.5 / sizes[sample.is_covid] for sample in self.samples])

    @torch.no_grad()
    def of(self, network: Network, name: str) -> torch.Tensor:
        """What that backbone's `pool` gives. The probe is linear, so it may follow the mean."""
        probe = network.get_submodule(f"{name}.trunk.texture")
        logit = probe(self.activations[name][:, :, None, None]).flatten(1)
        return with_texture(self.evidence[name], logit, torch.tensor(self.lung_shares)[:, None])

    def fused(self, network: Network) -> torch.Tensor:
        return torch.cat([self.of(network, name) for name in network.backbones], 1)
