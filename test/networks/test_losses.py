import math

import pytest

torch = pytest.importorskip("torch")

from tea_perception.networks.architectures.box_heads import DistributionHead
from tea_perception.networks.losses import box_losses
from tea_perception.networks.losses.class_losses import distribution_focal_loss, focal_loss
from tea_perception.training.recipe import BOX_LOSSES

A, B = torch.tensor([0.0, 0, 40, 20]), torch.tensor([20.0, 10, 50, 40])
IOU = 200 / 1500
V = 4 / math.pi**2 * (math.atan(2) - math.atan(1)) ** 2
WORKED_BY_HAND = {
    "nwd-iou": 0.5 * (1 - math.exp(-math.sqrt(15**2 + 15**2 + 5**2 + 5**2) / 36)) + 0.5 * (1 - IOU),
    "giou": 1 - IOU + 500 / 2000,
    "diou": 1 - IOU + 450 / 4100,
    "ciou": 1 - IOU + 450 / 4100 + V * V / (1 - IOU + V),
    "alpha-iou": 1 - IOU**3,
    "alpha-ciou": 1 - IOU**3 + (450 / 4100) ** 3 + (V * V / (1 - IOU + V)) ** 3,
    "wise-iou": math.sqrt(1 - IOU) * math.exp(450 / 4100) * (1 - IOU),
    "mpdiou": 1 - IOU + (20**2 + 10**2 + 10**2 + 20**2) / (2 * 100**2),
}


@pytest.mark.parametrize("name", BOX_LOSSES)
def test_each_box_loss_has_the_value_of_its_formula(name):
    loss = box_losses.box_loss_named(name, 100)
    assert loss(A, B).item() == pytest.approx(WORKED_BY_HAND[name], abs=3e-7)
    same = A.clone().requires_grad_()
    loss(same, A).backward()
    assert loss(A, A).item() == pytest.approx(0, abs=1e-5)
    assert same.grad.isfinite().all()


def test_wise_iou_weighs_a_box_against_the_running_mean():
    loss, mean = box_losses.WiseIouLoss(), 0.99 + 0.01 * (1 - IOU)
    loss(A, B)
    assert loss(A, B).item() == pytest.approx(WORKED_BY_HAND["wise-iou"] / math.sqrt(mean))


def test_wise_iou_learns_neither_through_its_focus_nor_its_enclosing_box():
    # Apart, IoU has no slope, so all that is left pulls the centres together.
    box, far = A.clone().requires_grad_(), torch.tensor([60.0, 0, 100, 20])
    box_losses.WiseIouLoss()(box, far).backward()
    slope = -60 / 10_400 * math.exp(3600 / 10_400)
    assert box.grad.tolist() == pytest.approx([slope, 0, slope, 0])


def test_focal_loss_has_the_value_of_its_formula():
    logits = torch.tensor([[0.7, 0.2, 0.1]] * 2).log() + 3
    wanted = [-(0.3**2) * math.log(0.7), -(0.9**2) * math.log(0.1)]
    assert focal_loss(logits, torch.tensor([0, 2])).tolist() == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize(
    ("distance", "wanted"),
    [
        (1.25, -0.75 * math.log(0.2) - 0.25 * math.log(0.3)),
        (2.0, -math.log(0.3)),
        (-1.0, -math.log(0.1)),
        (9.0, -math.log(0.4)),
    ],
)
def test_distribution_focal_loss_has_the_value_of_its_formula(distance, wanted):
    logits = torch.tensor([0.1, 0.2, 0.3, 0.4]).log()
    assert distribution_focal_loss(logits, torch.tensor(distance)).item() == pytest.approx(wanted)


def test_the_anchor_free_head_puts_each_edge_at_the_mean_of_its_bins():
    edges = torch.full((4, 16), -99.0)
    edges[0, 1] = edges[1, 2] = edges[1, 3] = edges[2, 0] = edges[3, 15] = 0
    raw, cell = torch.cat([edges.flatten(), torch.zeros(1)]), torch.tensor([[100.0, 60, 8, 24]])
    xyxy, score = DistributionHead([8], 1).decode(raw[None, None], cell)
    assert xyxy.flatten().tolist() == pytest.approx([92, 40, 100, 180])
    assert score.item() == 0.5
