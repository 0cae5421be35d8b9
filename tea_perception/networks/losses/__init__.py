"""What a network is taught, and how its mistakes are weighed."""
