import pytest

torch = pytest.importorskip("torch")

from tea_perception.networks.layers.anchors import cell_grid
from tea_perception.networks.layers.shoot_head import Head, all_boxes, score_logits
from tea_perception.networks.losses.assignment import assign
from tea_perception.networks.losses.bud_aims import aim_at_buds
from tea_perception.networks.losses.targets import Certainty, Targets

GRID = cell_grid(256, 256)
NAN = [torch.nan] * 4
BOX = [20.0, 20, 220, 220]


def answers(keypoints, share=1.0, sure_at=None, chance=1.0, judged=True):
    """Return the centres of the cells that answer for one large shoot, and of those excused."""
    raw = torch.zeros(1, len(GRID), Head(8, False).out.out_channels)
    score_logits(raw)[:] = -12
    if sure_at is not None:
        score_logits(raw)[0, (GRID[:, :2] == torch.tensor(sure_at)).all(1)] = 5
    columns = [0], [BOX], [1], [share], [keypoints], [0.0]
    known = [chance], [True], [True], [[[judged] * 128] * 128]
    targets, boxes, logits = (
        Targets(*map(torch.tensor, columns), None, Certainty(*map(torch.tensor, known))),
        all_boxes(raw, GRID),
        score_logits(raw),
    )
    chosen = assign(boxes, logits, GRID, targets, aim_at_buds(raw, boxes, logits, GRID, targets))
    return GRID[chosen.cell, :2], GRID[chosen.counted[0, :, 0] < 1, :2]


def marked():
    return [[50, 20, 0, 1], [50, 60, 0, 1], [50, 64, 0, 1], NAN, NAN]


def test_the_cells_on_the_bud_answer_even_if_most_leaves_are_hidden():
    cells, excused = answers(marked(), share=0.2)
    assert len(cells) and not len(excused)
    assert (cells - torch.tensor([50, 50])).abs().max() < 48


def test_a_hidden_bud_is_no_target_and_excuses_only_its_own_place():
    cells, excused = answers(marked(), chance=0.25)
    assert not len(cells) and len(excused)
    assert (excused - torch.tensor([50, 50])).abs().max() < 30


def test_where_nothing_is_judged_only_the_shoot_is_taught():
    cells, excused = answers(marked(), judged=False)
    assert len(cells) and len(excused) >= len(GRID) - len(cells)


def test_a_box_without_points_is_taught_where_the_network_already_finds_it():
    cells, _ = answers([NAN] * 5, sure_at=[48.0, 48.0])
    assert [48, 48] in cells.tolist()
