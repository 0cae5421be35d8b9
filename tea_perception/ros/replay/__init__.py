"""Playing a recording, and keeping a picking node in step with it."""
