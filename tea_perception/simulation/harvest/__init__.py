"""A row that can be cut, the wrist camera that sees it, and planners that pick it."""
