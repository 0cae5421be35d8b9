"""Scores of detections and of cuts, their reports, and benchmarks."""
