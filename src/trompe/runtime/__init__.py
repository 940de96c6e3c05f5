"""What a game runs: the horizon, the painted wall and the sky."""
