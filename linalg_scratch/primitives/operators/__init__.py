"""Arrays, sparse matrices and operators as the iterative solvers use them."""
