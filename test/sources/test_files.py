import numpy as np
import pytest
from PIL import Image

from support.commands import python
from support.recordings import write_folder
from support.scenes import CAMERA, view
from tea_perception import InputError, open_source
from tea_perception.frames.image_files import read_rgb, upright_size


def test_a_frame_folder_is_read_in_name_order_at_thirty_hertz(tmp_path):
    written = [view(x=0.01 * index) for index in range(3)]
    frames = list(open_source(write_folder(tmp_path, written)))
    assert [frame.stamp for frame in frames] == pytest.approx([0, 1 / 30, 2 / 30])
    for frame, wanted in zip(frames, written, strict=True):
        assert frame.camera == CAMERA
        np.testing.assert_array_equal(frame.rgb, wanted.rgb)
        np.testing.assert_allclose(frame.depth_m, wanted.depth_m, atol=1e-6)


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
def test_a_turned_phone_photograph_is_read_upright(tmp_path, orientation, turns):
    upright, exif = view().rgb, Image.Exif()
    exif[274] = orientation
    Image.fromarray(np.rot90(upright, turns)).save(path := tmp_path / "茶 芽.PNG", exif=exif)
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
    "txt": lambda path: yolo.read_labels(path, (9, 9), {}, int),
    "json": lambda path: labelme.read_labels(path, (9, 9), int),
}
for suffix, read in readers.items():
    try:
        read(pathlib.Path(sys.argv[1], f"huge.{suffix}"))
    except InputError as error:
        print(error)
"""
    assert python(code, tmp_path).count("over the limit") == 4
