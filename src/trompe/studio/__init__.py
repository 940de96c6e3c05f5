"""The viewer, the comparison and the demo."""
