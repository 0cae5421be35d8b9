"""Second looks: which shoots need one, where the camera can stand, and where it should."""
