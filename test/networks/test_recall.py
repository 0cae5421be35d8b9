import pytest

torch = pytest.importorskip("torch")

from tea_perception.networks.losses.recall import recalled_mask, recalled_points

NAN = float("nan")


@pytest.mark.parametrize(
    ("tip", "wanted"),
    [
        ([NAN] * 4, [[10, 10, 3, 0.5], [10, 50, 7, 0.5]]),
        ([12, 10, NAN, 1], [[12, 10, 3, 1], [10, 50, 7, 0.5]]),
        ([40, 10, NAN, 1], [[40, 10, 3, 1], [NAN] * 4]),
    ],
    ids=["a box alone", "the teacher agrees", "the teacher is blind"],
)
def test_a_teacher_places_unmarked_points_only_if_it_finds_the_marked_ones(tip, wanted):
    points, xyz = torch.tensor([[tip, [NAN] * 4]]), torch.tensor([[[10.0, 10, 3], [10, 50, 7]]])
    filled = recalled_points(points, xyz, torch.zeros(1, 2), torch.tensor([40.0]))
    torch.testing.assert_close(filled, torch.tensor([wanted]), equal_nan=True)


def test_a_teacher_fills_a_mask_only_if_it_sees_the_stems_that_are_known():
    mask = torch.tensor([[[1, NAN, 0]], [[1, NAN, 0]], [[NAN, NAN, 0]]])
    logits = torch.tensor([[[20.0, -20, 20]], [[-20, -20, 20]], [[-20, 20, 20]]])
    wanted = torch.tensor([[[1, 0, 0]], [[1, NAN, 0]], [[0, 1, 0]]])
    torch.testing.assert_close(recalled_mask(mask, logits), wanted, equal_nan=True)
