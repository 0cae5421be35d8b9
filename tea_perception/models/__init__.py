"""Model files, what they say about themselves, and the back ends that run them."""
