"""Kits: meshes baked alone, with their LODs and textures, for a game to place as it runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from trompe.baker.floors import with_floors
from trompe.baker.geometry.arrays import Floats, greatest, lengths
from trompe.baker.geometry.mesh import EMPTY
from trompe.baker.lods.chains import COARSEST
from trompe.baker.objects import chains_of
from trompe.baker.packing import mesh_arrays
from trompe.baker.settings import Settings
from trompe.baker.shapes import FLATTEST, Shape, stretched, upright
from trompe.baker.shapes.instancing import Group
from trompe.baker.shapes.surfaces import Piece, united
from trompe.baker.textures.render_mesh import RenderMesh, on_one_atlas
from trompe.baker.work import Workers
from trompe.horizon_file.data import Kit, KitPiece, KitShape, to_z_up
from trompe.horizon_file.file import Baked
from trompe.level import Billboard, Level

FINEST = 1 / 512, 1 / 128
"""Of a mesh's diameter: the bounds of its first tolerance. The game may scale it up."""
COARSEST_GROUND = 1 / 32
"""Of a flat mesh's diameter. It is taken for a piece of ground, which must meet its neighbours."""
VANISHING = 2.0
"""In its diameters: the tolerance from which a mesh that is not ground is left out."""


def kit_of(levels: Sequence[Level], settings: Settings, workers: Workers) -> Baked:
    """`levels` has one for each file. Where names clash, the first to have one keeps it."""
    settings = max((settings.for_level(each) for each in levels), key=lambda s: s.emission_scale)
    shapes: list[Shape] = []
    own: list[Settings] = []
    files: dict[str, tuple[KitPiece, ...]] = {}
    models: dict[str, tuple[KitPiece, ...]] = {}
    for done, level in enumerate(levels):
        workers.progress("Finding shapes", done, len(levels))
        turn, index = np.eye(4), {}
        turn[:3, :3] = to_z_up(level.up)
        scales = lengths(level.matrices[:, :3, :3].transpose(0, 2, 1)).max(axis=1)
        for at, scale in enumerate(greatest(level.mesh_of, scales, len(level.meshes)).tolist()):
            if (found := _shape(level, at, turn, scale, settings)) is not None:
                index[at] = len(shapes)
                shapes.append(found[0])
                own.append(found[1])
        whole = []
        for at, (mesh, matrix) in enumerate(
            zip(level.mesh_of.tolist(), level.matrices, strict=True)
        ):
            if mesh in index:
                alone = np.r_[shapes[index[mesh]].matrices[0], [[0, 0, 0, 1]]]
                whole.append(_piece(index[mesh], turn @ matrix @ turn.T @ alone))
                for name in (level.meshes[mesh].name, level.nearest_name(at)):
                    models.setdefault(name, (_piece(index[mesh], alone),))
        files.setdefault(Path(level.source).stem, tuple(whole))
    workers.progress("Finding shapes", len(levels), len(levels))

    tolerances = [_tolerances(*each) for each in zip(shapes, own, strict=True)]
    meshes, kit_shapes = [RenderMesh.of(EMPTY)[0]], []
    chains = chains_of(shapes, tolerances, own, workers)
    for shape, chain, its_settings in zip(shapes, chains, own, strict=True):
        steps = [(len(meshes) + at, lod.tolerance * bool(at)) for at, lod in enumerate(chain)]
        steps += [] if _is_ground(shape) else [(0, VANISHING * shape.mesh.diameter)]
        meshes += with_floors(shape, chain, its_settings)
        rows, errors = zip(*steps, strict=True)
        kit_shapes.append(KitShape(rows, tuple(each / settings.angle for each in errors)))
    models = {name: pieces for name, pieces in (files | models).items() if name}
    return Baked(
        **settings.facts(levels),
        reached_error=settings.error,
        up=levels[0].up,
        level_name=" + ".join(Path(level.source).name for level in levels),
        kit=Kit(tuple(kit_shapes), models),
        **mesh_arrays(on_one_atlas(meshes), [], settings),
    )


def _shape(
    level: Level, mesh: int, turn: Floats, scale: float, settings: Settings
) -> tuple[Shape, Settings] | None:
    """With settings whose tolerance is its first. What is blended becomes solid, or goes."""
    diameter = float(lengths(np.diff(level.meshes[mesh].box, axis=0))[0])
    if not diameter:
        return None
    tolerance = np.clip(settings.tolerance / max(scale, 1e-30), *np.multiply(FINEST, diameter))
    settings = replace(settings, distance=float(tolerance) / settings.angle)
    billboard = Billboard(level.billboards[level.mesh_of == mesh][0])
    group = Group((level.meshes[mesh],), billboard, turn[None, :3], np.zeros(1, int))
    solid, blended = next(stretched(group, None, settings))
    pieces = [Piece(solid.mesh, solid.surface, solid.cut_out)]
    if len(blended.mesh) and blended.surface.mean_alpha() >= 0.5:
        pieces.append(Piece(blended.mesh, blended.surface.opaque()))
    piece = united(pieces)
    if not len(piece.mesh):
        return None
    surface = piece.surface if settings.lit else solid.surface
    return upright(
        replace(solid, mesh=piece.mesh, surface=surface, cut_out=piece.cut_out)
    ), settings


def _is_ground(shape: Shape) -> bool:
    x, y, z = shape.mesh.box[1] - shape.mesh.box[0]
    return bool(z < FLATTEST * min(x, y))


def _tolerances(shape: Shape, settings: Settings) -> list[float]:
    coarsest = (COARSEST_GROUND if _is_ground(shape) else 1.5 * COARSEST) * shape.mesh.diameter
    doublings = int(np.log2(max(coarsest / settings.tolerance, 1)))
    return [settings.tolerance * 2**each for each in range(doublings + 1)]


def _piece(shape: int, matrix: Floats) -> KitPiece:
    return KitPiece(shape, tuple((matrix[:3].round(9) + 0.0).ravel().tolist()))
