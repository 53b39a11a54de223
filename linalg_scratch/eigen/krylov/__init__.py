"""The Krylov methods: Lanczos and Arnoldi, and the restart loop that they share with the SVD."""
