"""Networks and their losses, in torch."""
