"""The teacher: DINOv2 (Oquab et al. 2023) with the close reader's outputs, and its training.

    ./run python tools/model/teacher.py OUT --data DIR --stream DIR --share 1 3

It is far too slow for a robot, but tells real shoots from leaves after few labels.
"""

import argparse
import itertools
import os
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from tea_perception.core.arrays import NamedArrays
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.core.reader_config import Window
from tea_perception.models.model_info import ModelInfo
from tea_perception.models.weights import write_tensors
from tea_perception.networks.layers.blocks import constant
from tea_perception.networks.layers.reading_head import MAP_STRIDE, MAPS, VERDICTS, decode
from tea_perception.networks.losses.reading_loss import reading_loss
from tea_perception.networks.losses.targets import Raw
from tea_perception.training.courses import bank_of
from tea_perception.training.planning import weigh_sources
from tea_perception.training.samples.windows import Windows

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from transformers import AutoModel

PRETRAINED = "facebook/dinov2-small"
WINDOW = Window((112, 224), (56.0, 118.0), 70.0)
"""Its sides are also multiples of DINOv2's patches."""
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_PATCH_PX, _FINE = 14, 48
_MEAN, _SIGMA = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
_HEAD_RATE, _TOP_RATE, _RATE_DECAY, _FROZEN_LAYERS = 1e-3, 1.2e-4, 0.8, 3
"""The lower layers stay nearly as they are, since what they know of real pictures is the point."""


class Teacher(nn.Module):
    def __init__(self, pretrained: str) -> None:
        super().__init__()
        self.backbone = AutoModel.from_pretrained(pretrained, dtype=torch.float32)
        width = self.backbone.config.hidden_size
        self.maps = nn.Sequential(nn.Conv2d(width, 16 * _FINE, 1), nn.PixelShuffle(4), nn.GELU())
        self.out = nn.Sequential(
            nn.Conv2d(_FINE, _FINE, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(_FINE, len(KEYPOINTS) * MAPS, 1),
        )
        self.verdicts = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear((1 + len(KEYPOINTS)) * width, width),
            nn.GELU(),
            nn.Linear(width, 1 + len(GRADES) + len(KEYPOINTS) * VERDICTS),
        )

    def forward(self, rgb: Tensor) -> Raw:
        x = rgb.float()
        x = ((x - constant(_MEAN, x)) / constant(_SIGMA, x)).permute(0, 3, 1, 2)
        patches, cells = ([side // px for side in x.shape[2:]] for px in (_PATCH_PX, MAP_STRIDE))
        with torch.autocast(x.device.type, torch.bfloat16, x.is_cuda):
            tokens = self.backbone(x).last_hidden_state
            fine = self.maps(tokens[:, 1:].mT.unflatten(2, patches))
            maps = self.out(functional.interpolate(fine, cells, mode="bilinear")).float()
            heat = maps[:, ::MAPS].detach().flatten(2).softmax(2).unflatten(2, cells)
            heat = functional.normalize(
                functional.adaptive_avg_pool2d(heat, (patches[0], patches[1])).flatten(2), 1, 2
            )
            verdicts = self.verdicts(torch.cat([tokens[:, :1], heat @ tokens[:, 1:]], 1).flatten(1))
        return maps.flatten(2).unflatten(1, (-1, MAPS)), verdicts.float()

    @torch.inference_mode()
    def run(self, inputs: NamedArrays) -> NamedArrays:
        """Stand in for a model's reader."""
        outputs = decode(WINDOW, *self(torch.from_numpy(inputs["rgb"]).to(DEVICE))).outputs()
        return {name: output.cpu().numpy() for name, output in outputs.items()}


def train(teacher: Teacher, arguments: argparse.Namespace) -> None:
    sources = weigh_sources(
        arguments.data, arguments.stream, arguments.share, [], arguments.corrections
    )
    splits = [source.read(ModelInfo(1, 640)) for source in sources]
    bank, layers = bank_of(sources, splits, DEVICE), teacher.backbone.encoder.layer[_FROZEN_LAYERS:]
    teacher.backbone.requires_grad_(False)
    heads = [parameter for parameter in teacher.parameters() if parameter.requires_grad]
    groups = [{"params": heads, "peak": _HEAD_RATE}] + [
        {"params": list(layer.requires_grad_().parameters()), "peak": _TOP_RATE * _RATE_DECAY**n}
        for n, layer in enumerate(reversed(layers))
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    windows, rng, started = Windows(bank, WINDOW), np.random.default_rng(0), time.monotonic()
    for step in (bar := tqdm(itertools.count(), mininterval=1)):
        if (progress := (time.monotonic() - started) / 60 / arguments.minutes) >= 1:
            return
        bank.advance(step)
        rgb, targets = windows.batch(arguments.windows, rng)
        terms = reading_loss(WINDOW, teacher(rgb), targets)
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        nn.utils.clip_grad_norm_(teacher.parameters(), 5.0)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min((step + 1) / 100, 1.5 * (1 - progress), 1)
        optimiser.step()
        if step % 50 == 0:
            bar.set_postfix({name: term.item() for name, term in terms.items()}, refresh=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("out", type=Path)
    add("--data", type=Path, action="append", default=[])
    add("--stream", type=Path, action="append", default=[])
    add("--share", type=float, nargs="+")
    add("--corrections", type=Path)
    add("--pretrained", default=PRETRAINED, help="a name on the Hugging Face hub, or a folder")
    add("--minutes", type=float, default=4)
    add("--windows", type=int, default=256)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    teacher = Teacher(arguments.pretrained).to(DEVICE).train()
    train(teacher, arguments)
    write_tensors(arguments.out, teacher.state_dict(), {})


if __name__ == "__main__":
    main()
