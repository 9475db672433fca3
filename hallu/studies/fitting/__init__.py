"""Fitting, scoring and auditing a study's detector."""
