"""A camera and a planner in this process, talking over DDS to nodes in others."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import parameter_value_to_python
from std_msgs.msg import String

from support.scenes import THREE, view
from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.ros.common.conversion import from_rosbags
from tea_perception.ros.harness.listener import Listener, record_of
from tea_perception.streams.encoding import messages_of
from tea_perception.streams.messages import stamp_of

ROOT = Path(__file__).parents[2]
PATIENCE_S = 40
"""Only how long to wait before failing: no test asserts a speed."""


class Rig:
    def __init__(self):
        self.namespace = f"/test_{secrets.token_hex(4)}"
        self.node = Listener(namespace=self.namespace)
        self.camera = CameraPublisher(self.node)
        self.index, self.processes = 0, []
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._feedback = {
            name: self.node.create_publisher(String, f"tea/{name}", 10)
            for name in ("picked", "failed", "focus")
        }

    def spawn(self, *command, **options):
        path = os.pathsep.join([str(ROOT / "test"), str(ROOT), os.environ.get("PYTHONPATH", "")])
        options.setdefault("env", os.environ | {"PYTHONPATH": path})
        self.processes.append(subprocess.Popen(command, text=True, **options))
        return self.processes[-1]

    def start(self, module="support.exact_node", stderr=None, *words, **parameters):
        """`words` follow `--ros-args`."""
        command = [sys.executable, "-m", module, "--ros-args", "-r", f"__ns:={self.namespace}"]
        if module.endswith(("exact_node", "picking_node")):
            # The scenes are stamped by a clock of their own.
            command += ["-p", f"max_delay:={parameters.pop('max_delay', 0.0)}"]
        command += words
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value)}"]
        return self.spawn(*command, stderr=stderr)

    def close(self):
        for process in self.processes:
            process.send_signal(signal.SIGINT)
        for process in self.processes:
            try:
                process.communicate(timeout=PATIENCE_S)
            finally:
                process.kill()
        self.node.destroy_node()

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._executor.spin_once(0.01)

    def until(self, done, each=lambda: None):
        deadline = time.monotonic() + PATIENCE_S
        while not (answer := done()):
            assert time.monotonic() < deadline, f"gave up; the node says {self.status!r}"
            each()
            self.spin(0.06)
        return answer

    def messages(self, frame, **options):
        pairs = messages_of(frame, **options)
        return {topic: from_rosbags(m) for topic, m in pairs}

    def next_messages(self, shoots=THREE, change=lambda frame: frame, **options):
        self.index += 1
        return self.messages(change(view(shoots, self.index, **options)))

    def send(self, messages=None):
        for name, message in (messages or self.next_messages()).items():
            self.camera.publish(name, message)

    def picks(self, count=3, each=None):
        """Send frames until a new list has that many picks, and return it."""
        self.node.lists.clear()
        first = view(index=self.index).stamp_ns

        def arrived():
            lists = (m for m in self.node.lists if len(m.detections) == count)
            return next((m for m in lists if not count or stamp_of(m) > first), None)

        return self.until(arrived, each or self.send)

    def tell(self, name, pick_id):
        self.until(self._feedback[name].get_subscription_count)
        self._feedback[name].publish(String(data=pick_id))

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        self.spin(0.2)  # The server must have found our end too, or its answer is lost.
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def change(self, name):
        """Ask for a lifecycle transition, and return whether it succeeded."""
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
        return self.call(ChangeState, "picking_node/change_state", transition=transition).success

    def activate(self):
        """A node that has answered this listener has found it, and sends it every list."""
        assert self.change("CONFIGURE") and self.change("ACTIVATE")

    def parameters(self, *names):
        answer = self.call(GetParameters, "picking_node/get_parameters", names=names)
        return [parameter_value_to_python(value) for value in answer.values]

    @property
    def statuses(self):
        return [s for s in self.node.statuses if s.hardware_id == self.namespace]

    @property
    def status(self):
        return self.statuses[-1].message if self.statuses else ""

    def says(self, words, each=lambda: None):
        self.node.statuses.clear()
        return self.until(
            lambda: next((s for s in self.statuses if words in s.message), None), each
        )


def assert_same_picks(messages, records):
    """Each line of `pick --json` came as a list, with the same picks in the same order."""
    assert any(record["picks"] for record in records)
    live = {record["stamp"]: record["picks"] for record in map(record_of, messages)}
    for record in records:
        heard = live[record["stamp"]]
        assert [pick["grade"] for pick in heard] == [pick["grade"] for pick in record["picks"]]
        for name, digit in ("position", 1e-6), ("covariance", 1e-12):
            found, wanted = ([pick[name] for pick in picks] for picks in (heard, record["picks"]))
            np.testing.assert_allclose(found, wanted, rtol=0, atol=digit)


def positions(message):
    return [pick["position"] for pick in record_of(message)["picks"]]


def ids(message):
    return [detection.id for detection in message.detections]


def values(status):
    return {pair.key: pair.value for pair in status.values}
