"""One file a detector, one protocol."""
