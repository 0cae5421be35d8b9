"""What every package shares: arrays, boxes, errors, files, grades and options."""
