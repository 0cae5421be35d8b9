import re
import signal
import subprocess
import sys

import pytest
from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from vision_msgs.msg import Detection3DArray

pytest.importorskip("embreex")

from support.commands import json_lines, run
from support.manual import documented, running
from support.rig import PATIENCE_S, ROOT, values
from tea_perception import Ledger
from tea_perception.ros.common.conversion import header


def test_two_example_planners_harvest_the_simulated_row_and_a_kill_loses_no_cut(rig, tmp_path):
    def start(kind, stdout=None, **parameters):
        words = [w for name, value in parameters.items() for w in ("-p", f"{name}:={value}")]
        command = sys.executable, "-m", "support.oracle_nodes", *ros, *words, "--", kind
        return rig.spawn(*command, stdout=stdout)

    ros = ["--ros-args", "-r", f"__ns:={rig.namespace}"]
    answers, reasons = [], set()
    latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.node.create_subscription(PoseStamped, "arm/done", answers.append, latched)
    rig.node.create_subscription(
        Detection3DArray,
        "tea/candidates",
        lambda m: reasons.update(d.results[0].hypothesis.class_id for d in m.detections),
        1,
    )
    row = start("row", subprocess.PIPE, seed=200, frames=3, missed_cuts=0.3, out=tmp_path)
    box = {"reach_min": [-0.05, -0.1, 0.0], "reach_max": [0.05, 0.06, 2.0]}
    robot = {"arms": "[one, two]", "arm_spacing": 0.03, "ledger": tmp_path / "cuts.sqlite"}
    robot |= {"target_frame": "world", "use_sim_time": True, "retry_delay": 0.5, **box}
    picking = start("picking", **robot)
    told = {}
    rig.node.create_subscription(
        Detection3DArray,
        "tea/cuts",
        lambda m: told.update({d.id: d.results[0].hypothesis.class_id for d in m.detections}),
        100,
    )
    example = sys.executable, ROOT / "examples" / "planner.py", *ros, "-p", "use_sim_time:=true"
    planner, second = (
        rig.spawn(*example, *words.split(), stderr=subprocess.PIPE)
        for words in (
            "-r tea/picking_points:=tea/one/picking_points",
            "-r tea/picking_points:=tea/two/picking_points -r __node:=second -p has_camera:=false "
            "-r arm/cut:=arm2/cut -r arm/done:=arm2/done",
        )
    )
    # Only an arm that stands idle for long is a failure.
    while planner.poll() is None:
        count = len(answers)
        assert count < 60
        rig.until(lambda count=count: len(answers) > count or planner.poll() is not None)
    logs = [each.communicate(timeout=PATIENCE_S)[1] for each in (planner, second)]
    assert all("cutting" in log and "nothing is left to pick" in log for log in logs)
    log = "".join(logs)
    assert {"unchecked", "out_of_reach"} <= reasons
    for heading in "Subscribed", "Published":
        assert running(rig, "row_node", heading) == documented("row_node", heading)
    counts = values(rig.says("no picks"))
    assert int(counts["cuts: missed"].split()[0]) > 0
    assert int(counts["cuts: harvested"].split()[0]) > 0

    blade = rig.node.create_publisher(PoseStamped, "arm/cut", 10)
    rig.until(blade.get_subscription_count)

    def cut_at_the_camera(frame_id):
        count = len(answers)
        blade.publish(PoseStamped(header=header(0, frame_id), pose=answers[-1].pose))
        rig.until(lambda: len(answers) > count)

    cut_at_the_camera("odom")
    rig.says("the pose is in 'odom', but it must be in 'world'")
    # A planner's own cuts in the air count against it. Some of them fail to close, as any may.
    for _ in range(4):
        cut_at_the_camera("world")
    rig.says("simulated: good cuts")

    picking.kill()
    assert {cut.id: cut.outcome for cut in Ledger(robot["ledger"]).read()} == told
    assert told.keys() == set(re.findall(r"cutting (\S+),", log))
    picking.wait()
    rig.spin(0.5)
    rig.node.statuses.clear()
    start("picking", **robot)
    restarted = rig.until(lambda: [s for s in rig.statuses if "cuts: harvested" in values(s)])
    for name in "cuts: harvested", "cuts: unchecked", "cuts: missed":
        assert values(restarted[-1])[name] == counts[name]

    row.send_signal(signal.SIGINT)
    said = row.communicate(timeout=PATIENCE_S)[0]
    run("score", tmp_path, "--json", tmp_path / "score.json")
    (score,) = json_lines(tmp_path / "score.json")
    assert row.returncode == 0 and f"{score['good_cuts']:.1%} of {score['picks']}" in said
    made = [line["picks"][0] for line in json_lines(tmp_path / "cuts.jsonl")]
    cuts = [cut for cut in made if not cut["id"].startswith("own")]
    assert 0 < len(cuts) < log.count("cutting") and len(cuts) < len(made)
    assert all(f"cutting {cut['id'].partition('/')[0]}," in log for cut in cuts)
    assert score["bad_cuts"]["missed"] > 0 and score["bad_cuts"]["twice"] == 0
    # The cuts in the air are the test's own, and not the planner's.
    assert score["good_cuts"] * len(made) / len(cuts) > 0.6
