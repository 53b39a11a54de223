"""`python -m linalg_scratch` is the `linalg-scratch` command."""

from .cli.main import main

if __name__ == "__main__":
    main()
