"""Through the real SDK: a software device, its recording, and a real D435 recording."""

import gc
import threading
import time

import numpy as np
import pytest

rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)

from rclpy.parameter import Parameter

from support.rig import positions
from support.scenes import assert_cuts, pipeline, view
from tea_perception import Camera, InputError, open_source
from tea_perception.ros.realsense_node import RealSenseNode, RealSenseSettings
from tea_perception.sources.realsense import RealSense

LENS = Camera(1280, 720, 920.0, 910.0, 644.0, 356.0)
BASELINE_M = 0.015
SCENE, FROM_THE_SIDE = view(camera=LENS), view(x=BASELINE_M, camera=LENS)


class SoftwareCamera:
    """A D405 that counts in 0.1 mm, with its depth seen from one side."""

    def __init__(self, serial="0123"):
        self.device, self.number = rs.software_device(), 0
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.device.register_info(rs.camera_info.name, "Software D405")
        self.sensors = [self.device.add_sensor(name) for name in ("RGB Camera", "Stereo Module")]
        self.sensors[1].add_read_only_option(rs.option.depth_units, 0.0001)
        self.images = [SCENE.rgb, np.round(FROM_THE_SIDE.depth_m * 1e4).astype(np.uint16)]
        self.profiles = [
            self._stream(0, rs.stream.color, rs.format.rgb8),
            self._stream(1, rs.stream.depth, rs.format.z16),
        ]
        link = rs.extrinsics()
        link.rotation, link.translation = np.eye(3).ravel().tolist(), [BASELINE_M, 0, 0]
        self.profiles[1].register_extrinsics_to(self.profiles[0], link)
        self.device.create_matcher(rs.matchers.default)

    def _stream(self, index, kind, pixel):
        lens, stream = rs.intrinsics(), rs.video_stream()
        lens.width, lens.height, lens.fx, lens.fy = 1280, 720, LENS.fx, LENS.fy
        lens.ppx, lens.ppy = LENS.cx, LENS.cy
        stream.type, stream.fmt, stream.uid, stream.fps, stream.bpp = (
            kind,
            pixel,
            index,
            30,
            3 - index,
        )
        stream.width, stream.height, stream.intrinsics = 1280, 720, lens
        return self.sensors[index].add_video_stream(stream, True).as_video_stream_profile()

    def expose(self, streams=(0, 1), colour_lag_ms=0):
        self.number += 1
        for index in streams:
            frame, pixels = rs.software_video_frame(), self.images[index]
            frame.pixels, frame.bpp, frame.stride = pixels, 3 - index, pixels.strides[0]
            frame.timestamp, frame.frame_number = 1000 + self.number * 1000 / 30, self.number
            frame.timestamp += 0 if index else colour_lag_ms
            frame.domain, frame.profile = rs.timestamp_domain.hardware_clock, self.profiles[index]
            frame.depth_units = 0.0001
            self.sensors[index].on_video_frame(frame)


def software_context():
    """One that sees no real camera, and none on the network."""
    context, held = rs.context({"dds": False, "device-mask": int(rs.product_line.sw_only)}), []
    # The SDK forgets an added device at once, unless someone keeps the news of it.
    context.set_devices_changed_callback(lambda news: held.append(news.get_new_devices()))
    return context


def assert_true_cuts(frame):
    picks = pipeline(tracked=False, target_frame="").process(frame).picks
    assert_cuts(SCENE.target.pose.apply(np.array([pick.position for pick in picks])))


def test_a_device_is_read_in_its_own_unit_aligned_and_paired_by_stamp():
    context, wanted, other = software_context(), SoftwareCamera("0123"), SoftwareCamera("0456")
    for camera in wanted, other:
        camera.device.add_to(context)
    with pytest.raises(InputError, match="several cameras"):
        RealSense("d405", 30, context=context, max_skew_s=0.01)
    reader, pairs = RealSense("d405", 30, "123", context=context, max_skew_s=0.1), []
    for index in range(12):
        wanted.expose((1,) if index % 3 == 2 else (0, 1))
        if pair := reader.read(0.1):
            pairs.append([frame.frame_number for frame in pair])
            assert_true_cuts(reader.frame(*pair, 0, "optical"))
    reader.close()
    assert pairs and all(colour == depth for colour, depth in pairs)


