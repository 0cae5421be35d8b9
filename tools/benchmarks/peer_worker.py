"""Times Ultralytics YOLO11n for peer_benchmark.py, inside an environment of its own.

Each line of input is `RUNTIME IMAGE COUNT`, and each answer a JSON list of milliseconds.
"""

import json
import os
import sys
import time
from pathlib import Path

# Ultralytics prints to stdout, which carries the answers.
answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)

import cv2  # noqa: E402
import torch  # noqa: E402
from ultralytics import YOLO, settings  # noqa: E402

settings.update(sync=False)
SIZE = (384, 640)
INT8 = Path("yolo11n_int8_openvino_model")

if not INT8.exists():
    YOLO("yolo11n.yaml").save("yolo11n.pt")
    Path("data.yaml").write_text(f"path: {Path.cwd()}\ntrain: images\nval: images\nnc: 80\n")
    YOLO("yolo11n.pt").export(format="openvino", int8=True, imgsz=SIZE, data="data.yaml")
models = {"torch": YOLO("yolo11n.yaml"), "openvino-int8": YOLO(INT8, task="detect")}

for line in sys.stdin:
    runtime, name, count = line.split()
    image, times = cv2.imread(name), []
    for _ in range(int(count) + 3):
        torch.set_num_threads(2)
        started = time.perf_counter()
        models[runtime].predict(image, imgsz=SIZE, device="cpu", verbose=False)
        times.append(1000 * (time.perf_counter() - started))
    print(json.dumps(times[3:]), file=answers)
