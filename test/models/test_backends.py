import numpy as np
import onnxruntime
import pytest

from support.commands import refusal, run
from tea_perception import InputError
from tea_perception.core.boxes import box_iou
from tea_perception.detection.detector import Detector
from tea_perception.frames.image_files import write_rgb
from tea_perception.models.catalogue import SHIPPED_FLOATS, SHIPPED_WEIGHTS


@pytest.mark.parametrize(
    ("model", "device"),
    [
        (SHIPPED_WEIGHTS, "cpu"),
        (SHIPPED_WEIGHTS, "cuda"),
        ("", "cuda"),
        ("", "tensorrt"),
    ],
    ids=["torch", "torch on CUDA", "ONNX on CUDA", "TensorRT"],
)
def test_every_back_end_agrees_with_the_exported_model(row_frame, model, device):
    try:
        other = Detector(model, device)
    except InputError as error:
        if "needs" not in str(error) and "no CUDA device" not in str(error):
            raise
        pytest.skip(str(error).partition(".")[0])
    wanted, found = Detector(SHIPPED_FLOATS)(row_frame.rgb), other(row_frame.rgb)
    assert len(found) == len(wanted) > 20
    assert found.grade.tolist() == wanted.grade.tolist()
    np.testing.assert_allclose(found.xyxy, wanted.xyxy, atol=0.1)
    # Where two peaks of the reader's map tie, the last bit decides between them.
    assert np.percentile(np.abs(found.keypoints.xy - wanted.keypoints.xy), 99) < 0.1
    np.testing.assert_allclose(found.score, wanted.score, atol=1e-3)


@pytest.mark.parametrize("shipped", [True, False], ids=["shipped", "exported now"])
def test_a_model_in_integers_finds_what_its_floats_do(row_frame, tmp_path, shipped):
    model = "" if shipped else tmp_path / "integers.onnx"
    if model:
        write_rgb(tmp_path / "images" / "row.png", row_frame.rgb[:, ::-1])
        run("export", SHIPPED_WEIGHTS, model, "--int8", tmp_path / "images")
        assert model.stat().st_size < SHIPPED_FLOATS.stat().st_size / 2
    wanted, found = (
        Detector(SHIPPED_FLOATS)(row_frame.rgb, 0.4),
        Detector(model)(row_frame.rgb, 0.3),
    )
    same = found[box_iou(wanted.xyxy[:, None], found.xyxy).argmax(1)]
    assert len(wanted) > 20
    assert np.percentile(np.abs(same.score - wanted.score), 90) < 0.03
    assert np.percentile(np.abs(same.keypoints.xy - wanted.keypoints.xy)[:, :3], 90) < 2


@pytest.mark.parametrize(
    ("out", "level", "words"),
    [("a.safetensors", 90, ".onnx"), ("a.onnx", None, "no images"), ("a.onnx", 90, "finds none")],
)
def test_integers_need_onnx_and_pictures_of_shoots(tmp_path, capsys, out, level, words):
    (images := tmp_path / "images").mkdir()
    if level:
        write_rgb(images / "wall.png", np.full((64, 64, 3), level, np.uint8))
    assert words in refusal(capsys, "export", SHIPPED_WEIGHTS, tmp_path / out, "--int8", images)


def test_a_missing_device_is_an_error_and_never_the_cpu():
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this machine has CUDA")
    with pytest.raises(InputError, match="CUDAExecutionProvider"):
        Detector(device="cuda")


@pytest.mark.parametrize("name", ["best.pt", "best.pth", "best.onnx", "best.safetensors"])
def test_a_pickle_is_never_loaded_under_any_name(tmp_path, name):
    witness = tmp_path / "loaded"
    (tmp_path / name).write_bytes(f"cos\nmkdir\n(V{witness}\ntR.".encode())
    with pytest.raises(InputError):
        Detector(tmp_path / name)
    assert not witness.exists()
