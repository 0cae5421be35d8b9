"""From labelled leaves to a model and its answers, through the command line."""

import shutil

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("torch")

from safetensors.torch import load_file

from support.commands import json_lines, python, refusal, run
from support.leaves import SMALL, SPOTS, leaf, trained
from tea_perception.core.boxes import box_iou
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.models.catalogue import ARCHITECTURES
from tea_perception.sources.opening import BUNDLED
from tea_perception.training.run_folder import Checkpoint


def detect(model, rgb, folder, *options):
    Image.fromarray(rgb).save(folder / "leaf.png")
    json, pictures = folder / "found.json", folder / "drawn"
    run(
        "detect",
        folder / "leaf.png",
        "--model",
        model,
        "--json",
        json,
        "--draw",
        pictures,
        *options,
    )
    assert Image.open(pictures / "leaf.jpg").size == rgb.shape[1::-1]
    return json_lines(json)[0]["detections"]


def evaluated(model, data, folder):
    run("evaluate", "--model", model, "--data", data, "--json", folder / "e.json", "--draw", folder)
    return json_lines(folder / "e.json")[0]


@pytest.mark.parametrize("kind", SPOTS)
def test_a_classifier_gives_one_label_for_the_whole_image(leaf_classifier, kind, tmp_path, capsys):
    rgb, _ = leaf(kind, 500, (300, 400))
    (found,) = detect(leaf_classifier, rgb, tmp_path)
    assert (found["label"], found["box"]) == (kind, [0, 0, 300, 400])
    assert f"{kind}, score {found['score']:.2f}" in capsys.readouterr().out
    assert not detect(leaf_classifier, rgb, tmp_path, "--threshold", 1)


@pytest.mark.parametrize("kind", SPOTS)
@pytest.mark.parametrize("size_xy", [(400, 300), (2100, 2800)])
def test_a_detector_finds_the_spot_in_source_pixels(spot_detector, kind, size_xy, tmp_path):
    rgb, xyxy = leaf(kind, 501, size_xy)
    best, *_ = detect(spot_detector, rgb, tmp_path)
    assert best["label"] == kind
    assert box_iou(np.array(best["box"]), np.array(xyxy)) > 0.6


def test_one_evaluator_scores_both_tasks(
    leaf_classifier, leaf_folders, spot_detector, leaf_boxes, tmp_path
):
    figures = evaluated(leaf_classifier, leaf_folders, tmp_path)
    assert (figures["accuracy"], figures["classes"]) == (1, list(SPOTS))
    assert figures["confusion"] == [[4, 0, 0], [0, 4, 0], [0, 0, 0]]
    assert evaluated(spot_detector, leaf_boxes, tmp_path)["mean_ap"] > 0.8


def test_a_model_trained_further_keeps_its_classes_size_and_cold_warehouse(
    spot_detector, leaf_boxes, tmp_path
):
    earlier = spot_detector.with_suffix(".safetensors")
    run("train", "--from", earlier, "--data", leaf_boxes, "--out", tmp_path, "--steps", 1)
    checkpoint = Checkpoint.read(tmp_path)
    assert (checkpoint.info.classes, checkpoint.info.input_size) == (tuple(SPOTS), 96)
    assert (checkpoint.plan.recipe.box_loss, checkpoint.plan.recipe.crop) == ("wise-iou", 96)
    temperatures = [v for k, v in load_file(earlier).items() if k.endswith("temperature")]
    assert len(temperatures) == 4 and max(temperatures) < 1e-6


def test_class_names_stay_as_written(leaf_folders, tmp_path, capsys):
    names = ["$\\bad$ test", "_01", "茶饼病"]
    for name in names:
        shutil.copytree(leaf_folders / "val" / "rust", tmp_path / "data" / name)
    model = trained("cbam-tealeafnet", tmp_path / "data", tmp_path / "run", 1)
    assert list(evaluated(model, tmp_path / "data", tmp_path)["grades"]) == names
    assert detect(model, leaf("rust", 0)[0], tmp_path)[0]["label"] in names
    run("models", model)
    assert f"classes {', '.join(names)}" in capsys.readouterr().out


@pytest.mark.parametrize("size", [(1, 1), (1, 3000), (700, 2)])
def test_an_image_of_any_shape_is_answered(leaf_classifier, spot_detector, size):
    rgb = np.zeros((*size, 3), np.uint8)
    assert AnyModel(leaf_classifier)(rgb).findings.xyxy.tolist() == [[0, 0, *size[::-1]]]
    assert (AnyModel(spot_detector)(rgb, 1e-4).findings.xyxy <= size[::-1] * 2).all()


def test_what_does_not_fit_is_refused_by_name(
    leaf_classifier, leaf_folders, leaf_boxes, tmp_path, capsys
):
    def train(network, data, *options):
        words = "--network", network, "--data", data, "--out", tmp_path / "run"
        return refusal(capsys, "train", *words, *options)

    assert "needs a folder of images a class" in train("cbam-tealeafnet", leaf_boxes)
    assert "found no YOLO" in train("dense-yolov4", leaf_folders)
    assert "--mosaic does not" in train("cbam-tealeafnet", leaf_folders, "--mosaic", 1)
    assert "--background" in train("cbam-tealeafnet", leaf_folders, "--background", leaf_boxes)
    assert "--cbam does not" in train("dense-yolov4", leaf_boxes, "--cbam", 8)
    assert "no preset paper-base" in train("dense-yolov4", leaf_boxes, "--preset", "paper-base")
    weights = leaf_classifier.with_suffix(".safetensors")
    assert "a model of cbam-tealeafnet" in train("dense-yolov4", leaf_boxes, "--from", weights)
    other = tmp_path / "other"
    shutil.copytree(leaf_folders / "val" / "rust", other / "mildew")
    assert "needs two" in train("cbam-tealeafnet", other)
    assert "'mildew' is not one of the model's" in train(
        "cbam-tealeafnet", other, "--from", weights
    )
    assert not (tmp_path / "run").exists()
    assert "does not grade shoots" in refusal(capsys, "pick", BUNDLED, "--model", leaf_classifier)


@pytest.mark.parametrize("name", list(ARCHITECTURES)[1:])
def test_the_papers_recipe_runs(name, leaf_folders, leaf_boxes, tmp_path):
    data = leaf_folders if name == "cbam-tealeafnet" else leaf_boxes
    options = "--preset", "paper", "--steps", 2, "--batch", 2, *SMALL
    run("train", "--network", name, "--data", data, "--out", tmp_path, *options)
    (training,) = AnyModel(tmp_path / "model.safetensors").info.provenance
    assert training["steps_done"] == 2 and "cbam" not in training["recipe"]


def test_the_list_and_an_onnx_model_need_no_torch(leaf_classifier, leaf_folders):
    code = """
import sys
sys.modules["torch"] = None
from tea_perception.cli import main
assert main(["models"]) == main(["detect", sys.argv[1], "--model", sys.argv[2]]) == 0
"""
    printed = python(code, leaf_folders / "val" / "rust", leaf_classifier)
    assert all(f"{name}: " in printed for name in ARCHITECTURES)
    assert printed.count("weights: shipped") == 1
    assert printed.count("rust, score") == 4
