"""Tools for studying the solvers: test matrices, explanations, plots, grading and timing."""
