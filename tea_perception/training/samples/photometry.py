"""What another camera, or another hour, would do to one picture of leaves."""

import cv2
import numpy as np

from tea_perception.core.arrays import Pixels

_LUMA = np.array([0.299, 0.587, 0.114])
_GREY_AXIS = np.ones(3) / np.sqrt(3)


def relight(rgb: Pixels, rng: np.random.Generator) -> Pixels:
    """Change hue, saturation, white balance, exposure, tone and sharpness at random."""
    saturation = np.exp(rng.normal(0, 0.3))
    hue, _ = cv2.Rodrigues(_GREY_AXIS * rng.normal(0, 0.12))
    rgb = cv2.transform(rgb, hue @ (saturation * np.eye(3) + (1 - saturation) * _LUMA))

    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.22))
    haze = rng.uniform(-0.06, 0.2)
    gains = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.055, 3))
    table = 255 * (haze + (1 - haze) * levels * gains)
    rgb = cv2.LUT(rgb, table.clip(0, 255).astype(np.uint8)[None])

    lens = rng.random()
    if lens < 0.4:
        soft = cv2.GaussianBlur(rgb, (5, 5), rng.uniform(0.4, 1.1))
        rgb = soft if lens < 0.2 else cv2.addWeighted(rgb, 1.7, soft, -0.7, 0)
    if rng.random() < 0.25:
        grain = rng.integers(0, rng.integers(4, 20), rgb.shape, np.uint8)
        rgb = cv2.add(rgb, grain)
    return rgb
