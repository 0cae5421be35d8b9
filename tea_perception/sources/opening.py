"""Opening a recording, whatever kind it is."""

from collections.abc import Iterator
from pathlib import Path

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import Frame
from tea_perception.frames.image_files import IMAGE_SUFFIXES, UNREAD_SUFFIXES
from tea_perception.frames.video_files import is_video
from tea_perception.settings import Settings
from tea_perception.sources.bag_parts import METADATA, storage_files
from tea_perception.sources.folder import is_frame_folder, read_folder

BUNDLED = Path(__file__).parents[1] / "recording"
"""A short simulated pass, with its truth."""


def open_source(
    source: str | Path,
    settings: Settings | None = None,
    *,
    color_topic: str = "",
    depth_topic: str = "",
    tf_topic: str = "",
) -> Iterator[Frame]:
    """Return the frames of a bag, a frame folder or the output of `simulate`.

    `settings` names the frames in which to place the camera, and any `cameras`.
    The topics are needed only where a
    bag has more than one camera or robot.
    """
    path, settings = locate_source(source), settings or Settings()
    if settings.cameras and (color_topic or depth_topic or is_frame_folder(path)):
        raise InputError("cameras needs a bag, and finds their topics by their names")
    if is_frame_folder(path):
        return read_folder(path, settings)
    # Its message types take a quarter of a command's start to load.
    from tea_perception.sources.bag import read_bag, read_cameras

    if settings.cameras:
        return read_cameras(path, settings, tf_topic)
    return read_bag(path, settings, color_topic, depth_topic, tf_topic)


def locate_source(source: str | Path) -> Path:
    """Return the frame folder or the bag that `source` stands for."""
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_file() and is_video(path):
        raise InputError(f"{path} is a video, which has no depth. `detect` and `prelabel` read it.")
    if (path / "bag").is_dir():
        return path / "bag"
    if path.is_dir() and not is_recording(path):
        raise InputError(
            f"{path} is neither a bag (it has no metadata.yaml) nor a frame folder (color/, "
            "depth/ and camera_info.yaml)"
        )
    return path


def is_recording(path: Path) -> bool:
    """Whether it is meant as a bag or a frame folder, rather than as photographs or videos."""
    if not path.is_dir():
        return not is_video(path) and path.suffix.lower() not in IMAGE_SUFFIXES + UNREAD_SUFFIXES
    marks = path / "bag", path / METADATA
    return is_frame_folder(path) or any(map(Path.exists, marks)) or bool(storage_files(path))
