"""Reports and comparisons."""
