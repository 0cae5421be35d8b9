"""The parts of the picking node."""
