"""Where on a shoot to cut, and the chance that the cut is good."""
