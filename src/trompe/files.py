"""Writing a file so that a failure or Ctrl-C leaves the old one whole."""

import os
import uuid
from pathlib import Path

from trompe.errors import TrompeError


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    target = Path(path).resolve()
    draft = target.with_name(f".trompe-{uuid.uuid4().hex}.part")
    try:
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TrompeError(f"{path}: cannot write: {error.strerror}") from error
