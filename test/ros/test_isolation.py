import subprocess
import sys

from support.rig import ROOT

START = """
import sys, pathlib, rclpy
from tea_perception.ros.harness.isolation import isolate
isolate(pathlib.Path(sys.argv[1]))
rclpy.init()
rclpy.create_node("reader").destroy_node()
"""


def test_this_distributions_fast_dds_reads_the_profile_that_it_is_given(ros, tmp_path):
    def complaints(profile):
        command = [sys.executable, "-c", START, profile]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
        return "XMLPARSER" in done.stdout + done.stderr

    (tmp_path / "broken.xml").write_text("<profiles><no_such_tag/></profiles>")
    assert complaints(tmp_path / "broken.xml")
    assert not complaints(ROOT / "tools" / "loopback.xml")
