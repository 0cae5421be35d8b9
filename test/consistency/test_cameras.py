from dataclasses import replace

import numpy as np
import pytest

from support.scenes import THREE, assert_cuts, orbit, pipeline, view
from tea_perception import InputError, Pose, Settings, open_source
from tea_perception.consistency.cameras import CameraChecks, agreed_slip
from tea_perception.sources.bag_writer import write_bag

NAMES = ("front", "side")


def frames(index, front=THREE, side=THREE):
    """The second camera's clock runs a little behind."""
    for name, shoots, degrees, late_ns in ("front", front, 0, 0), ("side", side, 50, 20_000_000):
        frame = view(shoots, index, pose=orbit(degrees))
        stamp_ns = frame.stamp_ns - late_ns
        yield replace(frame, source=name, frame_id=f"{name}_optical", stamp_ns=stamp_ns)


def test_the_cameras_of_a_bag_make_one_map_with_steady_approaches(tmp_path, caplog):
    front, side = ([replace(s, detected=s is not THREE[n]) for s in THREE] for n in (0, 2))
    write_bag(tmp_path / "bag", (frame for n in range(6) for frame in frames(n, front, side)))
    pipe = pipeline(cameras=(*NAMES, "rear"))
    results = [pipe.process(frame) for frame in open_source(tmp_path / "bag", pipe.settings)]
    assert len(results) == 12 and "going on without camera rear" in caplog.text
    for result in results[-2:]:
        assert_cuts([pick.position for pick in result.picks])
    one, other = ({pick.id: pick.approach for pick in result.picks} for result in results[-2:])
    assert all(one[own] @ other[own] > 0.99 for own in one)
    with pytest.raises(InputError, match="no images under rear/"):
        list(open_source(tmp_path / "bag", Settings(target_frame="world", cameras=("rear",))))


def test_a_fault_stops_only_its_own_camera():
    pipe, grey = pipeline(cameras=NAMES), np.random.default_rng(0).integers(255, size=(360, 640, 1))
    for index in range(8):
        front, side = frames(index)
        if index > 2:
            rgb = np.repeat(grey, 3, 2).astype(np.uint8)
            rgb[:2] = side.rgb[:2]
            side = replace(side, rgb=rgb)
        sound, faulty = pipe.process(front), pipe.process(side)
    assert "grey" in str(faulty.checks.fault) and not sound.checks.fault
    assert [pick.id for pick in sound.picks] == [pick.id for pick in faulty.picks]
    assert len(sound.picks) == 3 and faulty.state == "pick"


def test_the_work_is_not_done_while_a_camera_is_silent():
    pipe = pipeline(cameras=NAMES)
    assert [pipe.process(f) for n in range(4) for f in frames(n, [], [])][-1].state == "done"
    assert pipe.process(next(frames(30, []))).state == "fault"
    with pytest.raises(InputError, match="source is ''"):
        pipe.process(view())


def test_the_map_follows_a_slip_once_and_a_knock_to_one_camera_never():
    shift, settings = Pose(np.eye(3), np.array([0.02, 0, 0])), Settings()
    cameras = [CameraChecks(len) for _ in range(3)]
    followed = [agreed_slip(own, shift, cameras, 1, settings) for own in cameras]
    assert followed == [None, shift, None] and not any(own.jump for own in cameras)
    assert agreed_slip(cameras[0], shift, cameras, 2, settings) is None
    assert "jumped by 20 mm" in str(cameras[0].knock(2 * 10**9))
