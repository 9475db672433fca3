"""The paper's method on a study."""
