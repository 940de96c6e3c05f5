"""What a horizon is made from."""

import math
import os
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from panda3d import core as p3d

from trompe.errors import TrompeError
from trompe.horizon_file.container import document_of
from trompe.horizon_file.data import HorizonData
from trompe.horizon_file.file import decode, read
from trompe.runtime.horizon.mesh_builder import MeshBuilder

if TYPE_CHECKING:
    from trompe.live.watching import WatchedFile

Source: TypeAlias = "str | os.PathLike[str] | p3d.Filename | HorizonData | p3d.NodePath"
Opened = tuple[HorizonData, type[MeshBuilder]]


def open_source(source: Source, lit: bool) -> Opened:
    if isinstance(source, HorizonData):
        return source, MeshBuilder
    if isinstance(source, p3d.NodePath):
        return _model(source, lit)
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise TrompeError(f"a horizon is made from a path, a bake or a NodePath, not a {kind}")
    found = _find(source)
    if not isinstance(found, Path):  # In a mounted multifile.
        content = p3d.VirtualFileSystem.get_global_ptr().read_file(found, False)
    elif document_of(content := read(found)) is None:
        return _model(found, lit)
    return decode(content, os.fspath(source)), MeshBuilder


def open_empty(distance: float | None, error: float | None, lit: bool) -> Opened:
    if distance is None:
        raise TrompeError("a horizon needs a source or, to start empty, distance=the far plane")
    error = 2.0 if error is None else error
    for name, value in (("distance", distance), ("error", error)):
        if not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise TrompeError(f"{name} must be a number above zero, not {value!r}")
    y_up = p3d.get_default_coordinate_system() in (p3d.CS_yup_right, p3d.CS_yup_left)
    up: Any = "y" if y_up else "z"
    return HorizonData(
        distance=float(distance), error=float(error), up=up, lit=bool(lit)
    ), MeshBuilder


def open_kit(kit: Source) -> HorizonData:
    data, _ = open_source(kit, False)
    if data.kit is None:
        raise TrompeError(f"{data.level_name} is no kit; bake one with `trompe bake --kit`")
    return data


def file_to_watch(source: "Source | None") -> "WatchedFile":
    from trompe.live.watching import WatchedFile

    if isinstance(source, str | os.PathLike) and isinstance(found := _find(source), Path):
        return WatchedFile(found)
    raise TrompeError("watch=True needs the path of a horizon file on disk")


def require_color(data: HorizonData, baked: bool) -> None:
    if not (data.lit or baked):
        raise TrompeError("a model's colours are read only if its Horizon is made with lit=True")
    if not data.lit and len(data.vertices):
        raise TrompeError(
            f"the horizon of {data.level_name} has no colour, which lit=True needs. "
            "Bake it again with `trompe bake --lit`, or trompe.bake(..., lit=True)"
        )


def _find(path: str | os.PathLike[str]) -> "Path | p3d.Filename":
    """From the current folder, or else on the model-path. A file on disk gives a `Path`.

    Python looks first: on Windows, Panda3D minds the case of a name where nothing else does.
    """
    name = path if isinstance(path, p3d.Filename) else p3d.Filename.from_os_specific(str(path))
    files, folders = p3d.VirtualFileSystem.get_global_ptr(), p3d.get_model_path().value
    places = [p3d.Filename(folder, name) for folder in folders.directories if name.is_local()]
    for ending in ("", ".bam", ".egg", ".bam.pz", ".egg.pz", ".pz"):
        for place in (name, *places):
            found = p3d.Filename(place.get_fullpath() + ending)
            on_disk = Path(os.fspath(path) + ending if place is name else found.to_os_specific())
            if on_disk.is_file():
                return on_disk.absolute()
            # The engine would let "a.egg" stand for "a.egg.pz".
            file = files.get_file(found, True)
            if file and file.is_regular_file() and not file.get_filename().is_regular_file():
                return found
    raise TrompeError(f"{os.fspath(path)}: no such file, here or on Panda3D's model-path")


def _model(source: "Path | p3d.NodePath", lit: bool) -> Opened:
    # A game that ships a baked file never loads the readers.
    from trompe.level import load_scenery
    from trompe.runtime.horizon.model import ModelBuilder, data_of

    scenery = load_scenery(source, lit=lit)
    # The guess at a wrong up axis is for whole levels, and a backdrop is often tall and thin.
    replace(scenery, warnings=tuple(w for w in scenery.warnings if "--up" not in w)).log()
    return data_of(scenery.drawn, bool(lit)), ModelBuilder
