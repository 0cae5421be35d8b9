"""Bags of other cameras, robots and recorders. Each must give the true cuts, or name the cause."""

from dataclasses import replace

import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from scipy.spatial.transform import Rotation

from support.recordings import COLOUR, DEPTH, INFO, WORLD, changed, last_cuts, records
from support.scenes import CAMERA, OPTICAL, assert_cuts, view
from tea_perception import Camera, InputError, Pose, Settings, open_source
from tea_perception.sources.bag import camera_messages
from tea_perception.sources.bag_writer import write_messages
from tea_perception.streams import encoding

RAW_K = np.array([500.0, 0, 305, 0, 480, 190, 0, 0, 1])
RAW_D = np.array([0.08, -0.24, 0.007, 0.015, 0])


@pytest.fixture
def bag(tmp_path):
    def write(all_records, names=None):
        names = names or {}
        write_messages(tmp_path / "bag", [(names.get(t, t), ns, m) for t, ns, m in all_records])
        return tmp_path / "bag"

    return write


def one_frame(**options):
    return records([view()], **options)


def copied(all_records, wanted, topic, change=lambda message: message):
    return [(topic, ns, change(m)) for t, ns, m in all_records if t == wanted]


@pytest.mark.parametrize(
    ("topic", "rectified"),
    [("image_rect", "auto"), ("image_rect_color", "auto"), ("image_raw", "true")],
)
@pytest.mark.parametrize("k", [RAW_K, CAMERA.matrix.ravel()], ids=["P is not K", "P is K"])
def test_a_rectified_image_goes_with_p(bag, caplog, topic, rectified, k):
    caplog.set_level("INFO")
    lens = changed(one_frame(), INFO, lambda info: replace(info, k=k, d=RAW_D))
    path = bag(lens, {COLOUR: f"/camera/color/{topic}"})
    assert_cuts(last_cuts(path, replace(WORLD, rectified=rectified)), within=0.0005)
    assert "P and R" in caplog.text


@pytest.mark.parametrize(
    ("topic", "rectified"),
    [("image_raw", "auto"), ("image_rect_raw", "auto"), ("image_rect", "false")],
)
def test_a_raw_image_goes_with_k_and_d(bag, topic, rectified):
    turn = Rotation.from_euler("y", 0.1).as_matrix().ravel()
    lens = changed(one_frame(), INFO, lambda info: replace(info, k=RAW_K, d=RAW_D, r=turn))
    (frame,) = open_source(
        bag(lens, {COLOUR: f"/camera/color/{topic}"}), Settings(rectified=rectified)
    )
    assert frame.camera == Camera(640, 360, 500, 480, 305, 190, tuple(RAW_D))
    np.testing.assert_array_equal(frame.output.pose.rotation, np.eye(3))


def test_rectification_that_turns_the_view_is_undone_also_after_a_replay(bag, tmp_path):
    # R takes the optical frame's points into the rectified view, which is the one rendered.
    frame, turn = view(), Pose(Rotation.from_euler("yx", [0.05, 0.02]).as_matrix(), np.zeros(3))
    frame = replace(frame, target=replace(frame.target, pose=frame.target.pose @ turn))
    lens = changed(records([frame]), INFO, lambda i: replace(i, k=RAW_K, r=turn.rotation.ravel()))
    path = bag(lens, {COLOUR: "/camera/color/image_rect"})
    replayed = [("/" + name.lstrip("/"), ns or 0, m) for name, ns, m in camera_messages(path)]
    write_messages(tmp_path / "replayed", replayed)
    for source in path, tmp_path / "replayed":
        assert_cuts(last_cuts(source), within=0.0005)


def robots(camera, own, other):
    """Both robots use the same frame names, and stand 2 m apart."""

    def moved(message):
        (link,) = message.transforms
        place = replace(link.transform, translation=replace(link.transform.translation, y=2.0))
        return replace(message, transforms=[replace(link, transform=place)])

    ours = one_frame()
    theirs = [r for t in ("/tf", "/tf_static") for r in copied(ours, t, other + t, moved)]
    return theirs + [((own if "tf" in t else camera) + t, ns, m) for t, ns, m in ours] + theirs


@pytest.mark.parametrize(
    "spaces", [("/r1", "/r1", "/r2"), ("/r10", "/r10", "/r1"), ("/r1", "/r1", ""), ("", "", "/r2")]
)
def test_of_two_robots_the_cameras_own_places_it(bag, spaces):
    assert_cuts(last_cuts(bag(robots(*spaces))))


def test_robots_that_the_camera_does_not_tell_apart_are_listed(bag):
    path = bag(robots("", "/r1", "/r2"))
    with pytest.raises(InputError, match=r"--tf-topic.*/r1/tf.*/r2/tf"):
        last_cuts(path)
    assert_cuts(last_cuts(path, tf_topic="/r1/tf"))
    assert len(list(open_source(path))) == 1


def test_one_robots_transforms_may_lie_in_several_namespaces(bag):
    assert_cuts(last_cuts(bag(one_frame(), {"/tf": "/base/tf", "/tf_static": "/arm/tf_static"})))


