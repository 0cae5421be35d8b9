"""Reading one shoot closely, from a window that is cut out of a full-resolution image."""
