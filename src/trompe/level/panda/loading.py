"""BAM and EGG files, loaded by Panda3D with its complaints caught."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from panda3d import core as p3d

from trompe.level import limits
from trompe.level.limits import Unreadable
from trompe.level.model import Level
from trompe.level.panda.scene import read_graph
from trompe.level.sources import read_bytes

BAM_MAGIC = b"pbj\0\n\r"
# Flattening would lose node names and undo instancing; the rest only saves time.
SETTINGS = "egg-flatten 0\negg-mesh 0\negg-unify 0\negg-accept-errors 1\npreload-textures 0"
INFLATE_BYTES = 1 << 24


def read_panda_file(path: Path, looks: bool) -> Level:
    content = read_bytes(path)
    if path.suffix.lower() in (".pz", ".gz"):
        content = _inflate(content)
    name = p3d.Filename.from_os_specific(str(path.absolute()))
    load = _load_bam if ".bam" in path.name.lower()[-7:] else _load_egg
    with _quietly() as log:
        try:
            root, system = load(content, name, log)
            return read_graph(root, system, looks)
        except AssertionError as error:  # Panda3D's own checks.
            raise Unreadable(f"is damaged: Panda3D says {str(error)[:200]!r}") from error


@contextmanager
def _quietly() -> Iterator[p3d.StringStream]:
    notify, log = p3d.Notify.ptr(), p3d.StringStream()
    previous, page = notify.get_ostream_ptr(), p3d.load_prc_file_data("trompe", SETTINGS)
    notify.set_ostream_ptr(log, False)
    try:
        yield log
    finally:
        notify.set_ostream_ptr(previous, False)
        p3d.unload_prc_file(page)


def _load_bam(
    content: bytes, name: p3d.Filename, log: p3d.StringStream
) -> tuple[p3d.NodePath, int]:
    if not content.startswith(BAM_MAGIC):
        raise Unreadable("is not a BAM file")
    _check_records(content)
    stream, bam = p3d.StringStream(content), p3d.BamFile()
    try:
        node = bam.read_node() if bam.open_read(stream, name.get_fullpath()) else None
    finally:
        bam.close()
    if node is None:
        raise Unreadable(f"is cut short or damaged: {_complaint(log)}")
    # BAM does not record its axes, so Panda3D takes them to be the running game's.
    return p3d.NodePath(node), p3d.get_default_coordinate_system()


def _check_records(content: bytes) -> None:
    """Each record starts with its length, so a cut shows before Panda3D meets it."""
    at = len(BAM_MAGIC)
    while at < len(content):
        at += 4 + int.from_bytes(content[at : at + 4], "little")
    if at > len(content):
        raise Unreadable("is cut short: its last record runs past the end of the file")


def _load_egg(
    content: bytes, name: p3d.Filename, log: p3d.StringStream
) -> tuple[p3d.NodePath, int]:
    from panda3d import egg

    data = egg.EggData()
    data.set_egg_filename(name)
    if not data.read(p3d.StringStream(content.removeprefix(b"\xef\xbb\xbf"))):
        raise Unreadable(f"is cut short or not valid EGG: {_complaint(log)}")
    folders = p3d.DSearchPath(p3d.Filename(name.get_dirname()))
    if not data.load_externals(folders):
        raise Unreadable(f"needs a file that cannot be read: {_complaint(log)}")
    data.resolve_filenames(folders)
    system = data.get_coordinate_system()
    node = egg.load_egg_data(data, system)
    if node is None:
        raise Unreadable(f"is not valid EGG: {_complaint(log)}")
    node.name = ""  # It is the file's name, which no node in the file has.
    return p3d.NodePath(node), system


def _inflate(packed: bytes) -> bytes:
    # The first pass keeps nothing, so that a small file cannot fill the memory.
    inflater, allowance, rest = zlib.decompressobj(wbits=47), limits.Allowance(), packed
    try:
        while not inflater.eof and (chunk := inflater.decompress(rest, INFLATE_BYTES)):
            allowance.spend(len(chunk))
            rest = inflater.unconsumed_tail
        return zlib.decompress(packed, wbits=47)
    except zlib.error as error:
        raise Unreadable("is cut short or damaged: it does not decompress") from error


def _complaint(log: p3d.StringStream) -> str:
    text = log.data.decode(errors="replace")
    if syntax := re.search(r"Error in .* at (line \d+), column \d+:\n.*\n.*\n(.*)", text):
        return f"{syntax[1]}: {syntax[2][:200]}"
    errors = re.findall(r"\(error\): (.*)", text)
    return str(errors[0][:200]) if errors else "Panda3D cannot load it"
