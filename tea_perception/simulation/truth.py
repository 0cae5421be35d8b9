"""`truth.json`: where every simulated shoot really is."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats, Ints
from tea_perception.core.errors import InputError
from tea_perception.core.files import replacing
from tea_perception.core.grades import GRADES, KEYPOINTS, grade_named

FILE_NAME = "truth.json"
CUTS_FILE = "cuts.jsonl"
"""Beside it, after a harvest."""
FRAME_ID = "world"


def prepare_folder(folder: Path) -> None:
    """Make the folder for a row's files before the work starts, unless it holds another's."""
    for name in "bag", FILE_NAME, CUTS_FILE:
        if (folder / name).exists():
            raise InputError(f"{folder / name} already exists; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)


def refuse_own_files(folder: Path, output: Path | None) -> None:
    """Keep an output off a row's truth and cuts, whether or not they exist yet."""
    if output and output.resolve() in [(folder / n).resolve() for n in (FILE_NAME, CUTS_FILE)]:
        raise InputError(f"{output} is one of the row's own files; write elsewhere")


@dataclass(frozen=True)
class Truth:
    """A row a shoot, at rest, in `world`."""

    grade: Ints
    keypoints: Floats
    """(N, 5, 3): the tip, the bud's base, then each leaf's node; NaN past the last."""
    cut: Floats
    """Of the whole shoot."""
    axis: Floats
    visible: Floats
    length_px: Floats
    sway_group: Ints
    sway_stamps: Floats
    sway: Floats
    """(stamps, groups, 3): how far the wind has moved each group."""
    depth_bias: float = 0.0
    """The error of the recorded depth's scale."""

    def shift_at(self, stamp: float) -> Floats:
        """Return (N, 3): how far each shoot is from rest in the frame nearest the stamp."""
        return self.sway[np.abs(self.sway_stamps - stamp).argmin(), self.sway_group]

    def stems(self, stalk_m: float) -> Floats:
        """Return (N, 7, 3): the tip, each node, and two lengths of stalk; NaN past those."""
        rows, stems = np.arange(len(self.grade)), np.full((len(self.grade), 7, 3), np.nan)
        stems[:, : len(KEYPOINTS)] = self.keypoints
        for lengths in 1, 2:
            below = self.keypoints[rows, self.grade + 1] - lengths * stalk_m * self.axis
            stems[rows, self.grade + 1 + lengths] = below
        return stems

    def write(self, path: Path, about: dict[str, Any]) -> None:
        shoots = [
            {
                "id": str(row),
                "grade": GRADES[grade],
                "cut": self.cut[row].round(6).tolist(),
                "tip": self.keypoints[row, 0].round(6).tolist(),
                "nodes": self.keypoints[row, 1 : grade + 2].round(6).tolist(),
                "axis": self.axis[row].round(6).tolist(),
                "visible": round(float(self.visible[row]), 3),
                "length_px": round(float(self.length_px[row]), 1),
                "sway_group": int(self.sway_group[row]),
            }
            for row, grade in enumerate(self.grade)
        ]
        content: dict[str, Any] = {"scenario": about, "shoots": shoots}
        if self.sway.any():
            shifts = self.sway.round(6).tolist()
            content["sway"] = {"stamps": self.sway_stamps.tolist(), "shifts": shifts}
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(content, separators=(",", ":")))

    @classmethod
    def read(cls, path: Path) -> "Truth":
        """Read the file, or the one in a folder that `simulate` wrote."""
        path = path / FILE_NAME if path.is_dir() else path
        try:
            return cls._from_json(json.loads(path.read_bytes()))
        except KeyError as error:
            raise InputError(f"{path} is not a truth file: it lacks {error}") from error
        except (AttributeError, IndexError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a truth file: {error}") from error

    @classmethod
    def _from_json(cls, content: dict[str, Any]) -> "Truth":
        shoots, sway = content["shoots"], content.get("sway")
        if not shoots:
            raise ValueError("it has no shoots")
        grade = np.array([grade_named(shoot["grade"]) for shoot in shoots])
        keypoints = np.full((len(shoots), len(KEYPOINTS), 3), np.nan)
        for points, leaves, shoot in zip(keypoints, grade, shoots, strict=True):
            points[0], points[1 : leaves + 2] = shoot.get("tip", np.nan), shoot["nodes"]

        def column(name: str, *shape: int) -> Floats:
            return np.array([shoot[name] for shoot in shoots], float).reshape(len(shoots), *shape)

        return cls(
            grade,
            keypoints,
            column("cut", 3),
            column("axis", 3),
            column("visible"),
            column("length_px"),
            column("sway_group").astype(int) if sway else np.zeros(len(shoots), int),
            np.array(sway["stamps"] if sway else [0], float),
            np.array(sway["shifts"], float) if sway else np.zeros((1, 1, 3)),
            float(content.get("scenario", {}).get("bias") or 0),
        )
