import numpy as np
from glb_writer import box
from made_levels import joined, sheet

from trompe.baker.geometry.mesh import TriangleMesh
from trompe.baker.lods.outline import Outline
from trompe.baker.lods.pruning import without_trim, without_undersides

HOUSE = box((-10, -10, 0), (10, 10, 30))


def trimmed(*extras):
    mesh = TriangleMesh.of(*joined(HOUSE, *extras))
    return without_trim(mesh, Outline(mesh, 0.5), 0.5)


def test_a_bench_goes_and_a_chimney_of_its_size_stays():
    """Only the chimney is on the skyline."""
    lod = trimmed(box((-1, 10, 0), (1, 11, 1)), box((-1, 0, 30), (1, 1, 31)))
    assert len(lod) == 24
    assert lod.box[1].tolist() == [10, 10, 31]
    assert 0 < lod.errors.max() <= 0.5


def test_a_porch_that_stands_out_far_stays():
    assert len(trimmed(box((-2, 10, 0), (2, 14, 3)))) == 24


def test_a_slab_loses_its_underside_and_a_block_keeps_it():
    for height, left in ((0.3, 10), (3, 12)):
        lod = without_undersides(TriangleMesh.of(*box((0, 0, 0), (20, 20, height))), 0.5)
        assert len(lod) == left
        assert (lod.unit_normals()[:, 2] > 0.9).sum() == 2


def test_an_underside_stays_where_the_top_cannot_be_seen_from_below():
    slab = TriangleMesh.of(*box((0, 0, 0), (20, 20, 0.3)))
    slab.one_sided[:] = True
    assert len(without_undersides(slab, 0.5)) == 12


def test_a_fold_in_the_ground_keeps_its_middle():
    profile = [(0, 0), (30, 0.2), (25, 0.1), (60, 0)]
    ground = sheet(np.array([[(x, 0, z), (x, 20, z)] for x, z in profile], float))
    mesh = TriangleMesh.of(*ground)
    assert (mesh.unit_normals()[:, 2] < 0).sum() == 2
    assert len(without_undersides(mesh, 0.5)) == 6
