"""Responses in and out of a study."""
