"""Eigenvectors at work: ranking the nodes of a graph, and compressing embeddings."""
