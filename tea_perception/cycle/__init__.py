"""The picking cycle: feedback, the check of each cut, counts, and where to look next."""
