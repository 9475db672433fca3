"""The two halves of the grounding detector: reference answers and source texts."""
