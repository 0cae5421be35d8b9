"""Labelled data sets, their formats, and pre-labelling. None of it needs torch."""
