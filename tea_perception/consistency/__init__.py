"""Whether colour, depth and the transforms tell one story."""
