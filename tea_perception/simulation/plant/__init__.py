"""The shape and surfaces of a tea row, grown from a seed."""
