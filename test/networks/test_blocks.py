"""Each block against a slower, plainer way of working out the same thing."""

from itertools import product

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.nn import functional

from tea_perception.networks.architectures.bkw_yolov8s import C2f, Stage
from tea_perception.networks.architectures.dense_yolov4 import DenseBlock
from tea_perception.networks.architectures.yolov7 import C3
from tea_perception.networks.layers import attention, blocks
from tea_perception.networks.layers.acmix import AcMix
from tea_perception.networks.layers.kernel_warehouse import Warehouse, WarehouseConv
from tea_perception.networks.layers.wavelet import haar

close = torch.testing.assert_close


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def unsettled(block):
    """Return it in evaluation mode, with batch norms that are not the identity."""
    for norm in block.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            for tensor in norm.weight, norm.bias, norm.running_mean, norm.running_var:
                tensor.uniform_(0.5, 1.5)
    return block.eval()


def normed(norm, x):
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    return (x - norm.running_mean[:, None, None]) * scale[:, None, None] + norm.bias[:, None, None]


def plain(conv, x, activation=lambda x: x * x.sigmoid(), dilation=1):
    y = functional.conv2d(x, conv[0].weight, padding="same", dilation=dilation)
    return activation(normed(conv[1], y))


def test_chained_pools_equal_parallel_ones():
    x = torch.randn(2, 8, 19, 23)
    assert torch.equal(blocks.Pyramid()(x), blocks.ParallelPyramid()(x))


def test_cbam_weighs_channels_and_then_places():
    cbam, x = attention.Cbam(16), torch.randn(1, 16, 9, 9)
    pools = functional.adaptive_max_pool2d, functional.adaptive_avg_pool2d
    middle = x * sum(cbam.mlp(pool(x, 1)) for pool in pools).sigmoid()
    places = cbam.spatial(torch.stack([middle.max(1).values, middle.mean(1)], 1)).sigmoid()
    close(cbam(x), middle * places)


def test_bam_has_the_value_of_its_formula():
    bam, x = unsettled(attention.Bam(16)), torch.randn(2, 16, 11, 13)
    channel = normed(bam.norm, bam.mlp(functional.adaptive_avg_pool2d(x, 1)))
    spatial = plain(bam.spatial[0], x, torch.relu)
    for layer in bam.spatial[1:3]:
        spatial = plain(layer, spatial, torch.relu, dilation=4)
    spatial = plain(bam.spatial[3], spatial, lambda x: x)
    close(bam(x), x * (1 + (channel + spatial).sigmoid()))


@pytest.mark.parametrize("size", [(2, 2), (6, 10), (32, 16)])
def test_haar_equals_pywavelets(size):
    pywt = pytest.importorskip("pywt")
    x = torch.randn(2, 3, *size)
    low, details = pywt.dwt2(x.numpy(), "haar")
    np.testing.assert_allclose(haar(x), np.concatenate([low, *details], 1), atol=1e-5)


def test_the_convolution_path_of_acmix_is_a_plain_convolution():
    mix, x = AcMix(8), torch.randn(2, 8, 6, 9)
    taps, projections = mix.taps.weight.view(3, 3, 4, 12), mix.project.weight.view(12, 2, 8)
    kernel = torch.einsum("yxhp,pdc->hdcyx", taps, projections).flatten(0, 1)
    close(mix.convolve(mix.project(x)), functional.conv2d(x, kernel, padding=1))


def test_the_attention_path_of_acmix_is_torchs_attention_within_a_window():
    mix, x = AcMix(8), torch.randn(2, 8, 6, 9)
    mix.position.normal_()
    places = list(product(range(6), range(9)))
    bias = torch.full((4, len(places), len(places)), -torch.inf)
    for (i, (y, x0)), (j, (v, u)) in product(enumerate(places), repeat=2):
        if max(abs(v - y), abs(u - x0)) <= 3:
            bias[:, i, j] = mix.position[:, 7 * (v - y + 3) + u - x0 + 3]
    query, key, value = mix.project(x).view(2, 3, 4, 2, -1).transpose(3, 4).unbind(1)
    wanted = functional.scaled_dot_product_attention(query, key, value, bias)
    wanted = wanted.transpose(2, 3).reshape(x.shape)
    close(mix(x), wanted + mix.convolve(mix.project(x)))
    mix.rates.copy_(torch.tensor([2.0, 0.0]))
    close(mix(x), 2 * wanted)


