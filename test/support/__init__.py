"""Scenes, files and processes that several tests need."""
