"""Points, masks and turned boxes: every format must give the same shoot, or name what is wrong."""

import base64
import io
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from support.label_sets import CLASSES, PHOTO, lay_out
from tea_perception import InputError
from tea_perception.labels.corrections import apply_corrections
from tea_perception.labels.data_sets import read_split

BOX = [20, 10, 60, 50]
POINTS = [[40, 12], [42, 30], [44, 48], [np.nan] * 2, [np.nan] * 2]
NAMES = ["tip", "bud_base", "leaf_1", "leaf_2", "leaf_3"]


def shape(label, *points, kind="point", group=1, **more):
    return {"label": label, "points": points, "shape_type": kind, "group_id": group} | more


RECTANGLE = shape("1-1", [20, 10], [60, 50], kind="rectangle")


def labelme(*shapes):
    return {"a.json": json.dumps({"shapes": shapes})}


def coco(names=None, **annotation):
    content = {
        "categories": [{"id": 1, "name": "1-1"} | ({"keypoints": names} if names else {})],
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [20, 10, 40, 40]} | annotation],
    }
    return {"coco.json": json.dumps(content)}


def yolo(numbers, config=""):
    return {"a.txt": f"1 .2 .3 .2 .4 {numbers}", "data.yaml": f"names: [1, 1-1]\n{config}"}


def read(folder, files):
    return read_split(lay_out(folder, {"a.jpg": PHOTO} | files), "train")[0].labels


WITH_POINTS = {
    "LabelMe": labelme(*map(shape, NAMES, POINTS[:3]), RECTANGLE),
    "LabelMe, drawn without groups": labelme(
        *(s | {"group_id": None} for s in (RECTANGLE, *map(shape, NAMES, POINTS[:3])))
    ),
    "COCO": coco(keypoints=[40, 12, 2, 42, 30, 2, 44, 48, 2, *[0] * 6]),
    "COCO in its own order": coco(
        sorted(NAMES), keypoints=[42, 30, 2, 44, 48, 2, *[0] * 6, 40, 12, 2]
    ),
    "COCO with a grade's own": coco(
        ["Leaf 1", "Bud base", "Tip"], keypoints=[44, 48, 2, 42, 30, 2, 40, 12, 2]
    ),
    "YOLO": yolo(".2 .12 2 .21 .3 2 .22 .48 2 0 0 0 0 0 0", "kpt_shape: [5, 3]"),
    "YOLO undeclared": yolo(".2 .12 2 .21 .3 2 .22 .48 2 0 0 0 0 0 0"),
    "YOLO without visibility": yolo(".2 .12 .21 .3 .22 .48 .22 .48 0 0", "kpt_shape: [5, 2]"),
    "YOLO in its own order": yolo(
        ".22 .48 .21 .3 .2 .12", "kpt_shape: [3, 2]\nkpt_names: {1: [leaf_1, bud_base, tip]}"
    ),
}


@pytest.mark.parametrize("form", WITH_POINTS)
def test_every_format_gives_the_same_points(tmp_path, form):
    (label,) = read(tmp_path, WITH_POINTS[form])
    np.testing.assert_allclose(label.xyxy, BOX)
    np.testing.assert_allclose(label.keypoints[:, :2], POINTS)
    assert (label.category, label.polygons, label.keypoints[:3, 3].tolist()) == (1, (), [1] * 3)


@pytest.mark.parametrize(
    "files",
    [
        labelme(RECTANGLE, shape("tip", [40, 12], flags={"hidden": True})),
        coco(["tip"], keypoints=[40, 12, 1]),
    ],
)
def test_a_hidden_point_keeps_its_place(tmp_path, files):
    np.testing.assert_array_equal(read(tmp_path, files)[0].keypoints[0], [40, 12, np.nan, 0])


@pytest.mark.parametrize(
    ("degrees", "half"), [(90, [10, 20]), (-30, [22.32, 18.66]), (180, [20, 10])]
)
def test_a_box_turned_in_cvat_gives_its_bounds(tmp_path, degrees, half):
    voc = (
        "<annotation><object><name>1-1</name><bndbox><xmin>80</xmin><ymin>40</ymin><xmax>120</xmax>"
        "<ymax>60</ymax></bndbox><attributes><attribute><name>rotation</name>"
        f"<value>{degrees}</value></attribute></attributes></object></annotation>"
    )
    forms = [{"a.xml": voc}, coco(bbox=[80, 40, 40, 20], attributes={"rotation": degrees})]
    for index, files in enumerate(forms):
        (label,) = read(tmp_path / str(index), files)
        np.testing.assert_allclose(
            label.xyxy, np.add([100, 50], [np.negative(half), half]).ravel(), atol=0.01
        )


