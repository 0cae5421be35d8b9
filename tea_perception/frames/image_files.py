"""Reading and writing image files."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError, some_of
from tea_perception.core.files import numbered, replacing

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".webp")
UNREAD_SUFFIXES = (
    *(".heic", ".heif", ".hif", ".avif", ".jxl", ".gif"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"),
)
MAX_PHOTOGRAPH_PIXELS = 80_000_000
_CONVERT = "HEIC, AVIF, GIF and raw photographs are not read; convert them to JPEG or PNG."
_log = logging.getLogger(__name__)
_EXIF_ORIENTATION = 274
_BAND_ROWS = 128


def images_in(
    folder: Path, *, recursive: bool = False, suffixes: tuple[str, ...] = IMAGE_SUFFIXES
) -> list[Path]:
    """Return the folder's images in name order, without the hidden files that macOS adds.

    Photographs of a kind that cannot be read are named in a warning.
    """
    paths = sorted(
        path
        for path in folder.glob("**/*" if recursive else "*")
        if path.suffix.lower() in suffixes + UNREAD_SUFFIXES
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    images = [path for path in paths if path.suffix.lower() in suffixes]
    converted = {image.with_suffix("") for image in images} if len(images) < len(paths) else set()
    unread = (path for path in paths if path.suffix.lower() in UNREAD_SUFFIXES)
    if skipped := [path.name for path in unread if path.with_suffix("") not in converted]:
        _log.warning("%s: skipped %s. %s", folder, some_of(skipped), _CONVERT)
    return images


def picture_stems(folder: Path, sources: Iterable[Path]) -> dict[Path, str]:
    """Name the pictures to draw in `folder` after their sources, numbering namesakes."""
    stems: dict[str, Path] = {}
    for source in dict.fromkeys(sources):
        if folder.resolve() in (source.resolve().parent, source.parent.resolve()):
            raise InputError(f"{folder} holds the images themselves; draw into another folder")
        stems[next(stem for stem in numbered(source.stem) if stem not in stems)] = source
    return {source: stem for stem, source in stems.items()}


def open_image(path: Path, max_pixels: int = MAX_PHOTOGRAPH_PIXELS) -> Image.Image:
    """Return the decoded image, turned upright as its EXIF data asks."""
    with _opened(path, max_pixels) as image:
        # Pillow would copy even one that is upright already.
        turned = _orientation(image) != 1
        image.load()
        return ImageOps.exif_transpose(image) if turned else image


def upright_size(path: Path) -> tuple[int, int]:
    """Return the width and height that `open_image` would give."""
    with _opened(path) as image:
        # Newer Pillows turn a TIFF's size by themselves, so take the stored one.
        tags = getattr(image, "tag_v2", {})
        width, height = tags.get(IMAGEWIDTH, image.width), tags.get(IMAGELENGTH, image.height)
        return (height, width) if _orientation(image) in (5, 6, 7, 8) else (width, height)


def read_rgb(path: Path, max_pixels: int = MAX_PHOTOGRAPH_PIXELS) -> Pixels:
    """Return (H, W, 3) upright RGB."""
    image = open_image(path, max_pixels)
    if image.mode.startswith(("I", "F")):
        raise InputError(f"{path} has one 16- or 32-bit channel, like depth; it is no colour image")
    # Converted whole, a large photograph would be held four times over.
    rgb = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, _BAND_ROWS):
        band = image.crop((0, top, image.width, min(top + _BAND_ROWS, image.height)))
        rgb[top : top + _BAND_ROWS] = np.asarray(band.convert("RGB"))
    return rgb


def write_rgb(path: Path, rgb: Pixels) -> None:
    """Write (H, W, 3) RGB in the format that the suffix names."""
    _, encoded = cv2.imencode(path.suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    with replacing(path) as scratch:
        scratch.write_bytes(encoded.tobytes())


def _orientation(image: Image.Image) -> int:
    """By the header alone: a PNG's own `getexif` would decode every pixel."""
    return int(Image.Image.getexif(image).get(_EXIF_ORIENTATION, 1))


@contextmanager
def _opened(path: Path, max_pixels: int = MAX_PHOTOGRAPH_PIXELS) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            if image.width * image.height > max_pixels:
                raise ValueError(
                    f"{image.width}×{image.height} is over the limit of {max_pixels:,} pixels"
                )
            yield image
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = _CONVERT if path.suffix.lower() in UNREAD_SUFFIXES else error
        raise InputError(f"{path} is not a readable image: {cause}") from error
