import pytest

torch = pytest.importorskip("torch")

from tea_perception.training.muon import Muon


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_it_steps_as_torchs_own_does_within_bfloat16(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = start.clone(), start.clone()
    muon = Muon([ours], 0.5)
    muon.param_groups[0]["lr"] = 0.01
    oracle = torch.optim.Muon([theirs], 0.01, 0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.clone()
        muon.step()
        oracle.step()
    assert (ours - theirs).norm() < 0.02 * (theirs - start).norm()
    torch.testing.assert_close(muon.state[ours], oracle.state[theirs])
