import re
from pathlib import Path

import pytest

from tea_perception.cli import main


def test_the_command_and_both_manifests_state_one_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    (version,) = re.findall(r"^tea-perception (\d+\.\d+\.\d+)$", capsys.readouterr().out)
    root = Path(__file__).parents[2]
    assert f'version="{version}"' in (root / "setup.py").read_text()
    assert f"<version>{version}</version>" in (root / "package.xml").read_text()
