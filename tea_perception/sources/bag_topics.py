"""Finding one RGB-D camera among a bag's topics."""

from collections.abc import Mapping
from dataclasses import dataclass

from tea_perception.core.errors import InputError
from tea_perception.streams.topics import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE

_NOT_COLOUR = ("infra", "/ir/", "fisheye", "confidence", "tea/annotated")


@dataclass(frozen=True)
class CameraTopics:
    colour: str
    depth: str
    colour_info: str
    depth_info: str | None


def find_camera(types: Mapping[str, str], colour: str = "", depth: str = "") -> CameraTopics:
    """Choose from topic names and their types. `colour` and `depth` settle any doubt."""
    images = sorted(t for t, kind in types.items() if kind in (IMAGE, COMPRESSED_IMAGE))
    # A stream recorded both raw and compressed is one stream.
    distinct = [t for t in images if types[t] == IMAGE or t.rpartition("/")[0] not in images]
    distinct = [t for t in distinct if not any(word in t.lower() for word in _NOT_COLOUR)]
    depths = [t for t in distinct if any(_names_depth(part) for part in t.split("/")[-3:])]
    colour = _choose("color", colour, [t for t in distinct if t not in depths], images)
    depths = _nearest(colour, depths)
    depth = _choose("depth", depth, [t for t in depths if "aligned" in t] or depths, images)

    infos = [t for t, kind in types.items() if kind == CAMERA_INFO]
    colour_infos = _nearest(colour, infos)
    depth_infos = [t for t in _nearest(depth, infos) if any(map(_names_depth, t.split("/")))]
    colour_infos = [t for t in colour_infos if t not in depth_infos] or colour_infos
    if len(colour_infos) != 1:
        raise InputError(f"cannot tell the camera info of {colour} among {sorted(infos)}")
    return CameraTopics(colour, depth, colour_infos[0], next(iter(depth_infos), None))


def _names_depth(part: str) -> bool:
    return "depth" in part.lower() and "camera" not in part.lower()


def _choose(stream: str, named: str, candidates: list[str], images: list[str]) -> str:
    if named:
        candidates = [topic for topic in images if topic.lstrip("/") == named.lstrip("/")]
    if len(candidates) != 1:
        raise InputError(
            f"found {len(candidates)} {stream} topics{f' named {named}' if named else ''}. "
            f"Name one with --{stream}-topic; the image topics are {images}"
        )
    return candidates[0]


def _nearest(topic: str, others: list[str]) -> list[str]:
    """Return those that share the longest namespace with the topic."""

    def shared(other: str) -> int:
        pairs = zip(topic.split("/"), other.split("/"), strict=False)
        return next((index for index, (a, b) in enumerate(pairs) if a != b), 99)

    longest = max(map(shared, others), default=0)
    return [other for other in others if shared(other) == longest]