def kernel_of(cells):
    """Lay (outputs, inputs) cells out tap by tap, and then block of outputs by block."""
    kernel = torch.empty(len(cells) // 9, 4, 4, 3, 3)
    for number, cell in enumerate(cells):
        kernel[number // 9, :, :, number % 9 // 3, number % 3] = cell
    return kernel.flatten(0, 1)


def test_at_temperature_one_each_layer_has_its_own_fixed_cells():
    warehouse, x = Warehouse(4, 27), torch.randn(3, 4, 8, 10)
    first, second = WarehouseConv(warehouse, 8, 2).eval(), WarehouseConv(warehouse, 4).eval()
    cells = warehouse.cells[..., 0].unbind(2)
    for layer, own, stride in (first, cells[:18], 2), (second, cells[18:], 1):
        layer.attention[-1].weight.normal_()
        close(layer(x), layer.finish(functional.conv2d(x, kernel_of(own), None, stride, 1)))


def test_a_cooler_warehouse_mixes_a_kernel_for_each_image():
    warehouse, x = Warehouse(4, 12), torch.randn(2, 4, 5, 5)
    layer = WarehouseConv(warehouse, 4).eval()
    layer.attention[-1].weight.normal_()
    warehouse.temperature.fill_(0.25)
    for image, found in zip(x, layer(x), strict=True):
        z = layer.attention(image.mean((1, 2))).view(9, 12)
        weights = 0.75 * z / z.abs().sum(1, keepdim=True) + 0.25 * torch.eye(9, 12)
        kernel = kernel_of([(warehouse.cells[..., 0] * row).sum(2) for row in weights])
        close(found, layer.finish(functional.conv2d(image[None], kernel, padding=1))[0])


def test_the_temperature_falls_linearly_and_never_rises():
    warehouse, seen = Warehouse(4, 9), []
    for progress in 0, 0.025, 0.05, 0.1, 0.5, 0:
        warehouse.cool(progress)
        seen.append(warehouse.temperature.item())
    assert seen == pytest.approx([1, 0.75, 0.5, 0, 0, 0])


def test_a_stage_assigns_every_cell_of_its_warehouse_once():
    layers = [m for m in Stage(4, 2).modules() if isinstance(m, WarehouseConv)]
    assert torch.equal(torch.cat([layer.assigned for layer in layers]), torch.eye(54))


def test_each_layer_of_a_dense_block_sees_all_before_it_through_mish():
    def mish(x):
        return x * torch.tanh(torch.log(1 + x.exp()))

    block, seen = unsettled(DenseBlock(8)), [torch.randn(2, 8, 5, 5)]
    for narrow, wide in block.layers:
        seen.append(plain(wide, plain(narrow, torch.cat(seen, 1), mish), mish))
    close(block(seen[0]), plain(block.transition, torch.cat(seen, 1), mish))


def test_c3_sends_one_of_two_branches_through_bottlenecks():
    block, x = unsettled(C3(6, 8)), torch.randn(2, 6, 5, 5)
    main = plain(block.main[0], x)
    for first, second in block.main[1:]:
        main = main + plain(second, plain(first, main))
    close(block(x), plain(block.mix, torch.cat([plain(block.bypass, x), main], 1)))


def test_c2f_mixes_both_halves_with_the_result_of_every_unit():
    block, x = unsettled(C2f(6, 8, [torch.nn.Tanh(), torch.nn.Sigmoid()])), torch.randn(2, 6, 5, 5)
    entry = plain(block.entry, x)
    chain = [entry[:, 4:].tanh(), entry[:, 4:].tanh().sigmoid()]
    close(block(x), plain(block.mix, torch.cat([entry, *chain], 1)))
