"""hallu."""
