"""Losses of a choice among classes, or among the bins of a distance."""

from torch import Tensor
from torch.nn import functional


def focal_loss(logits: Tensor, category: Tensor, gamma: float = 2.0) -> Tensor:
    """Return (N,) `−(1 − p)^γ log p`, where p is the right class's share (Lin et al. 2017)."""
    entropy = functional.cross_entropy(logits, category, reduction="none")
    return (1 - (-entropy).exp()) ** gamma * entropy


def distribution_focal_loss(logits: Tensor, distance: Tensor) -> Tensor:
    """Teach (..., bins) logits the two bins on either side of (...) distances (Li et al. 2020).

    A distance past either end counts as that end.
    """
    bins = logits.shape[-1]
    gaps = distance.clamp(0, bins - 1)[..., None] - logits.new_tensor(range(bins))
    return -((1 - gaps.abs()).clamp(min=0) * logits.log_softmax(-1)).sum(-1)
