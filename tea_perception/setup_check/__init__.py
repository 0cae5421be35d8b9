"""The errors of a robot's set-up, from a recording over any bush: hand-eye, clock and depth."""
