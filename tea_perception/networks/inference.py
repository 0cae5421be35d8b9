"""The network with its decoding: the graph that every back end runs."""

import torch
from torch import Tensor, nn

from tea_perception.networks.yolov7_tiny import cell_grid, decode, score_logits


class InferenceGraph(nn.Module):
    """Decodes only the cells whose best anchor passes the threshold."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor, threshold: Tensor) -> tuple[Tensor, ...]:
        """Map (1, H, W, 3) bytes and a scalar to the fields of `detection.backends.Outputs`."""
        raw, mask_logits = self.network(rgb)
        logit, anchor = score_logits(raw[0]).max(1)
        score = logit.sigmoid()
        cells = torch.nonzero(score >= threshold)[:, 0]
        grid = cell_grid(rgb.shape[1], rgb.shape[2]).to(raw.device)
        found = decode(raw[0, cells], grid[cells], anchor[cells])
        return (
            found.xyxy,
            score[cells],
            found.grade_logits.softmax(1),
            found.keypoints_xyz,
            found.visible_logits.sigmoid(),
            found.spread_px,
            mask_logits[0],
        )
