"""Views of a plant by ray casting, and the training pictures made of them."""
