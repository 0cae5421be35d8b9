import numpy as np
import pytest

pytest.importorskip("embreex")

from tea_perception import InputError, Settings, open_source
from tea_perception.simulation.rig import Rig
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.sources.bag_writer import write_bag


def test_a_recorded_rig_looks_at_one_moving_point_from_different_sides(tmp_path):
    scene = Scene(Scenario(200, frames=2, ideal_depth=True))
    rig, picture = Rig(scene, 3), (np.zeros((720, 1280, 3), np.uint8), np.ones((720, 1280)))
    write_bag(tmp_path / "bag", rig.frames(lambda *_: picture), compressed=True)
    frames = list(open_source(tmp_path, Settings(target_frame="world", cameras=rig.names)))
    assert [frame.source for frame in frames] == ["camera1", "camera2", "camera3"] * 2
    aims = np.reshape([f.target.pose.apply(np.array([0, 0, 0.25])) for f in frames], (2, 3, 3))
    np.testing.assert_allclose(aims - aims[0, 0], [[(0, 0, 0)] * 3, [(0.012, 0, 0)] * 3], atol=1e-6)
    ahead = np.array([frame.target.pose.rotation[:, 2] for frame in frames[:3]])
    assert (ahead @ ahead.T)[np.triu_indices(3, 1)].max() < np.cos(np.radians(30))
    with pytest.raises(InputError, match="from 2 to 8 cameras"):
        Rig(scene, 0)
