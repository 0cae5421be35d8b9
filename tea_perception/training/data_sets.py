"""Finding the images and labels of a data set's split."""

from collections import Counter
from pathlib import Path

from tea_perception.errors import InputError
from tea_perception.frames.image_files import images_in, open_image
from tea_perception.grades import GRADES, grade_named
from tea_perception.training.formats import coco, yolo
from tea_perception.training.labels import LabelledImage
from tea_perception.yaml_files import read_mapping


def read_split(folder: Path, split: str) -> list[LabelledImage]:
    """Read `train` or `val` from a YOLO folder (`data.yaml`) or a COCO one."""
    if (folder / "data.yaml").is_file():
        images = _read_yolo(folder, split)
    elif (folder / split / coco.FILE_NAME).is_file():
        images = coco.read_images(folder / split / coco.FILE_NAME)
    else:
        raise InputError(f"{folder} has neither data.yaml nor {split}/{coco.FILE_NAME}")
    if not images:
        raise InputError(f"the {split} split of {folder} has no images")
    return images


def describe(images: list[LabelledImage]) -> str:
    counts = Counter(label.grade for image in images for label in image.labels)
    by_grade = ", ".join(f"{counts[index]} of {name}" for index, name in enumerate(GRADES))
    return f"{len(images)} images; {by_grade}"


def _read_yolo(folder: Path, split: str) -> list[LabelledImage]:
    path = folder / "data.yaml"
    config = read_mapping(path)
    names = config.get("names")
    if not isinstance(names, list | dict) or not isinstance(config.get(split), str):
        raise InputError(f"{path} must give `names` and the folder of `{split}`")
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    grades = {int(index): grade_named(name) for index, name in numbered}
    # Roboflow writes ../train/images for a folder that lies beside data.yaml.
    relative = Path(config[split].removeprefix("../"))
    labels_folder = folder.joinpath(*("labels" if p == "images" else p for p in relative.parts))
    images = []
    for image in images_in(folder / relative):
        text = labels_folder / f"{image.stem}.txt"
        labels = yolo.read_labels(text, open_image(image).size, grades) if text.exists() else []
        images.append(LabelledImage(image, tuple(labels)))
    return images
