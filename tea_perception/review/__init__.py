"""A local page on which a person judges finds, and tunes a model on the verdicts."""
