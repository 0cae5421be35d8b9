"""Labels as the usual tools export them must all give the same data set."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from support.label_sets import CLASSES, PHOTO, lay_out
from tea_perception import InputError
from tea_perception.labels.corrections import apply_corrections
from tea_perception.labels.data_sets import read_split

WANTED = [(1, [20, 10, 60, 50]), (0, [150, 60, 200, 100])]
YOLO = "1 0.2 0.3 0.2 0.4\n0 0.875 0.8 0.25 0.4\n"
VOC = """<?xml version="1.0" encoding="utf-8"?><annotation><folder>茶园</folder>
<size><width>200</width><height>100</height></size>
<object><name>1-1</name><bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60.0</xmax><ymax>50</ymax>
</bndbox></object><object><name>1</name>
<bndbox><xmin>150</xmin><xmax>201</xmax><ymin>60</ymin><ymax>101</ymax></bndbox></object></annotation>"""
SHAPES = [
    {"label": "1-1", "points": [[60, 50], [20, 10]], "shape_type": "rectangle", "group_id": None},
    {"label": "1", "points": [[150, 60], [202, 70], [170, 100]], "shape_type": "polygon"},
]
LABELME = json.dumps({"shapes": SHAPES, "imageWidth": 200, "imageHeight": 100, "imageData": None})
COCO = json.dumps(
    {
        "categories": [{"id": n, "name": name} for n, name in enumerate(["shoots", "1", "1-1"])],
        "images": [{"id": 7, "file_name": "茶 a.b.JPG", "width": 200, "height": 100}],
        "annotations": [
            {"image_id": 7, "category_id": 2, "bbox": [20, 10, 40, 40], "segmentation": []},
            {"image_id": 7, "category_id": 1, "bbox": [150, 60, "50.5", 40], "segmentation": {}},
        ],
    },
    ensure_ascii=False,
)
LAYOUTS = {
    "LabelImg": {"茶 a.b.JPG": PHOTO, "茶 a.b.txt": YOLO, "classes.txt": CLASSES},
    "LabelImg's own class order": {
        "images/a.jpg": PHOTO,
        "labels/a.txt": "0 0.2 0.3 0.2 0.4\n\n2 0.876 0.8 0.252 0.4\n \n",
        "labels/classes.txt": "1-1\ndog\n1\n",
    },
    "Roboflow polygons": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\nnames: [1, 1-1, 1-2, 1-3]\n",
        "train/images/a.jpg": PHOTO,
        "train/labels/a.txt": "1 0.1 0.1 0.3 0.1 0.3 0.5\n0 0.75 0.6 1.001 0.7 0.8 1",
        "valid/images/b.jpg": PHOTO,
    },
    "paths from another machine": {
        "tea.yml": "path: D:\\tea\ntrain: D:\\tea\\train.txt\nnames: {0: 1, 1: 1-1}\n",
        "train.txt": "/home/someone/tea/images/train/a.jpg\n",
        "images/train/a.jpg": PHOTO,
        "labels/train/a.txt": YOLO,
    },
    "CVAT YOLO": {
        "obj.names": CLASSES,
        "obj_train_data/a.jpg": PHOTO,
        "obj_train_data/a.txt": YOLO,
    },
    "VOC beside the images": {"a.jpg": PHOTO, "a.xml": VOC, "._a.jpg": "from macOS"},
    "VOC with image sets": {
        "VOC2007/JPEGImages/a.jpg": PHOTO,
        "VOC2007/JPEGImages/b.jpg": PHOTO,
        "VOC2007/Annotations/a.xml": VOC,
        "VOC2007/ImageSets/Main/train.txt": "a\n",
        "VOC2007/ImageSets/Main/val.txt": "b\n",
    },
    "LabelMe": {"train/a.jpg": PHOTO, "train/a.json": LABELME, "val/b.jpg": PHOTO},
    "Roboflow COCO": {
        "train/茶 a.b.JPG": PHOTO,
        "train/_annotations.coco.json": COCO,
        "valid/_annotations.coco.json": COCO,
    },
    "CVAT COCO": {"images/default/茶 a.b.JPG": PHOTO, "annotations/instances_default.json": COCO},
    "COCO with repeated names": {
        "train2017/茶 a.b.JPG": PHOTO,
        "val2017/茶 a.b.JPG": PHOTO,
        "annotations/instances_train2017.json": COCO,
        "annotations/instances_val2017.json": COCO,
    },
    "COCO with numbers as strings": {
        "茶 a.b.jpg": PHOTO,
        "labels.JSON": COCO.replace(": 200", ': "200"').replace('"image_id": 7', '"image_id": "7"'),
    },
    "COCO beside the LabelMe that it was made from": {
        "茶 a.b.JPG": PHOTO,
        "茶 a.b.json": LABELME,
        "dataset.json": COCO,
    },
    "COCO in two files": {"茶 a.b.JPG": PHOTO, "instances.json": COCO, "keypoints.json": COCO},
    "names in another case": {
        "Images/IMG_1.JPG": PHOTO,
        "Labels/img_1.TXT": YOLO,
        "CLASSES.TXT": CLASSES,
    },
    "a label file named after the whole name": {"a.jpg": PHOTO, "a.jpg.xml": VOC},
    "a photo library's own files": {"a.jpg": PHOTO, "a.xml": VOC, "a.jpg.json": '{"title": "a"}'},
    "two formats that agree": {"a.jpg": PHOTO, "a.txt": YOLO, "a.xml": VOC, "obj.names": CLASSES},
    "a split's word in a place's name": {
        "train/test_plot/a.jpg": PHOTO,
        "train/test_plot/a.xml": VOC,
        "val/train_station/b.jpg": PHOTO,
    },
    "a place's name above the splits": {
        "train_station/train/a.jpg": PHOTO,
        "train_station/train/a.xml": VOC,
        "train_station/val/b.jpg": PHOTO,
    },
    "a root in data.yaml": {
        "data.yaml": "path: v2\ntrain: images\nnames: [1, 1-1]\n",
        "images/old.jpg": PHOTO,
        "v2/images/a.jpg": PHOTO,
        "v2/labels/a.txt": YOLO,
    },
    "LabelMe's VOC export": {
        "JPEGImages/a.jpg": PHOTO,
        "Annotations/a.xml": VOC,
        "AnnotationsVisualization/a.jpg": PHOTO,
        "SegmentationClass/a.png": PHOTO,
    },
}


@pytest.mark.parametrize("windows", [False, True], ids=["plain", "BOM and CRLF"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_export_gives_the_same_labels(tmp_path, layout, windows):
    (image,) = read_split(lay_out(tmp_path, LAYOUTS[layout], windows), "train")
    assert [(label.category, label.xyxy.round(6).tolist()) for label in image.labels] == WANTED


def test_an_image_without_a_label_file_is_background(tmp_path):
    images = read_split(lay_out(tmp_path, LAYOUTS["LabelImg"] | {"z.jpg": PHOTO}), "train")
    assert [len(image.labels) for image in images] == [0, 2]


def test_a_root_outside_the_folder_is_followed_unless_the_set_is_a_copy(tmp_path):
    pair = {"images/a.jpg": PHOTO, "labels/a.txt": YOLO}
    config = {
        "data.yaml": f"path: {lay_out(tmp_path / 'tea', pair)}\ntrain: images\nnames: [1, 1-1]"
    }
    for name, files, home in ("config", config, "tea"), ("copy", config | pair, "copy"):
        (image,) = read_split(lay_out(tmp_path / name, files), "train")
        assert (image.path, len(image.labels)) == (tmp_path / home / "images" / "a.jpg", 2)


def test_a_drawn_on_copy_is_left_out_but_a_namesake_is_background(tmp_path, caplog):
    lay_out(tmp_path, {"a.xml": VOC, "checked/keep": "", "monday/keep": ""})
    bush = Image.effect_mandelbrot((200, 100), (-2, -1, 1, 1), 30).convert("RGB")
    bush.save(tmp_path / "a.jpg")
    bush.rotate(180).save(tmp_path / "monday" / "a.jpg")
    ImageDraw.Draw(bush).rectangle([20, 10, 60, 50], outline="red")
    for name in "checked/a.png", "a_boxes.jpg":
        bush.save(tmp_path / name)
    assert [i.path for i in read_split(tmp_path, "train")] == [
        tmp_path / "a.jpg",
        tmp_path / "monday" / "a.jpg",
    ]
    assert "a_boxes.jpg" in caplog.text


def test_what_cannot_be_paired_or_read_is_named(tmp_path, caplog):
    odd = {"b 1.jpg": PHOTO, "b_1.xml": VOC, "IMG_2.HEIC": ""}
    read_split(lay_out(tmp_path, {"a.jpg": PHOTO, "a.xml": VOC} | odd), "train")
    assert all(name in caplog.text for name in odd)


@pytest.mark.parametrize("name", ["a.txt", "a.xml", "a.json", "coco.json"])
def test_every_format_is_held_to_the_limit_of_labels(tmp_path, name):
    coco = json.loads(COCO.replace("茶 a.b.JPG", "a.jpg"))
    texts = {
        "a.txt": YOLO * 5001,
        "a.xml": "<annotation>" + "<object/>" * 10_001 + "</annotation>",
        "a.json": json.dumps({"shapes": SHAPES * 5001}),
        "coco.json": json.dumps(coco | {"annotations": coco["annotations"] * 5001}),
    }
    with pytest.raises(InputError, match="limit of 10,000 labels"):
        read_split(
            lay_out(tmp_path, {"a.jpg": PHOTO, "obj.names": CLASSES, name: texts[name]}), "train"
        )


def test_every_bad_line_is_named_by_file_and_number(tmp_path):
    bad = {"b.jpg": PHOTO, "b.txt": "0 0.5 0.5 0.1\n\n0 .5 .5 .1 .1\n9 .5 .5 .1 .1\n"}
    bad |= {"c.jpg": PHOTO, "c.txt": "0 100 50 20 20\n0 nan 0.5 0.1 0.1\n0,5 0,5"}
    with pytest.raises(InputError) as caught:
        read_split(lay_out(tmp_path, LAYOUTS["LabelImg"] | bad), "train")
    places = [
        line.removeprefix(f"{tmp_path}/").split(":")[0] for line in str(caught.value).splitlines()
    ]
    assert places == ["b.txt, line 1", "b.txt, line 4", *(f"c.txt, line {n}" for n in (1, 2, 3))]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.xml": VOC.replace(">1<", ">bud<")}, "object 2: class 'bud'"),
        ({"a.xml": VOC.replace(">200<", ">400<")}, "400×100"),
        ({"a.json": LABELME.replace("polygon", "circle")}, "shape 2.*circle"),
        ({"coco.json": COCO}, "no single image"),
        ({"a.txt": YOLO}, "classes.txt"),
        ({}, "found no YOLO"),
        ({"a.json": LABELME, "a.txt": YOLO[:18], "classes.txt": CLASSES}, "a.json and .*a.txt"),
        ({"a.json": LABELME, "a.txt": YOLO}, "a.json and .*a.txt"),
        ({"a.json": LABELME, "a.png": PHOTO}, "a.jpg or a.png"),
        ({"train/val/b.jpg": PHOTO}, "train and val"),
    ],
)
def test_labels_that_cannot_be_used_are_refused_by_place(tmp_path, files, words):
    with pytest.raises(InputError, match=words):
        read_split(lay_out(tmp_path, {"a.jpg": PHOTO} | files), "train")


def test_a_labelme_group_is_one_shoot_with_its_points(tmp_path):
    point = {"label": "leaf_1", "points": [[30, 40]], "shape_type": "point"}
    leaf = {"label": "1-1", "points": [[70, 60], [100, 70], [90, 100]], "shape_type": "polygon"}
    shapes = [shape | {"group_id": 0} for shape in (point, SHAPES[0], leaf)]
    lay_out(tmp_path, {"a.jpg": PHOTO, "a.json": json.dumps({"shapes": shapes})})
    (label,) = read_split(tmp_path, "train")[0].labels
    assert label.xyxy.tolist() == [20, 10, 100, 100]
    np.testing.assert_array_equal(label.keypoints[2], [30, 40, np.nan, 1])


def test_corrections_join_doubt_mark_and_leave_out(tmp_path):
    files = {f"{n}.{kind}": text for n in "abc" for kind, text in [("jpg", PHOTO), ("txt", YOLO)]}
    repairs = {"a": {"join": [["1-2", 0, 1]]}, "b": {"doubt": [1], "nodes": [[0, 25, 45]]}}
    files |= {
        "classes.txt": CLASSES,
        "fix.json": json.dumps({"leave_out": ["c*"], "images": repairs}),
    }
    a, b = apply_corrections(tmp_path / "fix.json", read_split(lay_out(tmp_path, files), "train"))
    assert [(label.category, label.xyxy.round().tolist()) for label in a.labels] == [
        (2, [20, 10, 200, 100])
    ]
    assert [label.share for label in b.labels] == [1, 0]
    assert b.labels[0].keypoints[2, :2].tolist() == [25, 45]


@given(
    st.sampled_from([("a.txt", YOLO), ("a.xml", VOC), ("a.json", LABELME), ("coco.json", COCO)]),
    st.floats(0, 1),
    st.integers(0, 6),
    st.sampled_from(["", "null", "[]", "-", "1e999", "nan", '"', "<", "0", "é", "{}"]),
)
def test_a_damaged_file_gives_sound_labels_or_a_clear_error(tmp_path_factory, file, at, cut, noise):
    name, text = file
    text = text.replace("茶 a.b.JPG", "a.jpg")
    at = int(at * len(text))
    files = {"a.jpg": PHOTO, "classes.txt": CLASSES, name: text[:at] + noise + text[at + cut :]}
    with suppress(InputError):
        for label in read_split(lay_out(tmp_path_factory.mktemp("set"), files), "train")[0].labels:
            x1, y1, x2, y2 = label.xyxy
            assert 0 <= x1 <= x2 <= 200 and 0 <= y1 <= y2 <= 100
