"""What the nodes share: parameters, topics, messages and diagnostics."""
