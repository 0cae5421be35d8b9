"""From images, calibration and transforms to a checked `Frame`."""
