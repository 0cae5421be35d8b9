"""Muon (Jordan et al. 2024): momentum, made orthogonal.

torch's own always works in bfloat16, which takes seconds a step on a CPU that has none. It also
takes one matrix at a time, which leaves a GPU waiting.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    """For matrices. A step is about as large as AdamW's at the same rate (Liu et al. 2025)."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        matrices, rate = group["params"], group["lr"]
        for matrix in (matrix for matrix in matrices if not self.state[matrix]):
            self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)
        momenta = [self.state[matrix]["momentum_buffer"] for matrix in matrices]
        gradients = [matrix.grad for matrix in matrices]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        ahead = torch._foreach_lerp(gradients, momenta, _MOMENTUM)
        torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
        alike = defaultdict(list)
        for row, matrix in enumerate(matrices):
            alike[matrix.shape].append(row)
        for shape, rows in alike.items():
            updates = _orthogonal(torch.stack([ahead[row] for row in rows])).unbind()
            step = rate * 0.2 * max(shape) ** 0.5
            torch._foreach_sub_([matrices[row] for row in rows], updates, alpha=step)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Return (N, rows, columns) matrices with each singular value brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT.contiguous()
    a, b, c = _NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    if x.is_cuda or torch.cpu._is_avx512_bf16_supported():
        x = x.bfloat16()
    for _ in range(5):
        gram = torch.bmm(x, x.mT)
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.to(matrices.dtype)
