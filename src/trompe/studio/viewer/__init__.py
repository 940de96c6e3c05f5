"""The window of `trompe view`."""
