"""Text to numbers: keywords, embeddings, entailment."""
