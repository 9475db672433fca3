"""Measurements of hallu beside its peers. Each module runs alone, and has a `run`."""
