"""The losses of boxes, which are (..., 4) `xyxy`, taken pair by pair."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

NWD_SCALE_PX = 36.0
"""The paper's C: about the mean side of a training box at the network's input."""
_TINY = 1e-7

BoxLoss = Callable[[Tensor, Tensor], Tensor]


def iou(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union."""
    shared, union = _shared_and_union(a, b)
    return shared / union


def nwd(a: Tensor, b: Tensor, scale_px: float = NWD_SCALE_PX) -> Tensor:
    """Normalised Wasserstein distance (Wang et al. 2021): 1 for equal boxes.

    Unlike IoU it still has a slope when small boxes do not touch.
    """
    low, high = (a - b).chunk(2, -1)
    centre_and_half_size = torch.cat([high + low, high - low], -1) / 2
    return torch.exp(-torch.linalg.vector_norm(centre_and_half_size, dim=-1) / scale_px)


def nwd_iou_loss(a: Tensor, b: Tensor, alpha: float = 0.5) -> Tensor:
    return alpha * (1 - nwd(a, b)) + (1 - alpha) * (1 - iou(a, b))


def giou_loss(a: Tensor, b: Tensor) -> Tensor:
    """Adds the empty share of the enclosing box (Rezatofighi et al. 2019)."""
    shared, union = _shared_and_union(a, b)
    return 2 - shared / union - union / (_enclosing_sides(a, b).prod(-1) + _TINY)


def diou_loss(a: Tensor, b: Tensor) -> Tensor:
    """Adds the squared distance between the centres (Zheng et al. 2020)."""
    return 1 - iou(a, b) + _centre_gap2(a, b) / _diagonal2(a, b)


def ciou_loss(a: Tensor, b: Tensor) -> Tensor:
    """DIoU plus a term for the aspect ratio (Zheng et al. 2020)."""
    return diou_loss(a, b) + _aspect_term(a, b)


def alpha_iou_loss(a: Tensor, b: Tensor, alpha: float = 3.0) -> Tensor:
    """A power of IoU, which stresses boxes that nearly fit (He et al. 2021)."""
    return 1 - iou(a, b) ** alpha


def alpha_ciou_loss(a: Tensor, b: Tensor, alpha: float = 3.0) -> Tensor:
    """CIoU with each of its terms raised to that power (He et al. 2021)."""
    distance = _centre_gap2(a, b) / _diagonal2(a, b)
    return alpha_iou_loss(a, b, alpha) + distance**alpha + _aspect_term(a, b) ** alpha


def mpdiou_loss(a: Tensor, b: Tensor, image_diagonal_px: float) -> Tensor:
    """Adds the squared distances between like corners (Ma and Xu 2023)."""
    return 1 - iou(a, b) + (a - b).square().sum(-1) / image_diagonal_px**2


class WiseIouLoss(nn.Module):
    """Wise-IoU v2 (Tong et al. 2023): a box that fits worse than most have lately counts more."""

    mean: Tensor

    def __init__(self, gamma: float = 0.5, momentum: float = 0.01) -> None:
        super().__init__()
        self.gamma, self.momentum = gamma, momentum
        self.register_buffer("mean", torch.tensor(1.0))

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        loss = 1 - iou(a, b)
        focus = (loss.detach().clamp(min=0) / self.mean) ** self.gamma
        if loss.numel():
            self.mean.lerp_(loss.detach().mean(), self.momentum)
        return focus * torch.exp(_centre_gap2(a, b) / _diagonal2(a, b).detach()) * loss


class _Stateless(nn.Module):
    def __init__(self, loss: BoxLoss) -> None:
        super().__init__()
        self.forward = loss


def box_loss_named(name: str, image_side_px: int) -> nn.Module:
    """Return a `BoxLoss` whose state, if it has any, a checkpoint can hold."""
    losses: dict[str, BoxLoss] = {
        "nwd-iou": nwd_iou_loss,
        "ciou": ciou_loss,
        "diou": diou_loss,
        "giou": giou_loss,
        "alpha-iou": alpha_iou_loss,
        "alpha-ciou": alpha_ciou_loss,
        "mpdiou": lambda a, b: mpdiou_loss(a, b, math.sqrt(2) * image_side_px),
    }
    return WiseIouLoss() if name == "wise-iou" else _Stateless(losses[name])


def _centre_gap2(a: Tensor, b: Tensor) -> Tensor:
    low, high = (a - b).chunk(2, -1)
    return ((low + high) / 2).square().sum(-1)


def _diagonal2(a: Tensor, b: Tensor) -> Tensor:
    return _enclosing_sides(a, b).square().sum(-1) + _TINY


def _aspect_term(a: Tensor, b: Tensor) -> Tensor:
    angle_a, angle_b = (torch.atan2(*_sides(box).unbind(-1)) for box in (a, b))
    v = (2 / math.pi * (angle_a - angle_b)).square()
    return (v / (1 - iou(a, b) + v + _TINY)).detach() * v


def _sides(xyxy: Tensor) -> Tensor:
    return xyxy[..., 2:] - xyxy[..., :2]


def _enclosing_sides(a: Tensor, b: Tensor) -> Tensor:
    return torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])


def _shared_and_union(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    sides = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    shared = sides.clamp(min=0).prod(-1)
    return shared, _sides(a).prod(-1) + _sides(b).prod(-1) - shared + _TINY