@pytest.mark.parametrize("late", [COLOUR, DEPTH])
def test_a_stream_that_was_logged_late_loses_no_frame(bag, late):
    tiny = Camera(32, 18, 20.0, 20.0, 15.5, 8.5)
    frames = [view(index=index, camera=tiny) for index in range(24)]
    logged = [(t, ns + 2 * 10**9 * (t == late), m) for t, ns, m in records(frames)]
    found = open_source(bag(sorted(logged, key=lambda record: record[1])), WORLD)
    assert [frame.stamp_ns for frame in found] == [frame.stamp_ns for frame in frames]


@pytest.mark.parametrize("compressed", [False, True])
def test_an_oak_is_found_by_its_encodings(bag, compressed):
    ours = one_frame(compressed=compressed)
    grey = encoding.image(encoding.header(1, "left"), np.zeros((4, 4), np.uint8), "mono8")
    renamed = [
        (t.replace("camera/color", "oak/rgb").replace("camera/depth", "oak/stereo"), *r)
        for t, *r in ours
    ]
    extra = [
        ("/oak/left/image_raw", 1, grey),
        ("/oak/rgb/preview/image", 1, encoding.image(grey.header, view().rgb[:4, :4], "rgb8")),
    ]
    (frame,) = open_source(bag(renamed + extra))
    assert frame.camera == CAMERA
    np.testing.assert_allclose(frame.depth_m, view().depth_m, atol=1e-6)
    assert np.abs(frame.rgb.astype(int) - view().rgb).mean() < 1


def test_depth_of_its_own_size_takes_the_calibration_of_its_namespace(bag, tmp_path):
    lens, head = (
        Camera(424, 240, 290.0, 290.0, 210.0, 121.0),
        encoding.header(view().stamp_ns, OPTICAL),
    )
    ours = changed(
        one_frame(), DEPTH, lambda _: encoding.image(head, view(camera=lens).depth_m, "32FC1")
    )
    info = "/camera/stereo/camera_info", 1, encoding.camera_info(head, lens)
    assert_cuts(last_cuts(bag([info, *ours], {DEPTH: "/camera/stereo/image_raw"})))
    write_messages(tmp_path / "without", ours)
    with pytest.raises(InputError, match=r"424×240.*depth/camera_info"):
        last_cuts(tmp_path / "without")


def test_a_camera_recorded_raw_and_rectified_is_one_camera(bag):
    ours = changed(one_frame(), INFO, lambda info: replace(info, k=RAW_K, d=RAW_D))
    raw = copied(ours, COLOUR, COLOUR, lambda image: replace(image, data=0 * image.data))
    names = {COLOUR: "/camera/color/image_rect", DEPTH: "/camera/depth/image_rect"}
    assert_cuts(last_cuts(bag([(names.get(t, t), *rest) for t, *rest in ours] + raw)))


def write_zstd(path, all_records, mode="FILE", storage="MCAP"):
    """A service's events are there too, whose definition is no message's."""
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with writer:
        event = {"msgdef": "float64 force\n---\nbool done\n", "rihs01": "RIHS01_" + "0" * 64}
        writer.add_connection("/close/_service_event", "cutter/srv/Close_Event", **event)
        kinds = {topic: message.__msgtype__ for topic, _, message in all_records}
        links = {t: writer.add_connection(t, k, typestore=encoding.TYPES) for t, k in kinds.items()}
        for topic, ns, message in all_records:
            writer.write(links[topic], ns, encoding.TYPES.serialize_cdr(message, kinds[topic]))
    return next(file for file in path.iterdir() if file.name != "metadata.yaml")


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("mode", ["FILE", "MESSAGE"])
def test_a_whole_zstd_bag_is_read_in_any_state_and_never_called_damaged(
    tmp_path, caplog, mode, storage
):
    file = write_zstd(tmp_path / "bag", one_frame(), mode, storage)
    for source in file.parent, file:
        assert_cuts(last_cuts(source))
    assert not caplog.text
    (file.parent / "metadata.yaml").unlink()
    assert_cuts(last_cuts(file.parent))
    assert "metadata.yaml" in caplog.text and "damaged" not in caplog.text


def test_a_split_zstd_bag_gives_its_whole_parts_in_order_and_names_the_cut_one(tmp_path, caplog):
    frames, folder = [view(index=index) for index in range(3)], tmp_path / "bag"
    folder.mkdir()
    for number, frame in enumerate(frames, 9):
        part = write_zstd(tmp_path / str(number), records([frame]))
        part = part.rename(folder / f"bag_{number}.mcap.zstd")
    part.write_bytes(part.read_bytes()[:-200])
    assert [f.stamp_ns for f in open_source(folder)][:2] == [f.stamp_ns for f in frames[:2]]
    assert "bag_11.mcap.zstd is cut short" in caplog.text


@pytest.mark.parametrize(
    ("gone", "words"),
    [
        ([COLOUR, DEPTH], "no camera images.*/tf"),
        ([DEPTH], "no depth images"),
        ([INFO], "no calibration"),
    ],
)
def test_a_bag_that_lacks_a_topic_says_which(bag, gone, words):
    with pytest.raises(InputError, match=words):
        last_cuts(bag([record for record in one_frame() if record[0] not in gone]))
