"""Starting our nodes as programs, on machines that have no `ros2` command."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def node_process(
    name: str, namespace: str, parameters: Mapping[str, object], *remappings: str
) -> Iterator["subprocess.Popen[bytes]"]:
    command = [sys.executable, "-m", f"tea_perception.ros.{name}", "--ros-args"]
    command += ["--log-level", "error"]
    for rule in f"__ns:={namespace}", *remappings:
        command += ["-r", rule]
    for key, value in parameters.items():
        # JSON is YAML, and keeps a path with odd characters a string.
        command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


def resident_mb(pid: int, kind: str = "VmRSS") -> float:
    """`RssAnon` leaves out libraries, and the shared memory of other DDS participants."""
    return int(re.findall(rf"{kind}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
