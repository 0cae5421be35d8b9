"""From tracked shoots to ordered picks."""
