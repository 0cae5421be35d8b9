from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from support.commands import python
from support.recordings import write_folder
from support.scenes import CAMERA, view
from tea_perception import InputError, Settings, open_source
from tea_perception.frames.image_files import read_rgb, upright_size
from tea_perception.sources.calibration_files import read_calibration


def test_a_frame_folder_is_read_in_name_order_at_thirty_hertz(tmp_path):
    written = [view(x=0.01 * index) for index in range(3)]
    frames = list(open_source(write_folder(tmp_path, written)))
    assert [frame.stamp for frame in frames] == pytest.approx([0, 1 / 30, 2 / 30])
    for frame, wanted in zip(frames, written, strict=True):
        assert frame.camera == CAMERA
        np.testing.assert_array_equal(frame.rgb, wanted.rgb)
        np.testing.assert_allclose(frame.depth_m, wanted.depth_m, atol=1e-6)


@pytest.mark.parametrize(
    "stems", [["2", "9", "10"], ["f1_9", "f1_10", "f2_0"], ["9.5", "10.25", "10.5"]]
)
def test_frames_are_played_in_number_order(tmp_path, stems):
    written = [view(x=0.01 * index) for index in range(3)]
    for path in list(write_folder(tmp_path, written).glob("*/*.png")):
        path.rename(path.with_stem(stems[int(path.stem)]))
    for frame, wanted in zip(open_source(tmp_path), written, strict=True):
        np.testing.assert_array_equal(frame.rgb, wanted.rgb)


@pytest.mark.parametrize("model", ["", "plumb_bob", "rational_polynomial"])
@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_a_calibration_that_opencv_wrote_gives_opencvs_pixels(tmp_path, model, count):
    d, point = (
        0.05 * np.cos(np.arange(count)) / (1 + np.arange(count)),
        np.array([[0.1, 0.05, 0.3]]),
    )
    file = cv2.FileStorage(str(path := tmp_path / "camera_info.yaml"), cv2.FILE_STORAGE_WRITE)
    entries = {"image_width": 640, "image_height": 360, "camera_matrix": CAMERA.matrix}
    entries |= {"distortion_coefficients": d[None]} | ({"distortion_model": model} if model else {})
    for name, value in entries.items():
        file.write(name, value)
    file.release()
    # OpenCV before 5 starts so.
    path.write_text("%YAML:1.0\n" + path.read_text().partition("\n")[2])
    wanted = cv2.projectPoints(point, np.zeros(3), np.zeros(3), CAMERA.matrix, d)[0][0]
    np.testing.assert_allclose(read_calibration(path).project(point), wanted, atol=1e-6)


def test_an_echoed_camera_info_gives_its_raw_or_its_rectified_camera(tmp_path):
    k, p = CAMERA.matrix.ravel().tolist(), [400, 0, 318, 0, 0, 401, 182, 0, 0, 0, 1, 0]
    text = f"height: 360\nwidth: 640\nd: [1e-01, 0, 0, 0, 0]\nk: {k}\np: {p}\n---\n"
    (write_folder(tmp_path, [view()]) / "camera_info.yaml").write_text(text)
    raw, flat = (
        next(open_source(tmp_path, Settings(rectified=r))).camera for r in ("auto", "true")
    )
    assert raw == replace(CAMERA, distortion=(0.1, 0, 0, 0, 0))
    assert flat == replace(CAMERA, fx=400, fy=401, cx=318, cy=182)


@pytest.mark.parametrize("stream", ["color", "depth"])
def test_a_frame_over_the_limit_is_refused_by_its_header_alone(tmp_path, stream):
    Image.new("1", (8000, 6000)).save(path := write_folder(tmp_path, [view()]) / stream / "000.png")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="8000×6000 is over the limit of 16,777,216"):
        next(open_source(tmp_path))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_calibration_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = write_folder(tmp_path, [view()]) / "camera_info.yaml"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert next(open_source(tmp_path)).camera == CAMERA


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("camera_info.yaml", b"image_width: 640", "lacks 'image_height'"),
        ("camera_info.yaml", b"a: [", "not valid YAML"),
        ("color/000.png", b"not a picture", "not a readable image"),
        ("color/001.png", b"", "has no depth image"),
    ],
)
def test_a_broken_folder_names_the_file(tmp_path, name, content, words):
    (write_folder(tmp_path, [view()]) / name).write_bytes(content)
    with pytest.raises(InputError, match=words):
        list(open_source(tmp_path))


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
@pytest.mark.parametrize("name", ["茶 芽.PNG", "a.tif"])
def test_a_turned_phone_photograph_is_read_upright(tmp_path, orientation, turns, name):
    upright, exif = view().rgb, Image.Exif()
    exif[274] = orientation
    Image.fromarray(np.rot90(upright, turns)).save(path := tmp_path / name, exif=exif)
    np.testing.assert_array_equal(read_rgb(path), upright)
    assert upright_size(path) == (640, 360)


def test_oversized_input_is_refused_within_caps_on_memory_and_time(tmp_path):
    Image.new("1", (12_000, 12_000)).save(tmp_path / "huge.png")
    for name in "huge.yaml", "huge.txt", "huge.json":
        with (tmp_path / name).open("wb") as file:
            file.truncate(4 * 10**9)
    code = """
import pathlib, re, resource, sys
from tea_perception import InputError, Settings
from tea_perception.frames.image_files import read_rgb
from tea_perception.labels.formats import labelme, yolo
used = 1024 * int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1])
resource.setrlimit(resource.RLIMIT_AS, (used + 10**8,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
readers = {
    "png": read_rgb,
    "yaml": Settings.load,
    "txt": lambda path: yolo.read_labels(path, (9, 9), yolo.Scheme({}), int),
    "json": lambda path: labelme.read_labels(path, (9, 9), int),
}
for suffix, read in readers.items():
    try:
        read(pathlib.Path(sys.argv[1], f"huge.{suffix}"))
    except InputError as error:
        print(error)
"""
    assert python(code, tmp_path).count("over the limit") == 4
