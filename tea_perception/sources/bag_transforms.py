"""Which of a bag's tf topics belong to the camera's robot."""

import posixpath
from collections import defaultdict
from dataclasses import replace
from itertools import combinations, islice

from tea_perception.core.errors import InputError
from tea_perception.sources.bag_file import BagFile
from tea_perception.streams.messages import Message, child_of
from tea_perception.streams.topics import TRANSFORMS

_SAMPLE = 500
"""Messages of a topic from which to learn the frames that it places."""


class SeveralRobotsError(InputError):
    """The transforms cannot be used, though the images can."""


def find_transforms(bag: BagFile, camera_topic: str, named: str = "") -> list[str]:
    """Return the tf topics to use. Namespaces that place the same frame are different robots."""
    topics = defaultdict(list)
    for topic in sorted(topic for topic, kind in bag.types.items() if kind == TRANSFORMS):
        topics[_namespace(topic)].append(topic)
    if named and _namespace(named) not in topics:
        found = [topic for group in topics.values() for topic in group]
        raise InputError(f"the bag has no tf topic {named}; it has {found}")
    if len(topics) < 2:
        return [topic for group in topics.values() for topic in group]

    placed = {topic: _children(bag, topic) for group in topics.values() for topic in group}
    home = _namespace(named or camera_topic)
    around = sorted((space for space in topics if home.startswith(space)), key=len, reverse=True)
    # Without a namespace of its own, a robot may be made of parts that each have one.
    others = [] if set(around) - {"/"} else [space for space in topics if space not in around]

    def clash(a: str, b: str) -> bool:
        return _namespace(a) != _namespace(b) and not placed[a].isdisjoint(placed[b])

    chosen: list[str] = []
    for space in around:
        chosen += [topic for topic in topics[space] if not any(clash(topic, c) for c in chosen)]
    groups = [topics[s] for s in others if not any(clash(t, c) for t in topics[s] for c in chosen)]
    parts = [topic for group in groups for topic in group]
    if any(clash(a, b) for a, b in combinations(parts, 2)):
        raise SeveralRobotsError(
            f"the bag has the transforms of several robots, and {camera_topic} is in the "
            f"namespace of none. Name one with --tf-topic; they are {parts}"
        )
    return chosen + parts


def split_static(message: Message, seen: set[str]) -> tuple[Message, Message]:
    """Return the transforms of frames that are not in `seen`, which gains them, and the others."""
    first: list[Message] = []
    later: list[Message] = []
    for stamped in message.transforms:
        (later if child_of(stamped) in seen else first).append(stamped)
        seen.add(child_of(stamped))
    return replace(message, transforms=first), replace(message, transforms=later)


def _children(bag: BagFile, topic: str) -> set[str]:
    messages = (message for _, _, message in islice(bag.read([topic]), _SAMPLE))
    return {child_of(stamped) for message in messages for stamped in message.transforms}


def _namespace(topic: str) -> str:
    """With a slash at each end, so that `/robot1/` does not hold `/robot10/`."""
    return posixpath.join(posixpath.dirname("/" + topic.lstrip("/")), "")
