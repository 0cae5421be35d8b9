"""From a camera's messages to checked frames, live or recorded."""
