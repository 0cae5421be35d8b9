"""From one frame's observations to shoots followed over time."""
