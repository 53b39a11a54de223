"""Badly scaled matrices: detection, sorting, the growth check and deflation."""
