"""Inference through torch, for models that have not been exported."""

from pathlib import Path

import torch

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.errors import InputError
from tea_perception.models.weights import load_network
from tea_perception.networks.inference import InferenceGraph


class TorchBackend:
    def __init__(self, path: Path, device: str, threads: int) -> None:
        if device == "tensorrt":
            raise InputError(f"device 'tensorrt' needs an .onnx model; export {path} first")
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("device 'cuda' was asked for, but torch finds no CUDA device")
        torch.set_num_threads(threads)
        network, self.info = load_network(path)
        self._graph, self._device = InferenceGraph(network).to(device), device

    @torch.inference_mode()
    def run(self, rgb: Pixels, threshold: float) -> tuple[Floats, ...]:
        outputs = self._graph(torch.from_numpy(rgb)[None].to(self._device), torch.tensor(threshold))
        return tuple(output.cpu().numpy() for output in outputs)
