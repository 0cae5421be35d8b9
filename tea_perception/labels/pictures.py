"""A picture with all that the shoot networks are taught from it, and a quick file for one."""

from dataclasses import dataclass, fields
from enum import IntEnum
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import cv2
import numpy as np

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError
from tea_perception.core.files import replacing
from tea_perception.labels.marks import Marks
from tea_perception.labels.sites import Sites

SUFFIX = ".npz"
_JPEG_QUALITY = 97


class Flag(IntEnum):
    """The bits of what is known of a pixel."""

    SHOOT = 1
    OUTLINED = 2
    """It is inside a shoot's whole outline, which can be pasted elsewhere."""
    NO_MASK = 4
    """It may or may not be on a shoot."""
    UNJUDGED = 8
    """A find here is neither right nor wrong."""


@dataclass(frozen=True)
class Picture:
    rgb: Pixels
    flags: Pixels
    marks: Marks
    sites: Sites
    simulated: bool

    def write(self, path: Path) -> None:
        """Write a simulated one. The file appears whole, since a training run may be waiting."""
        jpeg = cv2.imencode(".jpg", self.rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        images: dict[str, Any] = {"jpeg": jpeg[1], "png": cv2.imencode(".png", self.flags)[1]}
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, **images, **vars(self.marks), **vars(self.sites))

    @classmethod
    def read(cls, path: Path) -> "Picture":
        try:
            with np.load(path) as stored:
                bgr = np.asarray(cv2.imdecode(stored["jpeg"], cv2.IMREAD_COLOR))
                return cls(
                    cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB),
                    np.asarray(cv2.imdecode(stored["png"], cv2.IMREAD_GRAYSCALE)),
                    Marks(*(stored[spec.name] for spec in fields(Marks))),
                    Sites(*(stored[spec.name] for spec in fields(Sites))),
                    simulated=True,
                )
        except (BadZipFile, EOFError, KeyError, ValueError, cv2.error) as error:
            raise InputError(f"{path} was not written by `simulate --stream`; remove it") from error


def pictures_in(folder: Path) -> list[Path]:
    return list(folder.glob(f"[!.]*{SUFFIX}"))
