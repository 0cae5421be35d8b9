"""Write the small data sets that the build derives from the public ones.

    ./run python tools/model/prepare.py DATA WORK

`surfaces` lends real leaves and bushes to simulated pictures, and `no-plants` is background.
"""

import argparse
import json
from importlib import resources
from pathlib import Path

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.frames.image_files import read_rgb, write_rgb
from tea_perception.labels import verdicts
from tea_perception.labels.formats import coco
from tea_perception.labels.labelled import Label, LabelledImage

VERDICTS = Path(__file__).with_name("tea_leaf_age_verdicts.json")
SIDE_PX, LEAVES, BACKDROPS, DRAWINGS = 640, 200, 250, 40
PHOTOGRAPHS = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png"),
    *("gravel.png", "motorcycle_left.png", "page.png", "rocket.jpg"),
)
"""Of scikit-image's samples."""
_GRAB_CUT_PX = 96


def write_surfaces(split: Path, out: Path) -> None:
    """Outline some of the makers' boxed leaves, and list bushes in which no shoot was found."""
    boxes = json.loads((split / "leaves.json").read_text())
    judged = json.loads(VERDICTS.read_text())
    paths = sorted((split / "images").iterdir())
    bare = [p for p in paths if all(f["verdict"] in verdicts.FALSE for f in judged.get(p.name, []))]
    boxed = [path for path in paths if boxes.get(path.name)]
    out.mkdir(parents=True, exist_ok=True)
    images = []
    for kind, own, count in ("bush", bare, BACKDROPS), ("leaf", boxed, LEAVES):
        for path in own[:: len(own) // count + 1]:
            labels: tuple[Label, ...] = ()
            if kind == "leaf":
                outline = _outline(read_rgb(path), np.array(boxes[path.name][0][1:]))
                labels = (Label.from_outline(0, outline),)
            (link := out / f"{kind}_{path.name}").unlink(missing_ok=True)
            link.symlink_to(path.resolve())
            images.append(LabelledImage(link, labels))
    coco.write_images(out / coco.FILE_NAME, images, (SIDE_PX, SIDE_PX))


def _outline(rgb: Pixels, box: Floats) -> Floats:
    """Return the leaf in a YOLO box. One that GrabCut gets wrong is not convex, and goes unused."""
    margin, inner = _GRAB_CUT_PX // 12, _GRAB_CUT_PX - 2 * (_GRAB_CUT_PX // 12)
    scale = inner / (box[2:] * SIDE_PX)
    shift = _GRAB_CUT_PX / 2 - scale * box[:2] * SIDE_PX
    matrix, size = np.column_stack([np.diag(scale), shift]), (_GRAB_CUT_PX, _GRAB_CUT_PX)
    small = cv2.warpAffine(cv2.blur(rgb, (3, 3)), matrix, size, borderMode=cv2.BORDER_REPLICATE)
    mask = np.full(size, cv2.GC_BGD, np.uint8)
    mask[margin:-margin, margin:-margin] = cv2.GC_PR_BGD
    for radius, value in (inner // 3, cv2.GC_PR_FGD), (inner // 8, cv2.GC_FGD):
        cv2.circle(mask, (_GRAB_CUT_PX // 2,) * 2, radius, value, -1)
    back, fore = np.zeros((2, 1, 65))
    cv2.grabCut(small, mask, (0, 0, 0, 0), back, fore, 2, cv2.GC_INIT_WITH_MASK)
    contours = cv2.findContours(mask & 1, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return ((max(contours, key=cv2.contourArea)[:, 0] - shift) / scale).clip(0, SIDE_PX)


def write_no_plants(out: Path) -> None:
    """Everyday photographs, and collages of them with the slivers and strokes that mimic buds."""
    samples, rng = resources.files("skimage") / "data", np.random.default_rng(0)
    photographs = [read_rgb(Path(str(samples / name))) for name in PHOTOGRAPHS]
    for number, rgb in enumerate(photographs * 2):
        write_rgb(out / f"photograph_{number}.jpg", rgb if number % 2 else rgb[..., [1, 0, 2]])
    for number in range(DRAWINGS):
        rgb = cv2.resize(photographs[number % len(photographs)], (SIDE_PX, SIDE_PX))
        rgb = np.ascontiguousarray(rgb[..., rng.permutation(3)])
        for size_px in np.sort(rng.uniform(2.5, 5.3, rng.integers(20, 300)))[::-1]:
            xy, colour = rng.uniform(0, SIDE_PX, 2), rng.uniform(0, 255) + rng.normal(0, 50, 3)
            corners = (xy + rng.normal(0, np.exp(size_px), (4, 2)) * rng.random(2)).astype(np.int32)
            if (kind := rng.random()) < 0.5:
                cv2.fillPoly(rgb, [corners], colour.tolist(), cv2.LINE_AA)
            elif kind < 0.85:
                cv2.polylines(rgb, [corners], False, colour.tolist(), int(rng.integers(1, 9)))
            else:
                text = "".join(map(chr, rng.integers(48, 122, 5)))
                cv2.putText(rgb, text, corners[0].tolist(), 0, size_px / 3, colour.tolist(), 2)
        write_rgb(
            out / f"collage_{number}.jpg", cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.5))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    write_no_plants(arguments.work / "no-plants")
    write_surfaces(arguments.data / "tea-leaf-age/train", arguments.work / "surfaces/train")


if __name__ == "__main__":
    main()
