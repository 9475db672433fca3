"""Checking a file of any size: a batch at a time, resumably, here or on a Ray cluster."""
