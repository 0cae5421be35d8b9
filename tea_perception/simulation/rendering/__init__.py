"""Views of a plant by ray casting."""
