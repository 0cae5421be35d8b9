"""A freshly trained disease model, served over DDS."""

import subprocess

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage
from vision_msgs.msg import Detection2DArray

from support.commands import python
from support.leaves import leaf
from support.rig import positions
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.models.catalogue import SHIPPED_ONNX, SHIPPED_WEIGHTS
from tea_perception.ros.common.conversion import header, rgb_image
from tea_perception.streams.messages import stamp_of

NODE = "tea_perception.ros.health_node"
RGB, _ = leaf("rust", 501, (640, 480))
IMAGE = rgb_image(header(123_000_000_456, "eye"), RGB)


def listen(rig):
    lists = []
    rig.node.create_subscription(Detection2DArray, "tea/diseases", lists.append, 100)
    return lists


def show(rig, image=IMAGE):
    return lambda: rig.camera.publish("color/image", image)


def rows(message):
    for detection in message.detections:
        (result,), box = detection.results, detection.bbox
        centre = box.center.position
        yield result.hypothesis.class_id, [centre.x, centre.y, box.size_x, box.size_y]


def test_a_classification_covers_the_whole_of_a_compressed_image(rig, leaf_classifier):
    jpeg = cv2.imencode(".jpg", RGB[..., ::-1])[1].tobytes()
    image = CompressedImage(header=IMAGE.header, format="jpeg", data=jpeg)
    lists = listen(rig)
    rig.start(NODE, model=str(leaf_classifier))
    rig.until(lambda: lists, show(rig, image))
    assert list(rows(lists[0])) == [("rust", [320, 240, 640, 480])]
    assert (stamp_of(lists[0]), lists[0].header.frame_id) == (123_000_000_456, "eye")


def test_boxes_are_those_of_detect_and_a_fault_never_reads_as_health(rig, spot_detector):
    rig.start(NODE, model=str(spot_detector), rate=30)
    rig.says("nothing publishes")
    rig.says("nothing subscribes", show(rig))
    lists, broken = listen(rig), rgb_image(IMAGE.header, RGB)
    broken.encoding = "16UC1"
    rig.says("encoding '16UC1'", show(rig, broken))
    rig.says("no images arrive")
    assert not lists

    rig.until(lambda: lists, show(rig))
    wanted = AnyModel(spot_detector)(RGB).findings
    (name, box), *_ = rows(lists[0])
    low, high = wanted.xyxy[0].reshape(2, 2)
    assert name == "rust" and len(lists[0].detections) == len(wanted)
    np.testing.assert_allclose(box, [*(low + high) / 2, *high - low], atol=0.01)


def test_it_keeps_to_its_rate_and_leaves_the_picks_alone(rig, leaf_classifier):
    rig.start()
    alone, lists = positions(rig.picks()), listen(rig)
    rig.start(NODE, model=str(leaf_classifier), rate=0.001)
    rig.until(lambda: lists, rig.send)
    for _ in range(5):
        np.testing.assert_allclose(sorted(positions(rig.picks())), sorted(alone), atol=1e-9)
    assert len(lists) == 1


@pytest.mark.parametrize("parameters", [{}, {"model": str(SHIPPED_ONNX)}], ids=["none", "shoots"])
def test_without_a_disease_model_it_says_how_to_train_one(rig, parameters):
    process = rig.start(NODE, stderr=subprocess.PIPE, **parameters)
    said = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert "tea-perception train --network" in said and "Traceback" not in said


def test_the_picking_node_imports_none_of_it():
    pytest.importorskip("torch")
    code = """
import sys
import tea_perception.ros.picking_node
from tea_perception import Pipeline, Settings
for model in "", sys.argv[1]:
    Pipeline(Settings(model=model))
    print(*(name.partition(".")[2] for name in sys.modules if name.startswith("tea_perception.")))
"""
    default, with_torch = (set(line.split()) for line in python(code, SHIPPED_WEIGHTS).splitlines())
    assert "pipeline" in default and not default & {"health", "catalogue", "networks", "training"}
    others = {"yolov7", "dense_yolov4", "bkw_yolov8s", "tealeafnet", "box_heads"}
    assert not with_torch & {"health", *(f"networks.{name}" for name in others)}
