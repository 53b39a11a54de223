"""Eigenvalue solvers, one file for each algorithm or phase."""