@pytest.mark.parametrize(
    ("max_skew_s", "paired"), [(RealSenseSettings.max_skew, True), (0.01, False)]
)
def test_sensors_that_run_apart_are_paired_within_max_skew(max_skew_s, paired):
    context, camera, pairs = software_context(), SoftwareCamera(), []
    camera.device.add_to(context)
    reader = RealSense("d405", 30, context=context, max_skew_s=max_skew_s)
    for _ in range(6):
        camera.expose(colour_lag_ms=14)
        pairs.append(reader.read(0.1))
    reader.close()
    assert any(pairs) == paired


def test_an_error_in_listing_the_cameras_is_reported_and_tried_again(rig):
    class Busy(rs.context):
        def query_devices(self):
            tries.append(1)
            raise RuntimeError("failed to set power state")

    tries, context = [], Busy({"dds": False, "device-mask": int(rs.product_line.sw_only)})
    node = RealSenseNode(context, namespace=rig.namespace)
    rig.says("cannot be listed (failed to set power state)", node.step)
    rig.until(lambda: len(tries) > 1, node.step)
    node.destroy_node()


def test_colour_may_not_slow_down_in_dim_light():
    context, camera, limits = software_context(), SoftwareCamera(), rs.option_range()
    limits.min, limits.max, limits.step, limits.default = 0, 1, 1, 1
    camera.sensors[0].add_option(rs.option.auto_exposure_priority, limits, True)
    camera.device.add_to(context)
    assert camera.sensors[0].get_option(rs.option.auto_exposure_priority) == 1
    RealSense("d405", 30, context=context, max_skew_s=0.01).close()
    assert camera.sensors[0].get_option(rs.option.auto_exposure_priority) == 0


def test_what_the_sdk_records_is_read_without_it(tmp_path):
    camera = SoftwareCamera()
    recorder = rs.recorder(str(tmp_path / "take.db3"), camera.device)
    for sensor, profile in zip(camera.sensors, camera.profiles, strict=True):
        sensor.open(profile)
        sensor.start(lambda _: None)
    for _ in range(4):
        camera.expose()
        time.sleep(0.1)
    for sensor in camera.sensors:
        sensor.stop()
        sensor.close()
    del recorder, camera, sensor
    gc.collect()
    *_, frame = open_source(tmp_path / "take.db3")
    assert_true_cuts(frame)


def test_our_alignment_of_a_real_recording_agrees_with_the_sdks(real_data):
    path = real_data / "realsense" / "d435_office.bag"
    config, player = rs.config(), rs.pipeline(software_context())
    config.enable_device_from_file(str(path))
    # On a busy machine the SDK can drop the only colour frame, and then waits for ever.
    for _ in range(10):
        player.start(config).get_device().as_playback().set_real_time(False)
        arrived, frames = player.try_wait_for_frames(3000)
        player.stop()
        if arrived:
            break
    wanted = np.array(rs.align(rs.stream.color).process(frames).get_depth_frame().get_data()) / 1000
    (frame,) = open_source(path)
    both = (wanted > 0) & (frame.depth_m > 0)
    assert both.mean() > 0.5
    assert np.mean(np.abs(frame.depth_m / wanted.clip(min=1e-3) - 1)[both] < 0.03) > 0.9


def test_the_node_waits_for_a_camera_and_reconnects_after_it_falls_silent(rig):
    context, camera, stop = software_context(), SoftwareCamera(), threading.Event()
    node = RealSenseNode(
        context, namespace=rig.namespace, parameter_overrides=[Parameter("serial", value="0123")]
    )

    def drive():
        while not stop.is_set():
            node.step()

    driver = threading.Thread(target=drive)
    driver.start()
    try:
        rig.start()
        rig.says("no RealSense with serial 0123 is plugged in")
        camera.device.add_to(context)
        for _ in range(2):
            message = rig.picks(each=camera.expose)
            assert_cuts(SCENE.target.pose.apply(np.array(positions(message))))
            assert abs(message.header.stamp.sec - time.time()) < 60
            rig.says("opening the camera again")
    finally:
        stop.set()
        driver.join()
        node.destroy_node()
