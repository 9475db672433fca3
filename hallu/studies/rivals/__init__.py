"""The paper's Table 4 on a study's own responses."""
