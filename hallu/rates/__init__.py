"""Hallucination rates and the release gate: arrays in, dataclasses out, and no workspace."""
