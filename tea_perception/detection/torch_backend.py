"""Inference through torch, for models that have not been exported."""

from pathlib import Path

import torch

from tea_perception.arrays import Floats, Pixels
from tea_perception.networks.inference import InferenceGraph
from tea_perception.networks.weights import load_network


class TorchBackend:
    def __init__(self, path: Path) -> None:
        network, self.info = load_network(path)
        self._graph = InferenceGraph(network)

    @torch.inference_mode()
    def run(self, rgb: Pixels, threshold: float) -> tuple[Floats, ...]:
        outputs = self._graph(torch.from_numpy(rgb)[None], torch.tensor(threshold))
        return tuple(output.numpy() for output in outputs)
