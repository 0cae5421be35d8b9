"""Print the checks on real pictures of docs/model-card.md.

./run python tools/model/real_checks.py DATA
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception import open_source
from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.core.boxes import long_side
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.evaluation.mistakes import pair_boxes
from tea_perception.frames.image_files import images_in, read_rgb
from tea_perception.labels.data_sets import read_split
from tea_perception.labels.labelled import LabelledImage

MIN_MARK_PX = 30


def picker_view(shoots: Shoots, marks: Floats) -> None:
    """Boxes drawn round 15 px shoots are rough, hence the looser overlap beside the usual one."""
    for min_iou, min_px in (0.3, MIN_MARK_PX), (0.3, 0), (0.5, 0):
        found, marked = pair_boxes(shoots.xyxy, marks, min_iou)
        counted = long_side(marks) >= min_px
        hits, false = counted[marked].sum(), len(shoots) - len(found)
        print(
            f"Picker's view, IoU {min_iou}, {counted.sum()} marks of {min_px} px or more: recall "
            f"{hits / counted.sum():.0%}, precision {hits / max(hits + false, 1):.0%}"
        )


def node_errors(detector: Detector, images: list[LabelledImage], marks: dict[str, Any]) -> None:
    """A marked shoot's node is that of the best candidate on it, however low its score."""
    errors, offered = [], []
    for image in images:
        shoots = detector(read_rgb(image.path), 0.02)
        assert shoots.keypoints is not None
        lowest = shoots.keypoints.xy[np.arange(len(shoots)), shoots.grade + 1]
        for index, x, y in marks.get(image.path.stem, []):
            box = image.labels[index].xyxy[None]
            on_it = [
                row
                for row in range(len(shoots))
                if len(pair_boxes(shoots.xyxy[[row]], box, 0.3)[0])
            ]
            errors.append(
                length(lowest[on_it[0]] - (x, y)) / long_side(box)[0] if on_it else np.inf
            )
            offered.append(bool(on_it) and shoots.score[on_it[0]] >= detector.info.threshold)
    print(
        f"Lowest node, as a share of the shoot's length: median {np.median(errors):.1%} over all "
        f"{len(errors)} marks, with the unfound as misses; "
        f"{np.median(np.compress(offered, errors)):.1%} "
        f"over the {sum(offered)} that pass the threshold"
    )


def silence(detector: Detector, data: Path) -> None:
    office = next(open_source(data / "realsense" / "d435_office.bag"))
    print(f"Office: {len(detector(office.rgb))} detections")
    for name in "tomato-leaves/images/val", "grape-leaves/images/val", "tea-diseases/val":
        counts = [len(detector(read_rgb(path))) for path in images_in(data / name, recursive=True)]
        print(
            f"{name}: {sum(counts)} detections, "
            f"in {np.count_nonzero(counts)} of {len(counts)} photographs"
        )


def steadiness(detector: Detector, rgb: Pixels) -> None:
    changed = {
        "darkened to 60%": rgb * 0.6,
        "warm cast": rgb * (1.15, 1, 0.85),
        "cool cast": rgb * (0.85, 1, 1.15),
        "turned by 90°": np.rot90(rgb),
        "turned by 180°": np.rot90(rgb, 2),
    }
    plain = len(detector(rgb))
    print(f"Picker's view: {plain} detections")
    for name, image in changed.items():
        count = len(detector(np.ascontiguousarray(image.clip(0, 255), np.uint8)))
        print(f"  {name}: {count} ({count / plain - 1:+.0%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--model", default="")
    arguments = parser.parse_args()
    detector, data = Detector(arguments.model), arguments.data
    marks = json.loads(Path(__file__).with_name("real_marks.json").read_text())
    images = read_split(data / "tea-shoots", "val")
    bush = next(open_source(data / "tea-rgbd")).rgb
    picker_view(detector(bush), np.array(marks["picker_view"], float))
    steadiness(detector, bush)
    node_errors(detector, images, marks["validation_nodes"])
    silence(detector, data)


if __name__ == "__main__":
    main()
