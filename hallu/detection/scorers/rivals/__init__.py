"""The ten methods of the paper's Table 4, as scorers. Higher means hallucinated in each."""
