"""Pascal VOC: an XML file an image, with boxes in pixels."""

from pathlib import Path
from xml.etree import ElementTree

from tea_perception.core.errors import InputError
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats.text import check_stated_size, read_text, within_image
from tea_perception.labels.labelled import Label

MAX_XML_BYTES = 16_000_000


def read_labels(path: Path, size_xy: tuple[int, int], named: Namer) -> list[Label]:
    text, labels, place = read_text(path, MAX_XML_BYTES), [], ""
    try:
        root = ElementTree.fromstring(text.strip())
        if root.tag != "annotation":
            raise ValueError(f"Pascal VOC starts with <annotation>, not <{root.tag}>")
        width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
        check_stated_size(width, height, size_xy)
        for number, element in enumerate(root.findall("object"), 1):
            place = f", object {number}"
            corners = [_number(element, name) for name in ("xmin", "ymin", "xmax", "ymax")]
            category = named(element.findtext("name"))
            labels.append(Label.from_corners(category, within_image(corners, size_xy)))
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}{place}: {error}") from error
    return labels


def listed_stems(folder: Path, split: str) -> set[str] | None:
    """Return the images of a split in `ImageSets`, or None if the folder is not split there."""
    lists = {path.stem.lower(): path for path in folder.glob("**/ImageSets/Main/*.txt")}
    if "train" not in lists or not lists.keys() & {"val", "test"}:
        return None
    lines = read_text(lists[split]).splitlines() if split in lists else []
    return {line.strip() for line in lines}


def _number(element: ElementTree.Element, name: str) -> float:
    if (text := element.findtext(f"bndbox/{name}")) is None:
        raise ValueError(f"its bndbox has no {name}")
    return float(text)
