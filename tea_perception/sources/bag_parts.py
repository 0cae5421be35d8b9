"""The storage files of a ROS 2 bag, which may be split, compressed, or without their metadata."""

import logging
from contextlib import suppress
from pathlib import Path

import zstandard

from tea_perception.core.errors import InputError
from tea_perception.core.files import in_number_order
from tea_perception.core.yaml_files import read_mapping

METADATA = "metadata.yaml"
ZSTD = (".zstd", ".zst")
_STORAGE = (".mcap", ".db3")
_log = logging.getLogger(__name__)


def storage_files(folder: Path) -> list[Path]:
    """Return a bag folder's parts in order."""
    patterns = [f"[!.]*{storage}{packing}" for packing in (*ZSTD, "") for storage in _STORAGE]
    # A recorder that dies while it compresses a part leaves the whole one beside it.
    parts = {_plain_name(path.name): path for pattern in patterns for path in folder.glob(pattern)}
    return in_number_order(parts.values())


def parts_of(path: Path) -> list[Path]:
    """Return the files that hold a bag's messages, and warn of those that are gone."""
    if not path.is_dir():
        return [path]
    present = {_plain_name(part.name): part for part in storage_files(path)}
    if not present:
        raise InputError(f"{path} has a {METADATA}, but no .mcap or .db3 file")
    try:
        about = read_mapping(path / METADATA)["rosbag2_bagfile_information"]
        listed = [_plain_name(Path(name).name) for name in about["relative_file_paths"]]
    except (InputError, KeyError, TypeError):
        _log.warning("%s has no readable %s, so its end may be missing", path, METADATA)
        return list(present.values())
    if missing := [name for name in listed if name not in present]:
        _log.warning("%s lacks %s; using what is there", path, ", ".join(missing))
    return [present[name] for name in listed if name in present] or list(present.values())


def unpacked(part: Path, folder: Path) -> Path:
    """Decompress as much of a `.zstd` file as is whole. A bag's reader notices what is not."""
    plain = folder / _plain_name(part.name)
    with part.open("rb") as source, plain.open("wb") as target, suppress(zstandard.ZstdError):
        zstandard.ZstdDecompressor().copy_stream(source, target)
    return plain


def payload(data: bytes) -> bytes:
    """Return a message's CDR. Only metadata would say that each message is compressed."""
    if data[:4] != zstandard.FRAME_HEADER:
        return data
    return zstandard.ZstdDecompressor().decompressobj().decompress(data)


def _plain_name(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(ZSTD) else name
