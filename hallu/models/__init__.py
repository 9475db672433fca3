"""Loading pretrained models, and running them in batches."""
