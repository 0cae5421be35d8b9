"""Pascal VOC: an XML file an image, with boxes in pixels."""

from pathlib import Path
from xml.etree import ElementTree

from tea_perception.labels.checks import check_count
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats.shapes import box_corners, check_stated_size
from tea_perception.labels.formats.text import faults_at, read_text
from tea_perception.labels.labelled import Label

MAX_XML_BYTES = 16_000_000
_FORM = "Pascal VOC"
_ROTATION = "attributes/attribute[name='rotation']/value"


def read_labels(path: Path, size_xy: tuple[int, int], named: Namer) -> list[Label]:
    text, labels = read_text(path, MAX_XML_BYTES), []
    with faults_at(path, _FORM):
        root = ElementTree.fromstring(text.strip())
        if root.tag != "annotation":
            raise ValueError(f"Pascal VOC starts with <annotation>, not <{root.tag}>")
        check_stated_size(root.findtext("size/width"), root.findtext("size/height"), size_xy)
        check_count(len(objects := root.findall("object")))
    for number, element in enumerate(objects, 1):
        with faults_at(f"{path}, object {number}", _FORM):
            xyxy = [_number(element, name) for name in ("xmin", "ymin", "xmax", "ymax")]
            degrees = float(element.findtext(_ROTATION) or 0)
            corners = box_corners(xyxy, degrees, size_xy)
            labels.append(Label.from_corners(named(element.findtext("name")), corners))
    return labels


def listed_stems(folder: Path, split: str) -> set[str] | None:
    """Return the images of a split in `ImageSets`, or None if the folder is not split there."""
    lists = {path.stem.lower(): path for path in folder.glob("**/ImageSets/Main/*.[tT][xX][tT]")}
    if "train" not in lists or not lists.keys() & {"val", "test"}:
        return None
    lines = read_text(lists[split]).splitlines() if split in lists else []
    return {line.strip() for line in lines}


def _number(element: ElementTree.Element, name: str) -> float:
    if (text := element.findtext(f"bndbox/{name}")) is None:
        raise ValueError(f"its bndbox has no {name}")
    return float(text)
