"""From shoots in an image to shoots in space."""
