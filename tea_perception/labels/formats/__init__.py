"""Label files as the usual tools write them, one module a format."""
