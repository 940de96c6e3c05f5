"""The baked data, its file, and the rule that picks what to draw."""
