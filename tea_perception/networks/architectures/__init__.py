"""One module an architecture, and the heads that the disease detectors share."""
