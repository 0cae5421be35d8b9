"""Whether the transforms between two frames can be trusted. tf2 does not ask."""
