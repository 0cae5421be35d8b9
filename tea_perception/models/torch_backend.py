"""Inference through torch, for models that have not been exported."""

from pathlib import Path

import torch

from tea_perception.core.arrays import NamedArrays
from tea_perception.core.errors import InputError
from tea_perception.models.weights import load_network
from tea_perception.networks.inference import InferenceGraph
from tea_perception.networks.network import Network


class _Graph:
    def __init__(self, network: Network, device: str) -> None:
        self._graph, self._device = InferenceGraph(network).to(device), device
        self._inputs, self._outputs = list(network.example_inputs()), network.OUTPUTS

    @torch.inference_mode()
    def run(self, inputs: NamedArrays) -> NamedArrays:
        tensors = (torch.from_numpy(inputs[name]).to(self._device) for name in self._inputs)
        outputs = (output.cpu().numpy() for output in self._graph(*tensors))
        return dict(zip(self._outputs, outputs, strict=True))


class TorchBackend(_Graph):
    def __init__(self, path: Path, device: str, threads: int) -> None:
        if device == "tensorrt":
            raise InputError(f"device 'tensorrt' needs an .onnx model; export {path} first")
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("device 'cuda' was asked for, but torch finds no CUDA device")
        torch.set_num_threads(threads)
        network, self.info = load_network(path)
        super().__init__(network, device)
        self.reader = _Graph(network.reader, device) if network.reader else None
