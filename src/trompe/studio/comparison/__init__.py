"""Holding a horizon against the true picture, and the page that shows the result."""
