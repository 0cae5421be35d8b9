"""The training loop, its samples, and export."""
