"""The singular value decomposition, one file for each algorithm or phase."""
