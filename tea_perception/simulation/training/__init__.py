"""Labelled pictures of plants that no recording shows, to train on."""
