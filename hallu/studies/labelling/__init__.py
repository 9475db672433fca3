"""Exploring, ranking and labelling a study's responses."""
