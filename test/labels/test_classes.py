"""Data sets whose classes are the user's own."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tea_perception import InputError
from tea_perception.labels.classes import MAX_CLASSES, Collector, among
from tea_perception.labels.data_sets import read_class_folders, read_split


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (20, 10)).save(folder / name, "PNG")


def read(folder, split, classes):
    images = read_class_folders(folder, split, among(classes))
    assert all(image.labels[0].xyxy.tolist() == [0, 0, 20, 10] for image in images)
    return {image.path.name: classes[image.labels[0].category] for image in images}


def test_the_class_is_the_first_folder_under_the_split(tmp_path):
    accented = unicodedata.normalize("NFD", "brûlure")
    lay_out(
        tmp_path, "Train/test\xa0leaves/may/a.JPG", f"Train/{accented}/b.png", "valid/brûlure/c.png"
    )
    lay_out(tmp_path, "Train/.thumbnails/d.png", "overview.png")
    classes = ("brûlure", "test leaves")
    assert read(tmp_path, "train", classes) == {"a.JPG": "test leaves", "b.png": "brûlure"}
    assert read(tmp_path, "val", classes) == {"c.png": "brûlure"}
    with pytest.raises(InputError, match=r"test split .* has no images"):
        read(tmp_path, "test", classes)


def test_an_image_outside_every_class_is_named(tmp_path):
    lay_out(tmp_path, "train/rust/a.png", "train/stray.png")
    with pytest.raises(InputError, match=r"stray\.png has no class"):
        read(tmp_path, "train", ("rust",))


@pytest.mark.parametrize("outer", ["rust", "images"])
def test_splits_inside_the_classes_are_not_read_as_one(tmp_path, outer):
    lay_out(tmp_path, f"{outer}/train/a.png", f"{outer}/val/b.png")
    with pytest.raises(InputError, match="as train/CLASS/"):
        read(tmp_path, "train", (outer,))


def test_yaml_does_not_turn_names_into_numbers_or_booleans(tmp_path):
    lay_out(tmp_path, "train/a.png")
    (tmp_path / "train" / "a.txt").write_text("".join(f"{n} .5 .5 .1 .1\n" for n in range(3)))
    (tmp_path / "data.yaml").write_text("names: [no, 01, 1.10]")
    read_split(tmp_path, "train", collector := Collector())
    assert collector.classes == ("01", "1.10", "no")


@pytest.mark.parametrize("name", [None, " ", "x" * 101, "\x1b[2J", "caf\ufffd", "\udce9"])
def test_a_name_that_is_no_text_is_refused(name):
    with pytest.raises(InputError, match="class"):
        Collector()(name)


def test_too_many_classes_are_refused():
    collector = Collector()
    assert [collector(n) for n in range(MAX_CLASSES)] == list(range(MAX_CLASSES))
    assert collector(0) == 0
    with pytest.raises(InputError, match="over the limit"):
        collector("one more")


@given(st.lists(st.text(max_size=8)))
def test_every_name_that_was_collected_is_then_known(names):
    collector, taken = Collector(), []
    for name in names:
        try:
            collector(name)
        except InputError:
            continue
        taken.append(name)
    assert set(map(among(collector.classes), taken)) == set(range(len(collector.classes)))
