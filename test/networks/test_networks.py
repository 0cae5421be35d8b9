import math

import pytest

torch = pytest.importorskip("torch")

from tea_perception.networks import blocks, box_losses
from tea_perception.networks.yolov7_tiny import ImprovedYoloV7Tiny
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
    "mpdiou": 1 - IOU + (20**2 + 10**2 + 10**2 + 20**2) / (2 * 100**2),
}


@pytest.mark.parametrize("name", BOX_LOSSES)
def test_each_box_loss_has_the_value_of_its_formula(name):
    loss = box_losses.box_loss_named(name, 100)
    assert loss(A, B).item() == pytest.approx(WORKED_BY_HAND[name], abs=1e-5)
    same = A.clone().requires_grad_()
    loss(same, A).backward()
    assert loss(A, A).item() == pytest.approx(0, abs=1e-5)
    assert same.grad.isfinite().all()


def test_chained_pools_equal_parallel_ones():
    x = torch.randn(2, 8, 19, 23, generator=torch.Generator().manual_seed(0))
    assert torch.equal(blocks.Sppf(8, 8).pyramid(x), blocks.Spp(8, 8).pyramid(x))


def test_cbam_weighs_channels_and_then_places():
    torch.manual_seed(0)
    cbam, x = blocks.Cbam(16), torch.randn(1, 16, 9, 9)
    pool = torch.nn.functional
    pooled = cbam.mlp(pool.adaptive_max_pool2d(x, 1)) + cbam.mlp(pool.adaptive_avg_pool2d(x, 1))
    middle = x * pooled.sigmoid()
    places = cbam.spatial(torch.stack([middle.max(1).values, middle.mean(1)], 1)).sigmoid()
    torch.testing.assert_close(cbam(x), middle * places)


@pytest.mark.parametrize(("cbam", "heads"), [("8", [0]), ("none", []), ("16,32", [1, 2])])
def test_cbam_sits_only_on_the_heads_named(cbam, heads):
    network = ImprovedYoloV7Tiny(0.125, cbam)
    assert [n for n, h in enumerate(network.heads) if isinstance(h.attention, blocks.Cbam)] == heads


def test_full_width_has_about_the_published_six_million_parameters():
    count = sum(parameter.numel() for parameter in ImprovedYoloV7Tiny(1.0).parameters())
    assert count == pytest.approx(6.0e6, rel=0.16)
