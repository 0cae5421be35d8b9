"""The values that describe a view: frame, camera and pose."""
