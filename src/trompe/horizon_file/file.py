"""Reading and writing the horizon file."""

import json
import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from trompe.errors import TrompeError
from trompe.files import HORIZON, write_whole
from trompe.horizon_file import fields
from trompe.horizon_file.container import block_of, document_of, write_glb
from trompe.horizon_file.data import HorizonData, Kit, KitPiece, KitShape, Page, inflated, to_z_up
from trompe.horizon_file.fields import count, of_kind
from trompe.horizon_file.preview import preview
from trompe.horizon_file.upgrade import is_exported, upgraded, upgraded_export
from trompe.horizon_file.validation import MOST_BYTES, validate

VERSION = 3
ARRAYS = {
    name: empty
    for name, empty in vars(HorizonData(distance=1, error=1)).items()
    if isinstance(empty, np.ndarray)
}
"""Each array with no rows, which gives its element type and the shape of a row."""
_NUMBERS = "distance", "error", "reached_error", "emission_scale"
_OPTIONAL = "roughness", "metallic"
_OTHERS = {"up": str, "level_name": str, "level_fingerprint": str, "lit": bool, "linear": bool}

Blocks = Callable[[int | None], memoryview]
"""Gives the bytes of a buffer view."""


class Baked(HorizonData):
    """The data as users get it."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the horizon file. If that fails, a file already there is left whole."""
        write_whole(path, encode(self), HORIZON)


def is_horizon_file(path: str | os.PathLike[str]) -> bool:
    """False for any other file, such as a hand-made model."""
    start = read(path, 20)  # Only the JSON is read, since a level may have gigabytes.
    length = int.from_bytes(start[12:16], "little")
    if not start.startswith(b"glTF") or length > MOST_BYTES:
        return False
    return document_of(read(path, 20 + length)) is not None


def version_of(content: bytes) -> int:
    """The format of a file that `decode` accepts."""
    return 1 if is_exported(content) else count(document_of(content)["extras"]["trompe"]["version"])


def load(path: str | os.PathLike[str]) -> Baked:
    return decode(read(path), os.fspath(path))


def read(path: str | os.PathLike[str], most: int = -1) -> bytes:
    try:
        with Path(path).open("rb") as file:
            if most < 0 and (size := Path(path).stat().st_size) > MOST_BYTES:
                raise TrompeError(
                    f"{path}: too large: {size:,} bytes, and the limit is {MOST_BYTES:,}"
                )
            return file.read(most)
    except OSError as error:
        raise TrompeError(f"{path}: {error.strerror}") from error


def decode(content: bytes, name: str) -> Baked:
    """The horizon in a file's bytes. `name` is for messages."""
    document = document_of(content)
    if document is None and not is_exported(content):
        raise TrompeError(f"{name}: not a horizon file, or cut short; make one with `trompe bake`")
    try:
        facts = document and document["extras"]["trompe"]
        version = count(facts["version"]) if document else 1
        if version > VERSION:
            raise TrompeError(
                f"{name}: horizon format {version} is newer than this trompe, which reads "
                f"up to format {VERSION}; upgrade panda3d-trompe"
            )
        fields_of = _fields_of if version == VERSION else upgraded
        blocks = partial(block_of, content, document)
        with np.errstate(all="ignore"):
            found = fields_of(facts, blocks) if document else upgraded_export(content, name)
            validate(baked := Baked(**found))
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
        zlib.error,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise TrompeError(f"{name}: damaged horizon file ({cause}); bake it again") from error
    return baked


def encode(data: HorizonData) -> bytes:
    blocks = {name: getattr(data, name).astype(ARRAYS[name].dtype).tobytes() for name in ARRAYS}
    blocks["names"] = json.dumps(data.names, separators=(",", ":")).encode()
    with ThreadPoolExecutor() as threads:
        deflated = list(threads.map(lambda block: block and zlib.compress(block), blocks.values()))
    facts = {
        "version": VERSION,
        **{key: getattr(data, key) for key in (*_NUMBERS, *_OPTIONAL, *_OTHERS)},
        "origin": data.origin,
        "shared_page": data.shared_page,
        "arrays": dict(zip(blocks, deflated, strict=True)),
        "sizes": {name: len(block) for name, block in blocks.items()},
        "pages": [vars(page) | {"checksum": _checksum(page)} for page in data.pages],
        "kit": data.kit
        and {
            "shapes": [shape._asdict() for shape in data.kit.shapes],
            "models": {
                name: [piece._asdict() for piece in pieces]
                for name, pieces in data.kit.models.items()
            },
        },
    }
    shown, own_frame = preview(data), to_z_up(data.up)
    vertices = (shown.vertices @ own_frame).astype(np.float32)
    return write_glb(facts, vertices, shown.triangles, (data.origin @ own_frame).tolist())


def _fields_of(facts: Any, blocks: Blocks) -> dict[str, Any]:
    def content(name: str) -> bytes:
        size = count(facts["sizes"][name])
        if size > MOST_BYTES:
            raise ValueError(f"an array of {size:,} bytes is too large")
        return inflated(blocks(facts["arrays"][name]), size) if size else b""

    return {
        **{key: float(facts[key]) for key in _NUMBERS},
        **{key: float(facts[key]) for key in _OPTIONAL if key in facts},
        **{key: of_kind(kind, facts[key]) for key, kind in _OTHERS.items()},
        **{
            name: np.frombuffer(content(name), empty.dtype).reshape(-1, *empty.shape[1:])
            for name, empty in ARRAYS.items()
        },
        "origin": fields.point(facts["origin"]),
        "names": fields.names(json.loads(content("names"))),
        "pages": tuple(_page(each, blocks) for each in of_kind(list, facts["pages"])),
        "shared_page": of_kind(int, facts["shared_page"]),
        "kit": None if facts["kit"] is None else _kit(facts["kit"]),
    }


def _page(facts: Any, blocks: Blocks) -> Page:
    images = (bytes(blocks(facts[name])) for name in ("color", "emission"))
    page = Page(count(facts["width"]), count(facts["height"]), *images)
    # Inflating every page would take too long, and damage must not wait for the game to find it.
    if facts["checksum"] != _checksum(page):
        raise ValueError("a page does not match its checksum")
    return page


def _checksum(page: Page) -> int:
    return zlib.crc32(page.emission, zlib.crc32(page.color, page.width << 16 | page.height))


def _kit(facts: Any) -> Kit:
    return Kit(
        tuple(
            KitShape(tuple(map(count, each["meshes"])), tuple(map(float, each["distances"])))
            for each in facts["shapes"]
        ),
        {
            name: tuple(KitPiece(count(p["shape"]), tuple(map(float, p["matrix"]))) for p in pieces)
            for name, pieces in facts["models"].items()
        },
    )
