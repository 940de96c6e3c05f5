"""Object LODs: ever coarser versions of one shape, for all of its copies."""

from collections.abc import Sequence
from itertools import pairwise

from trompe.baker.geometry.arrays import power_of_two
from trompe.baker.geometry.mesh import NO_POINTS, TriangleMesh
from trompe.baker.lods.foliage import MOST_SIZE, thinned
from trompe.baker.lods.outline import Outline
from trompe.baker.lods.pruning import without_trim, without_undersides
from trompe.baker.lods.reference import Reference
from trompe.baker.lods.simplify import WELD, lossless
from trompe.baker.lods.thin import simplify_with_thin
from trompe.baker.settings import Settings

COARSEST = 1 / 5
"""Of the shape's diameter. Farther off it is a few pixels wide, and merges with its neighbours."""
FOLIAGE = 0.4
"""A shape with this share of its area cut out of textures is fitted by its coverage."""
REFERENCE = 1 / 8
"""Of the tolerance. An LOD that is this exact stands in for the shape, to save time."""


def object_lods(
    mesh: TriangleMesh, cut_out: float, tolerances: Sequence[float], settings: Settings
) -> list[TriangleMesh]:
    """One for each of the rising `tolerances`. Some may be empty."""
    tolerances = [min(each, COARSEST * mesh.diameter) for each in tolerances]
    lod = original = mesh.snapped(power_of_two(WELD * tolerances[0])).welded()
    foliage = cut_out >= FOLIAGE
    lod = lossless(lod, NO_POINTS, tolerances[0], settings.reach, not foliage)
    outline = None if foliage or not len(lod) else Outline(lod, tolerances[0])
    reference = Reference(lod, settings.reach, outline)
    chain = []
    for finer, tolerance in pairwise([0.0, *tolerances]):
        if len(lod) and tolerance > finer:
            if foliage and mesh.diameter <= MOST_SIZE * tolerance:
                lod = thinned(lod, original, tolerance)
            else:
                if finer and not foliage and lod.errors.max() <= REFERENCE * tolerance:
                    reference = Reference(lod, settings.reach, outline)
                lod = simplify_with_thin(lod, NO_POINTS, reference, tolerance)
        chain.append(lod)
    if outline is None:
        return chain
    # Last, since the next LOD would take what is left out for a crack.
    return [
        without_undersides(without_trim(lod, outline, tolerance), tolerance)
        for lod, tolerance in zip(chain, tolerances, strict=True)
    ]
