import numpy as np
import onnxruntime
import pytest

from tea_perception import InputError
from tea_perception.detection.detector import Detector
from tea_perception.models.catalogue import SHIPPED_ONNX, SHIPPED_WEIGHTS


@pytest.mark.parametrize(
    ("model", "device"),
    [
        (SHIPPED_WEIGHTS, "cpu"),
        (SHIPPED_WEIGHTS, "cuda"),
        (SHIPPED_ONNX, "cuda"),
        (SHIPPED_ONNX, "tensorrt"),
    ],
    ids=["torch", "torch on CUDA", "ONNX on CUDA", "TensorRT"],
)
def test_every_back_end_agrees_with_the_default(detector, row_frame, model, device):
    try:
        other = Detector(model, device)
    except InputError as error:
        if "needs" not in str(error) and "no CUDA device" not in str(error):
            raise
        pytest.skip(str(error).partition(".")[0])
    wanted, found = detector(row_frame.rgb), other(row_frame.rgb)
    assert len(found) == len(wanted) > 20
    assert found.grade.tolist() == wanted.grade.tolist()
    np.testing.assert_allclose(found.xyxy, wanted.xyxy, atol=0.1)
    np.testing.assert_allclose(found.keypoints.xy, wanted.keypoints.xy, atol=0.1)
    np.testing.assert_allclose(found.score, wanted.score, atol=1e-3)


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
