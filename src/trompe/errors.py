"""The one exception that trompe raises for a problem the user can fix."""


class TrompeError(Exception):
    """Bad input or an impossible request. The message is one line, and names the file if any."""
