"""KernelWarehouse (Li and Yao 2023): kernels mixed for each image from cells that layers share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tea_perception.networks.layers.blocks import batch_norm

WARM_SHARE = 0.1
"""Of a run, over which the temperature falls from 1 to 0."""
_HIDDEN = 16


class Warehouse(nn.Module):
    """`count` cells, each one tap of a kernel from `side` channels to `side` channels."""

    temperature: Tensor

    def __init__(self, side: int, count: int) -> None:
        super().__init__()
        self.side, self.count, self._claimed = side, count, 0
        # Laid out as one long kernel, which is how the optimiser should see it.
        self.cells = nn.Parameter(torch.randn(side, side, count, 1) * (27 * side) ** -0.5)
        self.register_buffer("temperature", torch.tensor(1.0))

    def claim(self, cells: int) -> Tensor:
        """Return the paper's β: (cells, count), one to one with cells that no other layer has."""
        first, self._claimed = self._claimed, self._claimed + cells
        return functional.one_hot(torch.arange(first, self._claimed), self.count).float()

    def cool(self, progress: float) -> None:
        """It never warms again, so a model that is trained further keeps its mixtures."""
        self.temperature.clamp_(max=max(1 - progress / WARM_SHARE, 0))


class WarehouseConv(nn.Module):
    """A 3×3 convolution from the warehouse's side to a multiple of it, batch norm and SiLU."""

    assigned: Tensor

    def __init__(self, warehouse: Warehouse, outputs: int, stride: int = 1) -> None:
        super().__init__()
        # In a tuple, so that the stage alone owns it, and a model file holds it once.
        self._shared = (warehouse,)
        self.stride, self.outputs = stride, outputs
        self.register_buffer("assigned", warehouse.claim(9 * outputs // warehouse.side), False)
        logits = nn.Linear(_HIDDEN, self.assigned.numel())
        # The mixture starts near the fixed assignment, so cooling does not undo what was learned.
        nn.init.normal_(logits.weight, std=0.002)
        logits.bias.data.copy_(self.assigned.flatten())
        self.attention = nn.Sequential(
            nn.Linear(warehouse.side, _HIDDEN), nn.LayerNorm(_HIDDEN), nn.ReLU(), logits
        )
        self.finish = nn.Sequential(batch_norm(outputs), nn.SiLU())

    def mixture(self, x: Tensor) -> Tensor:
        """Return (B, own cells, warehouse cells): `(1 − τ) z / Σ|z| + τ β`."""
        z = self.attention(x.mean((2, 3))).float().reshape(-1, *self.assigned.shape)
        temperature = self._shared[0].temperature
        return (1 - temperature) * functional.normalize(z, 1, 2) + temperature * self.assigned

    def kernels(self, x: Tensor) -> Tensor:
        """Return (B, outputs, inputs, 3, 3)."""
        warehouse = self._shared[0]
        cells = self.mixture(x) @ warehouse.cells.flatten(0, 1)[..., 0].T
        side = warehouse.side
        taps = cells.reshape(-1, self.outputs // side, 3, 3, side, side)
        return taps.permute(0, 1, 4, 2, 3, 5).flatten(1, 2).permute(0, 1, 4, 2, 3)

    def forward(self, x: Tensor) -> Tensor:
        # Image by image: a CPU runs that faster than one convolution with a group an image.
        images = [
            functional.conv2d(image, kernel, None, self.stride, 1)
            for image, kernel in zip(x.split(1), self.kernels(x).unbind(), strict=True)
        ]
        return self.finish(torch.cat(images))
