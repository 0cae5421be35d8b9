"""Reading and writing image files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError
from tea_perception.core.files import replacing

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
MAX_PHOTOGRAPH_PIXELS = 80_000_000
_EXIF_ORIENTATION = 274


def images_in(folder: Path, *, recursive: bool = False) -> list[Path]:
    """Return the folder's images in name order, without the hidden files that macOS adds."""
    return sorted(
        path
        for path in folder.glob("**/*" if recursive else "*")
        if path.suffix.lower() in IMAGE_SUFFIXES
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Return the files named, and the images in the folders named."""
    found = []
    for path in paths:
        if not (images := images_in(path) if path.is_dir() else [path]):
            raise InputError(f"{path} holds no images ({', '.join(IMAGE_SUFFIXES)})")
        found += images
    return found


def picture_paths(folder: Path, images: Iterable[Path]) -> dict[Path, Path]:
    """Name a JPEG in `folder` after each image, numbering those that share a name."""
    names: dict[str, Path] = {}
    for image in images:
        if image.resolve().parent == folder.resolve():
            raise InputError(f"{folder} holds the images themselves; draw into another folder")
        name, copies = f"{image.stem}.jpg", 1
        while name in names:
            copies += 1
            name = f"{image.stem}_{copies}.jpg"
        names[name] = image
    return {image: folder / name for name, image in names.items()}


def open_image(path: Path) -> Image.Image:
    """Return the decoded image, turned upright as its EXIF data asks."""
    with _opened(path) as image:
        return ImageOps.exif_transpose(image)


def upright_size(path: Path) -> tuple[int, int]:
    """Return the width and height that `open_image` would give."""
    with _opened(path) as image:
        on_its_side = image.getexif().get(_EXIF_ORIENTATION) in (5, 6, 7, 8)
        return (image.height, image.width) if on_its_side else image.size


def read_rgb(path: Path) -> Pixels:
    """Return (H, W, 3) upright RGB."""
    image = open_image(path)
    if image.mode.startswith(("I", "F")):
        raise InputError(f"{path} has one 16- or 32-bit channel, like depth; it is no colour image")
    return np.asarray(image.convert("RGB"))


def write_rgb(path: Path, rgb: Pixels) -> None:
    """Write (H, W, 3) RGB in the format that the suffix names."""
    _, encoded = cv2.imencode(path.suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    with replacing(path) as scratch:
        scratch.write_bytes(encoded.tobytes())


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PHOTOGRAPH_PIXELS:
                raise ValueError(
                    f"{image.width}×{image.height} is over the limit of "
                    f"{MAX_PHOTOGRAPH_PIXELS:,} pixels"
                )
            yield image
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} is not a readable image: {error}") from error
