"""The window in which the close reader sees one shoot: upright, and at one size.

A stored reader has learned these, so they are part of the model format.
"""

WINDOW_XY = (80, 112)
NODE_XY = (40.0, 70.0)
"""Where the first leaf's node is expected. The tip is straight above it."""
BUD_PX = 42.0
"""From that node to the tip."""
LEAST_BUD = 0.3
"""A bud seen end on counts as this share of its box's long side."""
