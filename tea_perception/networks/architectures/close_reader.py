"""A small second network, which reads one shoot's grade and nodes from a close, upright window."""

import torch
from torch import Tensor, nn

from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.core.reader_config import ReaderConfig
from tea_perception.networks.layers.blocks import Conv, constant, standardise, upsample
from tea_perception.networks.layers.reading_head import MAPS, VERDICTS, cell_centres, decode
from tea_perception.networks.losses.targets import Raw
from tea_perception.networks.network import Network


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> Conv:
    # ONNX Runtime folds a ReLU into its convolution.
    return Conv(inputs, outputs, kernel, stride, activation=nn.ReLU)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _conv(channels, channels), Conv(channels, channels, 3, activation=nn.Identity)
        )

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.layers(x)).relu()


class CloseReader(Network):
    """Each keypoint is a peak on a map, where the detector's would fall between bud and leaf."""

    OUTPUTS = ("score", "grade_probabilities", "keypoints_xyz", "visible", "spread_px")
    FREE_AXES = {"rgb": {0: "windows"}}  # noqa: RUF012

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        self.window = config.window
        (c2, c4, c8, c16), (width, height) = config.channels, config.window.size_xy
        blocks8, blocks16 = (range(count) for count in config.blocks)
        self.stage4 = nn.Sequential(_conv(3, c2, 3, 2), _conv(c2, c4, 3, 2), _conv(c4, c4))
        self.stage8 = nn.Sequential(_conv(c4, c8, 3, 2), *(_Residual(c8) for _ in blocks8))
        self.stage16 = nn.Sequential(_conv(c8, c16, 3, 2), *(_Residual(c16) for _ in blocks16))
        self.from16, self.down8 = _conv(c16, c8, 1), _conv(c8, c8)
        self.from8, self.down4 = _conv(c8, c4, 1), _conv(c4, c4)
        self.maps = nn.Conv2d(c4, len(KEYPOINTS) * MAPS, 1)
        cells = (width // 16) * (height // 16)
        self.place = nn.Parameter(torch.zeros(c8, height // 8, width // 8))
        self.summary = _conv(c16, c4 // 2, 1)
        self.verdicts = nn.Sequential(
            _conv(cells * (c4 // 2) + len(KEYPOINTS) * (c4 + 3), 3 * c8, 1),
            _conv(3 * c8, 2 * c8, 1),
            nn.Flatten(),
            nn.Linear(2 * c8, 1 + len(GRADES) + len(KEYPOINTS) * VERDICTS),
        )

    def example_inputs(self) -> dict[str, Tensor]:
        return {"rgb": torch.zeros(2, *self.window.size_xy[::-1], 3, dtype=torch.uint8)}

    def forward(self, rgb: Tensor) -> Raw:
        """Map (B, H, W, 3) bytes to (B, keypoints, `MAPS`, cells) maps, and (B, ...) verdicts."""
        x4 = self.stage4(standardise(rgb))
        x8 = self.stage8(x4)
        x16 = self.stage16(x8)
        x8 = self.down8(x8 + upsample(self.from16(x16)) + self.place)
        x4 = self.down4(x4 + upsample(self.from8(x8)))
        maps = self.maps(x4).flatten(2).reshape(-1, len(KEYPOINTS), MAPS, x4[0, 0].numel())
        # The verdicts see what lies at each keypoint, where that is, and how sure its map is.
        heat = maps[:, :, 0].detach().softmax(2)
        there = heat @ x4.flatten(2).transpose(1, 2)
        where = (
            heat @ cell_centres(self.window, heat).T - constant(self.window.node_xy, heat)
        ) / 10
        sure = 10 * heat.square().sum(2).sqrt()
        seen = torch.cat([part.flatten(1) for part in (self.summary(x16), there, where, sure)], 1)
        return maps, self.verdicts(seen[..., None, None])

    def candidates(self, rgb: Tensor, *_: Tensor) -> tuple[Tensor, ...]:
        """Return a reading of each window."""
        outputs = decode(self.window, *self(rgb)).outputs()
        return tuple(outputs[name] for name in self.OUTPUTS)
