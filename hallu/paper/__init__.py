"""The paper's method, whole: cleaning, keywords, distances, KDEs and the grid."""
