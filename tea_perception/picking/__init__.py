"""Which cuts to offer, from which side and in what order."""
