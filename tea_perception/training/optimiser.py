"""Muon for the convolutions and AdamW for the rest; or SGD or AdamW for all."""

from functools import partial

import torch
from torch import Tensor, nn

from tea_perception.training.muon import Muon
from tea_perception.training.recipe import Recipe


class Optimiser:
    """Steps a channels-last network. Muon sees each kernel as a matrix."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        # Output layers, which have a bias, do better on AdamW. So do kernels with few inputs: the
        # stem's, which see raw colour, and depthwise ones.
        self._kernels = [
            kernel
            for layer in network.modules()
            if getattr(layer, "bias", None) is None
            for kernel in layer.parameters(recurse=False)
            if kernel.requires_grad and kernel.ndim == 4 and kernel.shape[1] > 3
        ]
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]
        taken = {id(kernel) for kernel in self._kernels}
        rest = [p for p in network.parameters() if p.requires_grad and id(p) not in taken]
        self._parts: dict[str, torch.optim.Optimizer]
        decay = recipe.weight_decay
        if recipe.optimiser == "sgd":
            sgd = partial(torch.optim.SGD, momentum=0.9, nesterov=True)
            self._parts = {"kernels": sgd(self._matrices, weight_decay=decay), "rest": sgd(rest)}
        elif recipe.optimiser == "adamw":
            kernels = torch.optim.AdamW(self._matrices, weight_decay=decay)
            self._parts = {"kernels": kernels, "rest": torch.optim.AdamW(rest, weight_decay=0.0)}
        else:
            adamw = torch.optim.AdamW(rest, weight_decay=0.0, fused=True)
            self._parts = {"muon": Muon(self._matrices, decay), "adamw": adamw}

    def step(self, learning_rate: float) -> None:
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for part in self._parts.values():
            part.param_groups[0]["lr"] = learning_rate
            part.step()

    def state(self) -> dict[str, Tensor]:
        """Return everything that resuming needs, flat, as safetensors wants it."""
        return {
            f"{name}.{index}.{key}": value
            for name, part in self._parts.items()
            for index, values in part.state_dict()["state"].items()
            for key, value in values.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        for name, part in self._parts.items():
            saved = part.state_dict()
            parameters = part.param_groups[0]["params"]
            for path, value in state.items():
                owner, index, key = path.split(".")
                if owner == name:
                    if value.ndim:
                        # The fused step walks memory, so the layouts must be the same.
                        value = torch.empty_like(parameters[int(index)]).copy_(value)
                    saved["state"].setdefault(int(index), {})[key] = value
            part.load_state_dict(saved)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
