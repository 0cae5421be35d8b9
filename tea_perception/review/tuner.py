"""Starting, watching and stopping the process that tunes a model on a review's verdicts."""

import json
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tea_perception.core.errors import InputError
from tea_perception.labels.verdicts import SHOOT
from tea_perception.models.catalogue import SHIPPED_WEIGHTS
from tea_perception.review.folder import Review

RUNS, LOG, MODEL, COMPARISON = "tuned", "log.txt", "model.onnx", "comparison.json"
STAGE = "stage: "
"""Starts the log's lines that say what is being done."""


class Tuner:
    """Every run starts from the same model, takes all verdicts so far, and has its own folder."""

    def __init__(self, review: Review, model: str, steps: int, rehearsal: Sequence[Path]) -> None:
        self._review, self._steps, self._rehearsal = review, steps, rehearsal
        self._start = Path(model or SHIPPED_WEIGHTS).expanduser().with_suffix(".safetensors")
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def start(self) -> None:
        with self._lock:
            if self._running():
                return
            self._check()
            number = int(runs[-1].name) + 1 if (runs := self._runs()) else 1
            (run := self._review.folder / RUNS / f"{number:03}").mkdir(parents=True)
            words = [self._review.folder, run, self._start, self._steps, *self._rehearsal]
            command = [sys.executable, "-m", f"{__package__}.tuning", *map(str, words)]
            with (run / LOG).open("wb") as log:
                self._process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )

    def stop(self) -> None:
        with self._lock:
            if self._process and self._running():
                self._process.kill()
                self._process.wait()

    def model(self) -> Path | None:
        """Return the export of the last run that finished."""
        done = [run for run in self._runs() if (run / COMPARISON).exists()]
        return (done[-1] / MODEL).absolute() if done else None

    def status(self) -> dict[str, Any]:
        running, runs, model = self._running(), self._runs(), self.model()
        status: dict[str, Any] = {"running": running}
        if model:
            comparison = json.loads(model.with_name(COMPARISON).read_bytes())
            status["result"] = comparison | {"model": str(model)}
        if self._process and not (runs[-1] / COMPARISON).exists():
            log = (runs[-1] / LOG).read_text(errors="replace")
            stage, *lines = log.rpartition(STAGE)[2].strip().splitlines() or [""]
            if running:
                percent = re.findall(r"(\d+)%\|", "".join(lines[-1:]))
                status |= {"stage": stage if STAGE in log else "Starting"}
                status |= {"percent": int(percent[0]) if percent else None}
            elif self._process.returncode > 0:
                status["error"] = f"{[stage, *lines][-1]} (see {runs[-1] / LOG})"
            else:
                status["error"] = "It was stopped."
        return status

    def _check(self) -> None:
        if not self._start.is_file():
            raise InputError(f"an .onnx model cannot be trained; put {self._start.name} beside it")
        if not self._review.counts("train")[SHOOT]:
            raise InputError("no find outside the held-out bushes is marked as a shoot yet")
        if not self._review.counts("val")[SHOOT]:
            raise InputError(
                "no find on the held-out bushes is marked as a shoot yet, so a tuned model could "
                "not be checked. Judge more finds, or add a source with more bushes."
            )

    def _running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _runs(self) -> list[Path]:
        return sorted((self._review.folder / RUNS).glob("[0-9]" * 3))
