"""`python -m trompe`."""

from trompe.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
