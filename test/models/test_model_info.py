import json
from dataclasses import replace

import pytest

from tea_perception import InputError, Pipeline, Settings
from tea_perception.core.reader_config import ReaderConfig, Window
from tea_perception.models.catalogue import SHIPPED_ONNX
from tea_perception.models.model_info import ModelInfo
from tea_perception.models.stock_calibrations import stock_calibration
from tea_perception.shoot_model import ShootModel

FORMAT_1 = {
    "width": 0.5,
    "input_size": 640,
    "threshold": 0.3,
    "trained_heads": ["keypoints", "mask"],
    "provenance": [{"data": [{"name": "garden", "images": 9}], "steps_done": 4}],
    "cbam": "8",
    "pooling": "sppf",
    "classes": ["1", "1-1", "1-2", "1-3"],
    "architecture": "improved-yolov7-tiny",
    "format_version": 1,
}


def opened(values):
    return ModelInfo.from_metadata({"tea_perception": json.dumps(values)}, "m")


def stored(info):
    return json.loads(info.to_metadata()["tea_perception"])


def test_a_shoot_model_of_format_1_opens_whole_with_the_calibration_of_its_kind():
    info = opened(FORMAT_1)
    assert info.calibration == stock_calibration(has_reader=False)
    assert stored(info).items() >= (FORMAT_1 | {"format_version": 4, "reader": None}).items()
    assert opened(stored(info)) == info


def test_a_reader_of_format_3_opens_with_the_shape_and_window_that_it_learned():
    info = opened(stored(opened(FORMAT_1)) | {"format_version": 3, "reader": 1.5})
    assert info.reader == ReaderConfig((24, 48, 96, 144), (1, 2), Window((80, 112), (40, 70), 42))
    assert opened(stored(info)) == info


@pytest.mark.parametrize(("version", "reader"), [(2, {}), (3, {"reader": 1.0})])
def test_a_calibration_of_the_former_fusion_is_kept_but_not_used(version, reader):
    former = {"across": 1.5, "stem": 0.3, "chance": {"bush": -0.2}}
    own = {"format_version": version, "calibration": former, "calibrated_on": "my rows"}
    info = opened(FORMAT_1 | own | reader)
    assert info.former_calibration == {"weights": former, "calibrated_on": "my rows"}
    assert info.calibration == stock_calibration(bool(reader)) and "calibrate`" in info.describe()
    assert opened(stored(info)) == info


@pytest.mark.parametrize("chance", [{"luck": 1}, {"bias": 1e9}, {"bias": "high"}, [1], None])
def test_weights_of_cues_that_cannot_be_right_are_refused(chance):
    values = stored(opened(FORMAT_1))
    values["calibration"]["chance"] = chance
    with pytest.raises(InputError, match="damaged"):
        opened(values)


def test_a_disease_model_of_format_1_gets_no_calibration():
    info = opened(FORMAT_1 | {"architecture": "bkw-yolov8s", "trained_heads": []})
    assert info.calibration is None
    assert "calibrated" not in info.describe()


def test_a_file_of_format_1_gives_picks(tmp_path, detector, row_frame):
    onnx = pytest.importorskip("onnx")
    model, values = onnx.load(SHIPPED_ONNX), stored(detector.info) | {"format_version": 1}
    description = json.dumps({name: values[name] for name in FORMAT_1})
    onnx.helper.set_model_props(model, {"tea_perception": description})
    onnx.save(model, tmp_path / "old.onnx")
    settings = Settings(threshold=detector.info.threshold, min_good_cut=0.5)
    old = Pipeline(replace(settings, model=str(tmp_path / "old.onnx")), tracked=False)
    same = Pipeline(
        settings, tracked=False, model=ShootModel(detector.propose, None, stock_calibration(False))
    )
    found, wanted = (
        [p.covariance.tolist() for p in each.process(row_frame).picks] for each in (old, same)
    )
    assert found and found == wanted


@pytest.mark.parametrize("across", [0, -1, 1e9, float("nan"), "wide", None])
def test_a_calibration_that_cannot_be_right_is_refused(across):
    values = stored(opened(FORMAT_1))
    values["calibration"]["across"] = across
    with pytest.raises(InputError, match="damaged"):
        opened(values)


def test_a_model_from_a_later_release_asks_for_an_upgrade(detector):
    with pytest.raises(InputError, match="Upgrade"):
        ModelInfo.from_metadata(replace(detector.info, format_version=99).to_metadata(), "m")


def test_the_shipped_model_describes_itself_without_paths(detector):
    assert set(detector.info.trained_heads) == {"keypoints", "mask"}
    assert "/" not in json.dumps(detector.info.provenance)
    assert detector.info.calibration and not detector.info.former_calibration
