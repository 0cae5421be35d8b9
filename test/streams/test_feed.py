"""Stamps that step back."""

import pytest

from support.scenes import PERIOD_NS, START_NS, view
from tea_perception import Settings
from tea_perception.streams.encoding import messages_of
from tea_perception.streams.feed import Feed
from tea_perception.streams.intake import BuiltinIntake
from tea_perception.streams.topics import IMAGES, INFOS


@pytest.mark.parametrize(
    ("sent", "wanted"),
    [
        ([0, 2, 1, 3], [0, 2, 3]),
        ([0, 2, 1, 4, 3, 5], [0, 2, 4, 5]),
        ([6, 7, 1, 2, 3], [6, 7, 2, 3]),
        ([50, 0, 1], [50, 0, 1]),
    ],
    ids=["one out of order", "two out of order", "the clock set back", "a restart"],
)
def test_a_straggler_is_dropped_and_a_clock_that_was_set_back_is_followed(sent, wanted):
    feed, frames = Feed(Settings(), BuiltinIntake()), []
    for index in sent:
        for topic, message in messages_of(view(index=index, placed=False)):
            if topic in INFOS:
                feed.add_info(INFOS[topic], message)
            elif topic in IMAGES:
                feed.add_image(IMAGES[topic], message)
        frames += feed.in_order()
    assert [(frame.stamp_ns - START_NS) // PERIOD_NS for frame in frames] == wanted
    assert feed.dropped["out_of_order"] == 2 * (len(sent) - len(wanted))
