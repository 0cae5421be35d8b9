"""Results as JSON lines and as pictures."""
