"""The `linalg-scratch` command. Modules here import the solvers only when a command runs."""
