"""Opening a recording, whatever kind it is."""

from collections.abc import Iterator
from pathlib import Path

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import Frame
from tea_perception.settings import Settings
from tea_perception.sources.bag import read_bag
from tea_perception.sources.folder import is_frame_folder, read_folder
from tea_perception.sources.truncated_bag import storage_files

BUNDLED = Path(__file__).parents[1] / "recording"
"""A short simulated pass, with its truth."""


def open_source(
    source: str | Path,
    settings: Settings | None = None,
    *,
    color_topic: str = "",
    depth_topic: str = "",
) -> Iterator[Frame]:
    """Return the frames of a bag, a frame folder or the output of `simulate`.

    `settings` names the frames in which to place the camera. The topics are needed only where a
    bag has more than one camera.
    """
    path, settings = locate_source(source), settings or Settings()
    if is_frame_folder(path):
        return read_folder(path, settings)
    return read_bag(path, settings, color_topic, depth_topic)


def locate_source(source: str | Path) -> Path:
    """Return the frame folder or the bag that `source` stands for."""
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if (path / "bag").is_dir():
        return path / "bag"
    if path.is_dir() and not (
        is_frame_folder(path) or storage_files(path) or (path / "metadata.yaml").exists()
    ):
        raise InputError(
            f"{path} is neither a bag (it has no metadata.yaml) nor a frame folder (color/, "
            "depth/ and camera_info.yaml)"
        )
    return path
