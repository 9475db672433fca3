"""Sampling responses from local models and servers."""
