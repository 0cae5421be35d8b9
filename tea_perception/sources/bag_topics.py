"""Finding one RGB-D camera among a bag's topics."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from tea_perception.core.errors import InputError, some_of
from tea_perception.sources.bag_file import BagFile
from tea_perception.streams.calibrations import names_rectified
from tea_perception.streams.decoding import stream_of
from tea_perception.streams.topics import CAMERA_INFO, COLOUR, COMPRESSED_IMAGE, DEPTH, IMAGE

_NEITHER = re.compile("infra|/ir[/_]|fisheye|confidence|disparity|tea/annotated", re.IGNORECASE)
_TRANSPORT = re.compile("/(compressed|compressedDepth|zstd|theora)$")
_TOPICS_SHOWN = 30


@dataclass(frozen=True)
class CameraTopics:
    colour: str
    depth: str
    colour_info: str
    depth_info: str | None


def find_camera(bag: BagFile, colour: str = "", depth: str = "", camera: str = "") -> CameraTopics:
    """Choose by each topic's first image, then by names. `colour` and `depth` settle any doubt.

    With a `camera`, only the topics under a namespace of that name count.
    """
    topics = [t for t, kind in bag.types.items() if kind in (IMAGE, COMPRESSED_IMAGE)]
    own = [topic for topic in topics if not camera or f"/{camera}/" in f"/{topic}"]
    if topics and not own:
        raise InputError(f"the bag has no images under {camera}/; its images are {sorted(topics)}")
    firsts = {topic: bag.first(topic) for topic in own}
    holds = {topic: stream_of(image) for topic, image in firsts.items() if image is not None}
    images = sorted(holds)
    if not images:
        named = [t if "/" in kind else f"{t} ({kind}, not ROS)" for t, kind in bag.types.items()]
        shown = some_of(sorted(named), _TOPICS_SHOWN) or "none"
        raise InputError(f"the bag holds no camera images; its topics are {shown}")
    # A stream recorded both raw and compressed is one stream.
    distinct = [t for t in images if _base(t) == t or _base(t) not in images]
    distinct = [t for t in distinct if not _NEITHER.search(t)]

    colours = [t for t in distinct if holds[t] == COLOUR]
    # Without a usable encoding, go by name, so that the decoder can say what is wrong.
    colours = colours or [t for t in distinct if holds[t] != DEPTH and not _names_depth(t)]
    colours = _preferring(colours, lambda t: not _names_depth(t), lambda t: "preview" not in t)
    versions = _one_camera("color", colour, colours, images)

    depths = [t for t in distinct if holds[t] == DEPTH] or list(filter(_names_depth, distinct))
    depths = _preferring(_nearest(versions[0], depths), _names_depth, _names_aligned)
    pairs = [(c, d) for c in versions for d in _one_camera("depth", depth, depths, images)]
    colour, depth = min(pairs, key=lambda pair: len(set(map(names_rectified, pair))))
    return CameraTopics(colour, depth, *_infos(bag, colour, depth))


def _infos(bag: BagFile, colour: str, depth: str) -> tuple[str, str | None]:
    """A calibration lies in its image's namespace, or else as near to it as any."""
    infos = sorted(topic for topic, kind in bag.types.items() if kind == CAMERA_INFO)
    if not infos:
        raise InputError(f"the bag holds no calibration for {colour}; record its camera_info too")

    def beside(image: str) -> list[str]:
        return [info for info in infos if _namespace(info) == _namespace(image)]

    own = beside(depth) if _namespace(depth) != _namespace(colour) else []
    depth_infos = own or list(filter(_names_depth, _nearest(depth, infos)))
    colour_infos = beside(colour) or _nearest(colour, infos)
    colour_infos = _preferring(colour_infos, lambda info: info not in depth_infos)
    if len(colour_infos) != 1:
        raise InputError(f"cannot tell the camera info of {colour} among {infos}")
    return colour_infos[0], next(iter(depth_infos), None)


def _one_camera(stream: str, named: str, candidates: list[str], images: list[str]) -> list[str]:
    """Return one topic, or the raw and the rectified one of the same camera."""
    if named:
        candidates = [t for t in images if t.lstrip("/") == named.lstrip("/")]
    elif not candidates:
        raise InputError(
            f"the bag holds no {stream} images that can be used; its images are {images}"
        )
    versions = {(_namespace(topic), names_rectified(topic)) for topic in candidates}
    if len(versions) != len(candidates) or len({namespace for namespace, _ in versions}) != 1:
        raise InputError(
            f"found {len(candidates)} {stream} topics{f' named {named}' if named else ''}. "
            f"Name one with --{stream}-topic; the image topics are {images}"
        )
    return candidates


def _preferring(topics: list[str], *wishes: Callable[[str], bool]) -> list[str]:
    for wish in wishes:
        topics = list(filter(wish, topics)) or topics
    return topics


def _names_depth(topic: str) -> bool:
    return any("depth" in part and "camera" not in part for part in topic.lower().split("/")[-3:])


def _names_aligned(topic: str) -> bool:
    return bool(re.search("(?<!un)(aligned|registered)|_to_(rgb|color)", topic))


def _base(topic: str) -> str:
    return _TRANSPORT.sub("", topic)


def _namespace(topic: str) -> str:
    return posixpath.dirname(_base(topic))


def _nearest(topic: str, others: list[str]) -> list[str]:
    """Return those that share the longest namespace with the topic."""

    def shared(other: str) -> int:
        pairs = zip(topic.split("/"), other.split("/"), strict=False)
        return next((index for index, (a, b) in enumerate(pairs) if a != b), 99)

    longest = max(map(shared, others), default=0)
    return [other for other in others if shared(other) == longest]
