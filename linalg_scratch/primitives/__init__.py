"""The tuned pieces that every solver is written in.

One convention holds throughout: a kernel keeps each *vector* in a *row* of an array, so
that it is contiguous in memory. `a[j]` is column j of the matrix being reduced, and
`vectors[i]` is the i-th eigenvector. Rows are padded with zeros to whole lanes.
"""
