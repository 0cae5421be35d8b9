import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

pytest.importorskip("embreex")

from support.rig import PATIENCE_S, ROOT
from tea_perception.simulation.gazebo import environment_for, find_gazebo
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.streams.messages import pose_of


@pytest.mark.skipif(not find_gazebo(), reason="Gazebo is not installed")
def test_the_world_gives_what_the_launch_file_bridges_and_ends_with_the_node(
    rig, tmp_path, monkeypatch
):
    def gz(*words):
        environment = environment_for(find_gazebo())
        return subprocess.check_output(["gz", *words], env=environment, text=True, timeout=180)

    monkeypatch.setenv("GZ_IP", "127.0.0.1")
    monkeypatch.setenv("GZ_PARTITION", rig.namespace[1:])
    for name in "TMPDIR", "GZ_HOMEDIR":
        monkeypatch.setenv(name, str(tmp_path))
    launch_file = (ROOT / "launch" / "gazebo.launch.py").read_text()
    heard, latched = [], QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.node.create_subscription(TFMessage, "/tf_static", heard.append, latched)
    node = rig.start("tea_perception.ros.gazebo_node", seed=3)

    (link,) = rig.until(lambda: heard)[0].transforms
    assert f'"target_frame": "{link.header.frame_id}"' in launch_file
    camera = Scene(Scenario(seed=3, frames=1)).poses[0]
    np.testing.assert_allclose(pose_of(link.transform).rotation, camera.rotation, atol=1e-9)
    np.testing.assert_allclose(pose_of(link.transform).translation, camera.translation)
    assert link.child_frame_id in gz("topic", "--echo", "-n", "1", "-t", "/camera/camera_info")
    bridged = {f"/camera/{name}" for name in re.findall(r'": \("(\w+)", "', launch_file)}
    bridged |= set(re.findall(r'"(/\w+)@', launch_file))
    assert len(bridged) == 4 and bridged <= set(gz("topic", "--list").split())

    (child,) = Path(f"/proc/{node.pid}/task/{node.pid}/children").read_text().split()
    node.send_signal(signal.SIGINT)
    assert node.wait(PATIENCE_S) == 0
    assert not Path("/proc", child).exists() and not list(tmp_path.glob("tea_row_*"))