def masks():
    Image.new("1", (40, 40), 1).save(png := io.BytesIO(), "PNG")
    encoded = base64.b64encode(png.getvalue()).decode()
    # Column by column: 20 empty ones and 10 pixels, then 40 on and 60 off.
    runs = {"size": [100, 200], "counts": [2010, *[40, 60] * 39, 40, 14_050]}
    return {
        "LabelMe": labelme(shape("1-1", [20, 10], [59, 49], kind="mask", mask=encoded)),
        "runs": coco(segmentation=runs),
        "CVAT's runs": coco(segmentation=runs, iscrowd=1, attributes={"occluded": False}),
        "packed runs": coco(segmentation=runs | {"counts": "jn1X1l1" + "0" * 77 + "Ve="}),
    }


@pytest.mark.parametrize("form", masks())
def test_every_mask_gives_the_same_outline(tmp_path, form):
    if "runs" in form:
        pytest.importorskip("pycocotools")
    (label,) = read(tmp_path, masks()[form])
    assert (label.xyxy.tolist(), label.share) == (BOX, 1)
    assert sorted(label.polygons[0].tolist()) == [
        [x, y] for x in (20.5, 59.5) for y in (10.5, 49.5)
    ]


def test_a_crowd_is_neither_a_shoot_nor_background(tmp_path):
    (label,) = read(tmp_path, coco(iscrowd=1))
    assert (label.share, label.crowd) == (0, True)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (labelme(RECTANGLE, shape("leaf_3", [40, 40])), "a.json, shape 2.*1-1 has no leaf_3"),
        (labelme(RECTANGLE, shape("tip", [190, 90])), "a.json, shape 2.*far outside"),
        (labelme(RECTANGLE, RECTANGLE | {"points": [[150, 60], [190, 90]]}), "shapes 1, 2.*90 px"),
        (labelme(RECTANGLE, *[shape("tip", [40, 12])] * 2), "shape 3.*has a tip already"),
        (labelme(RECTANGLE, shape("tip", [40, 12], group=2)), "shape 2.*has no box"),
        (labelme(RECTANGLE, shape("tip", [70, 12], group=None)), "shape 2.*in 0 boxes"),
        (coco(["leaf_3"], keypoints=[40, 40, 2]), "annotation 1.*1-1 has no leaf_3"),
        (coco(["tip"], keypoints=[190, 90, 2]), "annotation 1.*far outside"),
        (coco(["nose"], keypoints=[40, 40, 2]), "keypoint 'nose'"),
        (yolo(".95 .9 2" + " 0" * 12), "a.txt, line 1.*far outside"),
        (yolo(".2 .12 2", "kpt_shape: [1, 3]"), "kpt_names"),
        ({"a.txt": "1 .7 .7 .1 .2" + " .7 .7" * 5, "classes.txt": CLASSES}, "kpt_shape"),
    ],
)
def test_an_impossible_label_is_named_by_file_and_shape(tmp_path, files, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, files)


def test_a_join_keeps_its_parts_points_and_takes_a_corrected_node(tmp_path):
    bud = shape("1", [30, 0], [50, 20], kind="rectangle", group=2), shape("tip", [40, 2], group=2)
    repairs = {"images": {"a": {"join": [["1-2", 0, 1]], "nodes": [[1, 45, 55]]}}}
    files = labelme(RECTANGLE, shape("leaf_1", [44, 48]), *bud) | {"a.jpg": PHOTO}
    lay_out(tmp_path, files | {"fix.json": json.dumps(repairs)})
    (image,) = apply_corrections(tmp_path / "fix.json", read_split(tmp_path, "train"))
    (label,) = image.labels
    wanted = [[40, 2], [np.nan] * 2, [44, 48], [45, 55], [np.nan] * 2]
    np.testing.assert_array_equal(label.keypoints[:, :2], wanted)


@given(
    st.sampled_from([*WITH_POINTS.values(), masks()["LabelMe"], masks()["runs"]]),
    st.floats(0, 1),
    st.integers(0, 4),
    st.sampled_from(["", "null", "[]", "-", "1e999", "NaN", '"', "9", "0", "{}"]),
)
def test_damaged_points_and_masks_give_a_possible_shoot_or_a_clear_error(
    tmp_path_factory, files, at, cut, noise
):
    name, text = next(iter(files.items()))
    at = int(at * len(text))
    with suppress(InputError):
        for label in read(
            tmp_path_factory.mktemp("set"), files | {name: text[:at] + noise + text[at + cut :]}
        ):
            assert np.isfinite(label.xyxy).all() and not np.isinf(label.keypoints).any()
            assert np.isnan(label.keypoints[label.category + 2 :]).all()
