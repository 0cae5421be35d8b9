"""The parts of which the architectures are built."""
