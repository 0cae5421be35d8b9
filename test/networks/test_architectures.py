from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.utils.flop_counter import FlopCounterMode

from tea_perception.models.backends import load_backend
from tea_perception.models.catalogue import ARCHITECTURES
from tea_perception.models.model_info import ModelInfo
from tea_perception.models.weights import build_network, load_network, write_tensors
from tea_perception.networks.architectures.box_heads import AnchorHead, DistributionHead
from tea_perception.networks.architectures.yolov7_tiny import ImprovedYoloV7Tiny
from tea_perception.networks.layers.anchors import cell_grid
from tea_perception.networks.layers.attention import Cbam
from tea_perception.networks.losses.box_losses import box_loss_named, iou
from tea_perception.networks.losses.targets import Targets
from tea_perception.training.export import export
from tea_perception.training.recipe import recipe_from

INFO = ModelInfo(0.125, 96, cbam="8", pooling="sppf")
BOXES = torch.tensor([[10.0, 12, 30, 28], [20, 10, 120, 90], [40, 30, 90, 80]])
PAPERS_PARAMETERS = {
    # The shoot network's keypoint and mask heads are not in its paper.
    "improved-yolov7-tiny": (6.0, 0.16),
    "improved-yolov7": (33.7, 0.1),
    "cbam-tealeafnet": (3.16, 0.1),
}


def targets(count):
    return Targets(
        image=torch.tensor([0, 1, 1])[:count],
        xyxy=BOXES[:count],
        category=torch.tensor([0, 3, 1])[:count],
        share=torch.ones(count),
        keypoints=torch.rand(count, 5, 4),
        mask=torch.rand(2, 48, 64),
    )


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_it_learns_is_saved_loads_and_agrees_with_its_onnx(name, tmp_path):
    torch.manual_seed(0)
    info = replace(INFO, architecture=name)
    network, rgb = build_network(info), torch.randint(256, (2, 96, 128, 3), dtype=torch.uint8)
    box_loss = box_loss_named(recipe_from(name, "paper", {}).box_loss, 96)
    optimiser, losses = torch.optim.Adam(network.parameters(), 0.002), []
    network.anneal(0.05)
    for _ in range(6):
        optimiser.zero_grad()
        losses.append(sum(network.losses(network(rgb), targets(3), box_loss).values()))
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < losses[0]
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    # Left with its first statistics, a network this young gives the same for any image.
    torch.optim.swa_utils.update_bn([rgb], network)

    write_tensors(tmp_path / "m.safetensors", network.state_dict(), info.to_metadata())
    loaded, loaded_info = load_network(tmp_path / "m.safetensors")
    assert loaded_info == info
    torch.testing.assert_close(loaded(rgb), network.eval()(rgb), rtol=0, atol=0)

    export(tmp_path / "m.safetensors", tmp_path / "m.onnx")
    own, onnx = (load_backend(tmp_path / n, "cpu", 2) for n in ("m.safetensors", "m.onnx"))
    assert onnx.info == info
    for size in (160, 224), (32, 64):
        image = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
        inputs = {"threshold": np.array(0, np.float32), "rgb": image[None]}
        found = onnx.run(inputs)
        assert tuple(found) == network.OUTPUTS
        for output, wanted in own.run(inputs).items():
            assert wanted.size
            np.testing.assert_allclose(found[output], wanted, rtol=2e-3, atol=1e-2 * wanted.std())
        assert not len(onnx.run(inputs | {"threshold": np.array(1.1, np.float32)})["xyxy"])


@pytest.mark.parametrize(
    ("kind", "loss"),
    [(AnchorHead, "ciou"), (AnchorHead, "alpha-ciou"), (DistributionHead, "wise-iou")],
)
def test_outputs_that_satisfy_a_heads_loss_decode_to_the_labels_and_nothing_else(kind, loss):
    torch.manual_seed(0)
    head, grid, labels = kind([8] * 3, 4), cell_grid(96, 128), targets(3)
    raw = head([torch.randn(2, 8, 96 // s, 128 // s) for s in (8, 16, 32)]).detach()
    optimiser, box_loss = torch.optim.Adam([raw.requires_grad_()], 0.1), box_loss_named(loss, 96)
    for _ in range(300):
        optimiser.zero_grad()
        sum(head.losses(raw, grid, labels, box_loss).values()).backward()
        optimiser.step()
    xyxy, scores = head.decode(raw, grid)
    image, cell, anchor, category = torch.nonzero(scores > 0.3).T
    right = (image[:, None] == labels.image) & (category[:, None] == labels.category)
    right &= iou(xyxy[image, cell, anchor, None], labels.xyxy) > 0.7
    assert right.any(0).all() and right.any(1).all()


@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if "yolo" in name])
def test_a_batch_without_labels_still_teaches_every_weight_something_finite(name):
    network = build_network(replace(INFO, architecture=name))
    raw = network(torch.zeros(2, 96, 128, 3, dtype=torch.uint8))
    box_loss = box_loss_named("wise-iou", 96)
    sum(network.losses(raw, targets(0), box_loss).values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    assert box_loss.mean == 1


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_listed_size_is_the_networks_and_near_the_papers(name):
    size = ARCHITECTURES[name].size
    info = replace(INFO, architecture=name, width=1.0, classes=tuple("abcdef"[: size.classes]))
    network = build_network(info).eval()
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network(torch.zeros(1, size.input_px, size.input_px, 3))
    million = sum(parameter.numel() for parameter in network.parameters()) / 1e6
    assert million == pytest.approx(size.million_parameters, abs=0.005)
    assert counter.get_total_flops() / 1e9 == pytest.approx(size.gflops, abs=0.005)
    assert recipe_from(name, "paper", {}).input_size == size.input_px
    if name in PAPERS_PARAMETERS:
        assert million == pytest.approx(*PAPERS_PARAMETERS[name])


def test_tealeafnet_has_the_papers_stages_and_fusions():
    network, shapes = build_network(replace(INFO, architecture="cbam-tealeafnet", width=1.0)), []
    for stage in network.stages:
        stage.register_forward_pre_hook(lambda _, x: shapes.append(tuple(x[0].shape[1:3])))
    network(torch.zeros(2, 224, 224, 3))
    assert [len(stage) for stage in network.stages] == [2, 2, 3, 4, 1]
    assert shapes == [(16, 112), (48, 56), (80, 28), (160, 14), (160, 7)]


@pytest.mark.parametrize(("cbam", "heads"), [("8", [0]), ("none", []), ("16,32", [1, 2])])
def test_cbam_sits_only_on_the_heads_named(cbam, heads):
    network = ImprovedYoloV7Tiny(0.125, cbam)
    assert [n for n, h in enumerate(network.heads) if isinstance(h.attention, Cbam)] == heads
