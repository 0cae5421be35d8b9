"""From the light that reaches a camera to its picture: focus, exposure, tone and JPEG."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.simulation.plant.mesh import NO_SHOOT
from tea_perception.simulation.rendering.shading import GAMMA, View

_LAYERS = np.array([1.0, 0.55, 0.25, 0, -0.3, -0.7])
"""The defocus of each layer, from the furthest to the nearest, as a share of the most."""
_SHARP_PX = 0.5


@dataclass(frozen=True)
class Focus:
    distance_m: float
    steepness: float
    most_px: float
    """σ of the blur of what is furthest out of focus."""

    @classmethod
    def near(cls, distance_m: float, rng: np.random.Generator) -> "Focus":
        most_px = rng.uniform(0, 1.3) if rng.random() < 0.45 else rng.uniform(1.3, 4.5)
        return cls(distance_m * rng.uniform(0.9, 1.02), rng.uniform(1, 2.4), most_px)

    def defocus(self, depth_m: Floats) -> Floats:
        """Return shares of the most blur, below 0 for what is too near."""
        return ((1 - self.distance_m / depth_m) * self.steepness).clip(_LAYERS[-1], _LAYERS[0])


def develop(view: View, focus: Focus, backdrop: Pixels | None, rng: np.random.Generator) -> Pixels:
    """Return sRGB. A backdrop, of the view's size, replaces what lies beyond the foliage."""
    brightness = view.light[::4, ::4].max(2)[~view.beyond[::4, ::4]]
    # A camera meters between the mean and the highlights, and burns some of those.
    brightness = brightness if len(brightness) else np.ones(1)
    metered = brightness.mean() ** 0.35 * np.percentile(brightness, 94) ** 0.65
    if len(shoots := view.light[::4, ::4].max(2)[view.shoot[::4, ::4] != NO_SHOOT]):
        metered = max(metered, 0.8 * np.percentile(shoots, 75))
    light = np.minimum(view.light * np.float32(np.exp(rng.normal(-0.72, 0.25)) / metered), 4)
    if backdrop is not None:
        behind: Floats = np.asarray(cv2.pow(backdrop / np.float32(255), GAMMA))
        behind *= np.float32(np.exp(rng.normal(-1.7, 0.7)) / (behind.mean() + 1e-3))
        light[view.beyond] = behind[view.beyond]
    light = _defocused(light, focus.defocus(view.depth_m), focus.most_px)

    knee = np.float32(rng.uniform(0.1, 1))
    tone = cv2.pow((light * (1 + knee / 2) / (1 + knee * light)).clip(0, 1), 1 / GAMMA)
    tone += np.float32(rng.uniform(0, 0.9)) * (tone * tone * (3 - 2 * tone) - tone)
    bgr = cv2.cvtColor(cv2.convertScaleAbs(tone, alpha=255), cv2.COLOR_RGB2BGR)
    quality = min(int(rng.integers(45, 160)), 98)
    jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[..., ::-1]


def _defocused(light: Floats, defocus: Floats, most_px: float) -> Floats:
    """Blur layer by layer, so that a sharp stem does not bleed into what is behind it."""
    layer = np.digitize(defocus, (_LAYERS[1:] + _LAYERS[:-1]) / 2)
    solid = cv2.cvtColor(light, cv2.COLOR_RGB2RGBA)
    picture = np.zeros_like(solid)
    for index, share in enumerate(_LAYERS):
        own = cv2.copyTo(solid, (layer == index).astype(np.uint8))
        own = cv2.GaussianBlur(own, (0, 0), np.hypot(_SHARP_PX, share * most_px))
        picture = own + picture * (1 - own[..., 3:])
    return np.asarray(picture[..., :3] / picture[..., 3:])
